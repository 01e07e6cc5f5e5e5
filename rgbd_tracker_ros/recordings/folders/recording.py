"""A folder's pictures, made into frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, make_frame
from rgbd_tracker_ros.camera.pictures import as_color, as_depth, check_size, decode_picture
from rgbd_tracker_ros.camera.stamps import seconds
from rgbd_tracker_ros.core import Box, Pose
from rgbd_tracker_ros.core.frame import checked_depth
from rgbd_tracker_ros.recordings.folders.calibration import describe
from rgbd_tracker_ros.recordings.folders.layouts import Layout
from rgbd_tracker_ros.recordings.folders.trajectory import TRAJECTORY_FILES, is_trajectory, read_trajectory
from rgbd_tracker_ros.recordings.listing import first_of, listing
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.recording import DEFAULT_RATE, Capture, Decoding, Recording
from rgbd_tracker_ros.recordings.truth import Truth, read_truth


class Folder(Recording):
    """A recording kept as picture files, in one of the layouts that `layouts` reads."""

    def __init__(self, path: Path, layout: Layout, options: SourceOptions) -> None:
        super().__init__(path.resolve().name, path, options)
        self._layout, self._entries = layout, listing(path)
        if not layout.pairs:
            raise ValueError(f"{path} holds no colour picture with a depth picture to match")
        stated = describe(path, self._entries, needs_calibration=not (options.intrinsics or layout.calibration))
        told = Calibration(options.intrinsics) if options.intrinsics else None
        self._calibration = told or layout.calibration or stated.calibration
        self._integer_scale = stated.depth_scale or layout.depth_scale or 0.0
        self._rate = options.rate or stated.rate or DEFAULT_RATE
        self._pose_of = self._trajectory() if options.fixed_frame else None

    @cached_property
    def stamps(self) -> list[int]:
        return self._layout.stamps or [round(index * 10**9 / self._rate) for index in range(len(self._layout.pairs))]

    @cached_property
    def start(self) -> Box | None:
        """Princeton's init.txt comes before the truth."""
        if "init.txt" in self._entries and not (self.options.start or self.options.truth):
            return read_truth(self._entries["init.txt"], self.stamps, self._layout.princeton).get(0)
        return super().start

    def _own_truth(self) -> Truth:
        path = first_of(self._entries, (*self._layout.truth_files, "init.txt"))
        return {} if path is None or is_trajectory(path) else self._read_truth(path)

    def _read_truth(self, path: Path) -> Truth:
        indices, colors, _ = self._layout.pairing or ([], 0, 0)
        return read_truth(path, self.stamps, self._layout.princeton, (colors, [color for color, _ in indices]))

    def _trajectory(self) -> Callable[[int], Pose]:
        path, stamped = first_of(self._entries, TRAJECTORY_FILES), self._layout.stamps is not None
        tum = self._entries.get("groundtruth.txt")
        if not path and tum and (tum.name not in self._layout.truth_files or is_trajectory(tum)):
            path = tum
        if not path:
            raise ValueError(f"{self.source} has no poses.txt and no TUM trajectory, which a fixed frame needs")
        return read_trajectory(path, self.stamps, stamped)

    def _decodings(self, numbers: range) -> Iterator[Decoding]:
        if self._layout.pairing:
            self._warn_of_unpaired(*self._layout.pairing)
        if alone := [color or depth for color, depth in self._layout.pairs if not (color and depth)]:
            self._warn(f"skipped {len(alone)} pictures with no partner of the same number; the first: {alone[0]}")
        for number in numbers:
            color, depth = self._layout.pairs[number]
            if color and depth:
                yield partial(self._capture, number, color, depth)

    def _capture(self, number: int, color_path: Path, depth_path: Path) -> Capture:
        color = _load(color_path, lambda: as_color(decode_picture(np.fromfile(color_path, np.uint8))))
        depth = _load(depth_path, lambda: _read_depth(depth_path))
        is_integer = depth.dtype == np.uint16
        if self._layout.princeton and is_integer:
            depth = depth >> 3 | depth << 13
        rig = Rig(self._calibration, depth_scale=self.options.depth_scale or self._integer_scale * is_integer)
        pose, no_pose = self._pose(number, self._pose_of)
        frame, warning = make_frame(color, depth, seconds(self.stamps[number]), rig, pose)
        return Capture(frame, self.stamps[number], number=number, warning=warning or no_pose)


def _load(path: Path, read: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    try:
        return read()
    except (ValueError, FileNotFoundError) as error:
        raise ValueError(f"{path}: {getattr(error, 'strerror', error)}") from None


def _read_depth(path: Path) -> NDArray[Any]:
    if path.suffix.lower() != ".npy":
        return as_depth(decode_picture(np.fromfile(path, np.uint8)))
    try:
        array = np.load(path, mmap_mode="r")  # mapped, so that its size is checked before it is read
    except (ValueError, EOFError, SyntaxError, TokenError):
        raise ValueError("the array is damaged or cut short, or holds Python objects") from None
    if array.ndim == 3 and len(array) == 1:
        array = array[0]
    if array.ndim >= 2:
        check_size(array.shape[1], array.shape[0])
    return checked_depth(np.array(array, order="C"))
