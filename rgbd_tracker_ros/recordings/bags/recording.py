"""A bag's messages, made into frames as the node makes them."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from rosbags.image import image_to_cvimage

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, frame_from_messages
from rgbd_tracker_ros.camera.pairing import Pairer
from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.recordings.bags.storage import BagFile, bag_files
from rgbd_tracker_ros.recordings.bags.topics import IMAGE_TYPES, INFO_TYPE, NoImages, choose_topics
from rgbd_tracker_ros.recordings.recording import Capture, Decoding, Recording, SourceOptions, prefetched

PATIENCE = 10  # bad messages before the first frame, after which the fault is taken for the whole bag's
_Calibrations = dict[str | None, Calibration | None]  # by topic
_log = logging.getLogger("rgbd_tracker")


class Bag(Recording):
    def __init__(self, path: Path, options: SourceOptions) -> None:
        self.name, self._path, self._options = path.resolve().stem, path, options
        self._paths, counts = bag_files(path)
        self._file: BagFile | None = None
        file, self._infos = self._find_topics()
        self._compressed = any("Compressed" in file.topics[topic].type for topic in self.topics[:2] if topic)
        if len(self._paths) == 1:
            counts = {name: topic.messages for name, topic in file.topics.items()}
        self.length = min(counts.get(self.topics.color, 0), counts.get(self.topics.depth, 0)) or None

    def captures(self, threads: int = 0) -> Iterator[Capture]:
        """A message that cannot be used is skipped, as the node skips it."""
        pairer: Pairer[Any] = Pairer()
        given, skipped, fault = 0, 0, ""
        for decode in prefetched(self._decodings(pairer), threads if self._compressed else 0):
            try:
                yield decode()
                given += 1
            except ValueError as error:
                skipped, fault = skipped + 1, fault or str(error)
                if skipped == PATIENCE and not given:
                    break
        if not given:
            raise ValueError(f"{self._path}: {fault or self._why_unpaired(pairer)}")
        if skipped:
            _log.warning("%s: skipped %d frames that could not be used; the first: %s", self._path, skipped, fault)
        if pairer.unpaired:
            _log.warning("%s: %d images had no partner within half a frame period", self._path, pairer.unpaired)

    def _decodings(self, pairer: Pairer[Any]) -> Iterator[Decoding]:
        adders = {self.topics.color: pairer.add_color, self.topics.depth: pairer.add_depth}
        # Starting from the first camera_info, wherever it lies, gives even the first frames their intrinsics.
        calibrations: _Calibrations = {topic: Calibration.of(info) for topic, info in self._infos.items()}
        for path in self._paths:
            file = self._open(path)
            for topic, type_, data in file.messages({topic for topic in self.topics if topic}):
                try:
                    message = file.deserialize(type_, data)
                except ValueError as error:
                    yield partial(_fail, error)
                    continue
                if topic in adders:
                    for color, depth in adders[topic](nanoseconds(message.header.stamp), message):
                        yield partial(self._capture, color, depth, calibrations)
                else:
                    calibrations = calibrations | {topic: Calibration.of(message)}

    def _capture(self, color: Any, depth: Any, calibrations: _Calibrations) -> Capture:
        stamp, told = nanoseconds(color.header.stamp), self._options.intrinsics
        rig = Rig(
            Calibration(told, 0, 0) if told else calibrations.get(self.topics.camera_info),
            None if told else calibrations.get(self.topics.depth_camera_info),
            assume_registered=self._options.assume_registered,
        )
        return Capture(frame_from_messages(color, depth, rig, image_to_cvimage).frame, stamp, color.header.frame_id)

    def _why_unpaired(self, pairer: Pairer[Any]) -> str:
        return (
            f"no image on {self.topics.color} is stamped within half a frame period of one on {self.topics.depth}; "
            f"their last stamps are {abs(seconds(pairer.gap or 0)):.3f} s apart. Both need the same clock"
        )

    def _open(self, path: Path) -> BagFile:
        """The file stays open for the next pass, since opening may have meant decompressing it."""
        if self._file is None or self._file.path != path:
            self._file = BagFile(path)
        return self._file

    def _find_topics(self) -> tuple[BagFile, dict[str, Any]]:
        """In the first file that has both kinds of image. Also gives each camera_info topic's first message."""
        for path in self._paths:
            file = self._open(path)
            infos = _first_messages(file, (INFO_TYPE,))
            try:
                self.topics = choose_topics(_first_messages(file, IMAGE_TYPES), infos, self._options)
            except ValueError as error:
                if not isinstance(error, NoImages) or path == self._paths[-1]:
                    raise ValueError(f"{self._path}: {error}") from None
            else:
                return file, infos
        raise ValueError(f"{self._path} lists no files")


def _fail(error: ValueError) -> Capture:
    raise error


def _first_messages(file: BagFile, types: tuple[str, ...]) -> dict[str, Any]:
    firsts = {}
    for topic in sorted(name for name, topic in file.topics.items() if topic.type in types and topic.messages):
        for _, type_, data in file.messages({topic}):
            with suppress(ValueError):
                firsts[topic] = file.deserialize(type_, data)
                break
    return firsts
