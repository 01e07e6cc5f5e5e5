"""Results as a ROS 2 bag of the node's topics. The settings go on /diagnostics, which any copy of the bag keeps."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.core import Box, State
from rgbd_tracker_ros.messages.builder import OUTPUTS, Messages
from rgbd_tracker_ros.recordings.bags.storage import BagFiles
from rgbd_tracker_ros.recordings.bags.types import deserialize, typestore
from rgbd_tracker_ros.recordings.bags.writer import bag_writer
from rgbd_tracker_ros.replay.entries import Entry
from rgbd_tracker_ros.replay.run import Settings, Step
from rgbd_tracker_ros.replay.settings import read_settings, write_settings
from rgbd_tracker_ros.targets import PRIMARY

NODE = "/rgbd_tracker"
DIAGNOSTICS = "/diagnostics"
SETTINGS = "rgbd_tracker: replay"  # the name of the status that holds them
_IN_EVERY_FRAME = ("state", "detections", "detections_3d")


def _outputs(new: Messages, step: Step, fixed_frame: str | None) -> dict[str, Any]:
    """The node's messages for a step, by name; None where it would publish nothing."""
    capture = step.capture
    camera, fixed = (new.header(capture.stamp, name) for name in (capture.frame_id, fixed_frame or capture.frame_id))
    return {
        name: output.build(new, fixed if output.spatial else camera, capture.frame, step.sightings)
        for name, output in OUTPUTS.items()
    }


@contextmanager
def result_bag_writer(path: Path, settings: Settings) -> Iterator[Callable[[Step], None]]:
    new, topics = Messages(typestore().types), {f"{NODE}/{name}": output.type for name, output in OUTPUTS.items()}
    kind = OUTPUTS["state"].type
    unwritten = [new.status(SETTINGS, "OK", "", {"settings": write_settings(settings)})]
    with bag_writer(path, {DIAGNOSTICS: kind} | topics, compress=True) as write_all:

        def write(step: Step) -> None:
            messages = _outputs(new, step, settings.options.fixed_frame)
            note = typestore().types[kind](messages["state"].header, [unwritten.pop()]) if unwritten else None
            write_all(step.capture.stamp, [note, *messages.values()])

        yield write


class StoredBag:
    """A `StoredResult` in a bag of the node's topics."""

    numbered = False

    def __init__(self, path: Path) -> None:
        self.path, self._files, self._new = path, BagFiles(path), Messages(typestore().types)
        self.settings: Settings | None = None
        if next(iter(self), None) is None:
            topics = ", ".join(f"{NODE}/{name}" for name in _IN_EVERY_FRAME)
            raise ValueError(f"{path} holds no result: it needs targets on {topics}")
        for report in self._messages(DIAGNOSTICS):
            for value in (value for status in report.status if status.name == SETTINGS for value in status.values):
                if value.key == "settings":
                    try:
                        self.settings = read_settings(value.value)
                    except ValueError as error:
                        raise ValueError(f"{path}: {error}") from None

    def __iter__(self) -> Iterator[Entry]:
        streams = {name: self._messages(f"{NODE}/{name}") for name in OUTPUTS if f"{NODE}/{name}" in self._files.types}
        upcoming: dict[str, Any] = {name: next(stream, None) for name, stream in streams.items()}
        frame = 0
        while all(upcoming.get(name) for name in _IN_EVERY_FRAME):
            stamp = upcoming["state"].header.stamp
            messages = {name: one if one and one.header.stamp == stamp else None for name, one in upcoming.items()}
            if not all(messages[name] for name in _IN_EVERY_FRAME):
                raise ValueError(f"{self.path} lacks a message of frame {frame}; store results with `track --out`")
            yield from _entries(frame, messages)
            upcoming |= {name: next(streams[name], None) for name, message in messages.items() if message}
            frame += 1

    def entries_of(self, step: Step) -> list[Entry]:
        """Each also has its size along the camera's axes, which is what earlier releases' boxes held."""
        estimates = {one.id: one.estimate for one in step.sightings}
        return [
            entry._replace(
                values={**entry.values, "centre": estimates[entry.id].position, "size": estimates[entry.id].size}
            )
            for entry in _entries(step.capture.number, _outputs(self._new, step, None))
        ]

    def _messages(self, topic: str) -> Iterator[Any]:
        return map(deserialize, self._files.messages({topic}))


def _entries(frame: int, messages: Mapping[str, Any]) -> Iterator[Entry]:
    boxes, located = ({one.id: one for one in messages[name].detections} for name in ("detections", "detections_3d"))
    for status in messages["state"].status:
        stated = {value.key: value.value for value in status.values}
        box, place = boxes.get(status.name), located.get(status.name)
        values: dict[str, Any] = {name: (float(stated[name]),) for name in ("confidence", "occluded_fraction")}
        values["score"] = box and (box.results[0].hypothesis.score,)
        values["position"] = place and _xyz(place.results[0].pose.pose.position)
        values["deviation"] = place and tuple(np.sqrt(np.abs(place.results[0].pose.covariance[:15:7])))
        centre = place and _xyz(place.bbox.center.position)
        kind = "" if centre == values["position"] else "oriented_"  # or else it lies along the camera's axes
        values[f"{kind}centre"], values[f"{kind}size"] = centre, place and _xyz(place.bbox.size)
        if labels := messages.get("labels"):
            values["mask"] = _pixels(labels) == int(stated["label"])
        if status.name == PRIMARY:
            values |= {
                key: messages[name] and read(messages[name]) for name, key, read in _OF_PRIMARY if name in messages
            }
        stamp = seconds(nanoseconds(messages["state"].header.stamp))
        yield Entry(frame, status.name, State(status.message), box and _box(box.bbox), values, stamp)


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _pixels(image: Any) -> Any:
    return np.reshape(image.data, (image.height, -1))


def _box(bbox: Any) -> Box:
    return Box.around(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)


# The topics that are compared with the primary target: each one's name, its quantity, and how to read that.
_OF_PRIMARY: tuple[tuple[str, str, Callable[[Any], Any]], ...] = (
    ("pose", "pose", lambda message: _xyz(message.pose.position)),
    ("odometry", "velocity", lambda message: _xyz(message.twist.twist.linear)),
    ("prediction", "predicted", lambda message: _xyz(message.pose.pose.position)),
    ("mask", "joint_mask", lambda message: _pixels(message) > 0),
)
