"""Results as a ROS 2 bag of the node's topics. The settings go on /diagnostics, which any copy of the bag keeps."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rgbd_tracker_ros.core import Box, State
from rgbd_tracker_ros.messages.builder import OUTPUTS, Messages
from rgbd_tracker_ros.recordings.bags.storage import BagFile, bag_files, typestore
from rgbd_tracker_ros.recordings.bags.writer import bag_writer
from rgbd_tracker_ros.replay.run import Settings, Step
from rgbd_tracker_ros.replay.settings import read_settings, write_settings
from rgbd_tracker_ros.replay.tables import Entry

NODE = "/rgbd_tracker"
DIAGNOSTICS = "/diagnostics"
SETTINGS = "rgbd_tracker: replay"  # the name of the status that holds them
_COMPARED = [f"{NODE}/{name}" for name in ("state", "detections", "detections_3d")]  # each has every frame


@contextmanager
def result_bag_writer(path: Path, settings: Settings) -> Iterator[Callable[[Step], None]]:
    new, topics = Messages(typestore().types), {f"{NODE}/{name}": output.type for name, output in OUTPUTS.items()}
    kind = OUTPUTS["state"].type
    status = new.status(SETTINGS, "OK", "", {"settings": write_settings(settings)})
    with bag_writer(path, {DIAGNOSTICS: kind} | topics, compress=True) as write_all:

        def write(step: Step) -> None:
            frame, stamp, frame_id = step.capture
            header = new.header(stamp, frame_id)
            note = None if step.number else typestore().types[kind](header, [status])
            write_all(stamp, [note, *(output.build(new, header, frame, step.sightings) for output in OUTPUTS.values())])

        yield write


class StoredBag:
    """What `StoredResult` is to a table."""

    def __init__(self, path: Path) -> None:
        self.path, self._files = path, list(map(BagFile, bag_files(path)[0]))
        self.settings: Settings | None = None
        if next(iter(self), None) is None:
            raise ValueError(f"{path} holds no result: it needs targets on {', '.join(_COMPARED)}")
        for _, report in self._messages([DIAGNOSTICS]):
            for value in (value for status in report.status if status.name == SETTINGS for value in status.values):
                if value.key == "settings":
                    try:
                        self.settings = read_settings(value.value)
                    except ValueError as error:
                        raise ValueError(f"{path}: {error}") from None

    def __iter__(self) -> Iterator[Entry]:
        waiting: Mapping[str, deque[Any]] = {topic: deque() for topic in _COMPARED}
        frame = 0
        for topic, message in self._messages(_COMPARED):
            waiting[topic].append(message)
            if all(waiting.values()):
                yield from self._entries(frame, *(queue.popleft() for queue in waiting.values()))
                frame += 1

    def _entries(self, frame: int, state: Any, detections: Any, detections_3d: Any) -> Iterator[Entry]:
        if not state.header == detections.header == detections_3d.header:
            raise ValueError(f"{self.path} lacks a message of frame {frame}; store results with `track --out`")
        boxes = {one.id: _box(one.bbox) for one in detections.detections}
        points = {one.id: one.bbox.center.position for one in detections_3d.detections}
        positions = {id: (point.x, point.y, point.z) for id, point in points.items()}
        for status in state.status:
            yield Entry(frame, status.name, State(status.message), boxes.get(status.name), positions.get(status.name))

    def _messages(self, topics: list[str]) -> Iterator[tuple[str, Any]]:
        for file in self._files:
            for topic, type_, data in file.messages(topics):
                yield topic, file.deserialize(type_, data)


def _box(bbox: Any) -> Box:
    return Box.around(bbox.center.position.x, bbox.center.position.y, bbox.size_x, bbox.size_y)
