"""A bag's messages, made into frames as the node makes them.

A first pass reads the stamps and TF, so that every pair is found however unevenly the two streams were logged. The
second reads the images.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.image import image_to_cvimage

from rgbd_tracker_ros.camera.calibration import Calibration, is_rectified
from rgbd_tracker_ros.camera.decoding import frame_id_of
from rgbd_tracker_ros.camera.frames import Rig, frame_from_messages
from rgbd_tracker_ros.camera.pairing import pair_stamps
from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.camera.transforms import HISTORY, RESTART, TransformTree
from rgbd_tracker_ros.camera.video import VideoDecoder, is_video
from rgbd_tracker_ros.core import Pose
from rgbd_tracker_ros.recordings.bags import realsense, truth_beside
from rgbd_tracker_ros.recordings.bags.storage import BagFiles
from rgbd_tracker_ros.recordings.bags.topics import choose_topics, tf_topics
from rgbd_tracker_ros.recordings.bags.types import deserialize
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.recording import OPTICAL_FRAME, Capture, Decoding, Recording
from rgbd_tracker_ros.recordings.truth import Truth, read_truth

MAX_SKEW = 16  # images that may lie between the two of a pair, for both streams to be read in one go


class _Image(NamedTuple):
    """What the first pass keeps of an image."""

    stamp: int  # nanoseconds
    log_time: int
    place: int  # among the images of both streams
    frame_id: str
    calibration: Calibration | None  # from the latest camera_info


class _Index(NamedTuple):
    """What the first pass finds."""

    colors: list[_Image]
    depths: list[_Image]
    pairs: list[tuple[int, int]]  # indices into those two
    transforms: TransformTree  # all of TF for a fixed frame, the latest to register depth, and otherwise none
    faults: list[str]  # of the messages that could not be read


class Bag(Recording):
    """A ROS 1 or ROS 2 bag. `topics` are the ones that it reads."""

    def __init__(self, path: Path, options: SourceOptions) -> None:
        super().__init__(path.resolve().stem, path, options)
        self._path, self._files = path, BagFiles(path)
        try:
            self.topics = choose_topics(self._files, options)
            self._stated = realsense.sdk_rig(self._files, self.topics.color, self.topics.depth)
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None

    @cached_property
    def stamps(self) -> list[int]:
        return [self._index.colors[color].stamp for color, _ in self._index.pairs]

    def _own_truth(self) -> Truth:
        return self._read_truth(path) if (path := truth_beside(self._path)) else {}

    def _read_truth(self, path: Path) -> Truth:
        return read_truth(path, self.stamps, lines=(len(self._index.colors), [color for color, _ in self._index.pairs]))

    def _decodings(self, numbers: range) -> Iterator[Decoding]:
        colors, depths, pairs, _, faults = self._index
        if faults:
            self._warn(f"skipped {len(faults)} of its messages, which could not be read; the first: {faults[0]}")
        self._warn_of_unpaired(pairs, len(colors), len(depths))
        if self.options.fixed_frame:
            self._check_fixed_frame([colors[pairs[number][0]] for number in numbers])
        for number, messages in zip(numbers, self._paired_messages(pairs[numbers.start : numbers.stop]), strict=False):
            yield partial(self._capture, self._rig, number, *messages)

    def _paired_messages(self, pairs: list[tuple[int, int]]) -> Iterator[tuple[Any, Any]]:
        """One cursor unpacks each chunk once. Streams that were logged far apart need one each, to bound memory."""
        places = [(self._index.colors[color].place, self._index.depths[depth].place) for color, depth in pairs]
        if all(abs(color - depth) <= MAX_SKEW for color, depth in places):
            colors = depths = _picked(self._messages(self.topics[:2], []), [*chain.from_iterable(places)])
        else:
            colors, depths = (
                _picked(self._messages({topic}, []), [pair[side] for pair in pairs])
                for side, topic in enumerate(self.topics[:2])
            )
        return zip(colors, depths, strict=False)

    def _capture(self, rig: Rig, number: int, color: Any, depth: Any) -> Capture:
        color_index, depth_index = self._index.pairs[number]
        image, depth_image = self._index.colors[color_index], self._index.depths[depth_index]
        rig = replace(rig, color=rig.color or image.calibration, depth=depth_image.calibration or rig.depth)
        if self.options.intrinsics and image.frame_id == depth_image.frame_id and not rig.depth_to_color:
            rig = replace(rig, depth=None)  # it would be a copy of the camera_info that the user has overruled
        pose, no_pose = self._pose(image, self._look_up if self.options.fixed_frame else None)
        frame, warning = frame_from_messages(color, depth, rig, image_to_cvimage, self._index.transforms, pose)
        return Capture(frame, image.stamp, color.header.frame_id or OPTICAL_FRAME, number, warning or no_pose)

    @cached_property
    def _rig(self) -> Rig:
        """All that does not come from camera_info messages."""
        options, stated, frame_id = self.options, self._stated, self._index.colors[0].frame_id
        between = stated.depth_to_color
        if not between and frame_id != self._index.depths[0].frame_id:
            between = realsense.driver_extrinsics(self._files, self.topics.depth)
        color = None if self.topics.camera_info else stated.color
        return Rig(
            Calibration(options.intrinsics) if options.intrinsics else color,
            stated.depth,
            between,
            options.depth_scale or stated.depth_scale,
            options.assume_registered,
            options.x_forward and "optical" not in frame_id,
        )

    @cached_property
    def _index(self) -> _Index:
        color, depth, color_info, depth_info = self.topics
        info_of = {color: color_info, depth: depth_info}
        # Starting from the first camera_info, wherever it lies, gives even the first frames their intrinsics.
        infos = self._files.first_messages(list(filter(None, info_of.values())))
        images: dict[str, list[_Image]] = {color: [], depth: []}
        faults: list[str] = []
        transforms, tf = TransformTree(math.inf if self.options.fixed_frame else HISTORY), self._tf_topics()
        for topic, message, log_time in self._messages({*filter(None, self.topics), *tf}, faults):
            if topic in images:
                info = infos.get(info_of[topic] or "")
                calibration = info and Calibration.of(info, is_rectified(topic))
                stamp, place = nanoseconds(message.header.stamp), len(images[color]) + len(images[depth])
                images[topic].append(_Image(stamp, log_time, place, frame_id_of(message), calibration))
            elif topic in tf:
                transforms.add_message(message, static=topic.endswith("tf_static"))
            else:
                infos[topic] = message
        colors, depths = images[color], images[depth]
        if not (colors and depths):
            raise ValueError(f"{self.source}: {faults[0] if faults else 'its video has no key frame'}")
        if not (pairs := self._pairs(colors, depths)):
            raise ValueError(
                f"{self.source}: no image on {color} is stamped within half a frame period of one on {depth}; their "
                f"last stamps are {abs(seconds(colors[-1].stamp - depths[-1].stamp)):.3f} s apart. Both need one clock"
            )
        return _Index(colors, depths, pairs, transforms, faults)

    def _pairs(self, colors: list[_Image], depths: list[_Image]) -> list[tuple[int, int]]:
        pairs = pair_stamps([one.stamp for one in colors], [one.stamp for one in depths])
        if realsense.is_sdk_topic(self.topics.color):  # the SDK leaves each sensor's stamps on that sensor's clock
            by_arrival = pair_stamps([one.log_time for one in colors], [one.log_time for one in depths])
            if len(by_arrival) > 2 * len(pairs):
                self._warn("its colour and depth stamps do not match, so images are paired by when they were recorded")
                return by_arrival
        return pairs

    def _messages(self, topics: Collection[str], faults: list[str]) -> Iterator[tuple[str, Any, int]]:
        """Topics, messages and log times, with video packets decoded to images. Errors go to `faults`."""
        video, log_time = VideoDecoder(), 0
        for stored in self._files.messages(topics):
            topic, log_time = stored.channel.topic, stored.log_time
            try:
                message = deserialize(stored)
                if topic in self.topics[:2] and realsense.is_sdk_topic(topic):
                    realsense.standardize(message)
                decoded = video.decode(message) if topic == self.topics.color and is_video(message) else [message]
            except ValueError as error:
                faults.append(str(error))
            else:
                yield from ((topic, one, log_time) for one in decoded)
        yield from ((self.topics.color, image, log_time) for image in video.flush())

    def _tf_topics(self) -> list[str]:
        """None, unless there is a fixed frame, or depth is in another frame than colour."""
        frame_ids = set(map(frame_id_of, self._files.first_messages(self.topics[:2]).values()))
        return tf_topics(self._files, self.topics.color) if self.options.fixed_frame or len(frame_ids) > 1 else []

    def _look_up(self, image: _Image) -> Pose:
        return self._index.transforms.lookup(self.options.fixed_frame or "", image.frame_id, image.stamp)

    def _check_fixed_frame(self, images: list[_Image]) -> None:
        if any(later < earlier - RESTART for earlier, later in pairwise(self.stamps)):
            raise ValueError(f"{self.source}: its clock starts over, so TF is ambiguous; record each run separately")
        if not any(self._pose(image, self._look_up)[0] for image in images):
            cause = self._pose(images[0], self._look_up)[1]
            raise ValueError(f"{self.source}: no frame has a pose in {self.options.fixed_frame!r}: {cause}")


def _picked(messages: Iterable[tuple[str, Any, int]], indices: list[int]) -> Iterator[Any]:
    """The messages at these indices, in that order. Only one that comes before its turn is held in memory."""
    wanted, held, numbered = set(indices), {}, enumerate(messages)
    for index in indices:
        while index not in held:
            place, (_, message, _) = next(numbered)
            if place in wanted:
                held[place] = message
        yield held.pop(index)
