"""Recordings kept as picture files: the Princeton, TUM and VOT layouts, and plain colour and depth folders."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, make_frame
from rgbd_tracker_ros.camera.pairing import Pairer
from rgbd_tracker_ros.camera.pictures import as_color, as_depth, decode_picture
from rgbd_tracker_ros.camera.stamps import seconds
from rgbd_tracker_ros.core import Box, Intrinsics
from rgbd_tracker_ros.recordings.recording import DEFAULT_RATE, Capture, Recording, SourceOptions, listing, prefetched
from rgbd_tracker_ros.recordings.text import Row, Table, looks_numeric, read_lines
from rgbd_tracker_ros.recordings.truth import read_start, read_truth

_COLOR_FOLDERS = ("color", "colour", "rgb", "images", "image", "img")
_DEPTH_FOLDERS = ("depth", "depths")
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".bmp")

Entries = dict[str, Path]


class _Pair(NamedTuple):
    stamp: int  # nanoseconds
    color: str  # inside the folder
    depth: str


class _Layout(NamedTuple):
    pairs: list[_Pair]
    intrinsics: Intrinsics | None = None
    to_depth: Callable[[NDArray[Any]], NDArray[Any]] | None = None  # from 16-bit values that are not millimetres
    labels: tuple[str, ...] = ()  # the names that the truth may have
    numbered_labels: bool = False


def holds_pictures(entries: Entries) -> bool:
    return _layout_reader(entries) is not None


class Folder(Recording):
    def __init__(self, path: Path, options: SourceOptions) -> None:
        self.name, self._path, self._entries = path.resolve().name, path, listing(path)
        read_layout = _layout_reader(self._entries)
        assert read_layout is not None
        self._layout = read_layout(self._entries, options)
        self.length = len(self._layout.pairs)
        if not self.length:
            raise ValueError(f"{path} holds no colour picture with a depth picture to match")
        intrinsics = options.intrinsics or self._layout.intrinsics
        self._calibration = intrinsics and Calibration(intrinsics, 0, 0)

    def captures(self, threads: int = 0) -> Iterator[Capture]:
        decodings = (partial(self._capture, pair) for pair in self._layout.pairs)
        return (decode() for decode in prefetched(decodings, threads))

    @cached_property
    def truth(self) -> list[Box | None] | None:
        labels = _find(self._entries, self._layout.labels)
        return read_truth(labels, len(self._layout.pairs), self._layout.numbered_labels) if labels else None

    @cached_property
    def start(self) -> Box | None:
        labels = _find(self._entries, ("init.txt", *self._layout.labels))
        return read_start(labels, self._layout.numbered_labels) if labels else None

    def _capture(self, pair: _Pair) -> Capture:
        culprit = self._path / pair.color
        try:
            color = as_color(decode_picture(np.fromfile(culprit, np.uint8)))
            culprit = self._path / pair.depth
            depth = as_depth(decode_picture(np.fromfile(culprit, np.uint8)))
            if self._layout.to_depth and depth.dtype == np.uint16:
                depth = self._layout.to_depth(depth)
            return Capture(make_frame(color, depth, seconds(pair.stamp), Rig(self._calibration)).frame, pair.stamp)
        except ValueError as error:
            raise ValueError(f"{culprit}: {error}") from None


def _find(entries: Entries, names: tuple[str, ...]) -> Path | None:
    return next((entries[name] for name in names if name in entries), None)


def _layout_reader(entries: Entries) -> Callable[[Entries, SourceOptions], _Layout] | None:
    if "frames.json" in entries:
        return _princeton
    if "rgb.txt" in entries and "depth.txt" in entries:
        return _tum
    return _numbered if _find(entries, _COLOR_FOLDERS) and _find(entries, _DEPTH_FOLDERS) else None


def _princeton(entries: Entries, _: SourceOptions) -> _Layout:
    index = entries["frames.json"]
    try:
        frames = json.loads(index.read_bytes())
        columns = (frames[key] for key in ("imageTimestamp", "imageFrameID", "depthTimestamp", "depthFrameID"))
        pairs = [
            _Pair(
                int(time) * 1000, f"rgb/r-{int(time)}-{int(id_)}.png", f"depth/d-{int(depth_time)}-{int(depth_id)}.png"
            )
            for time, id_, depth_time, depth_id in zip(*columns, strict=True)
        ]
        (fx, _, cx), (_, fy, cy), _ = frames["K"]
        intrinsics = Intrinsics.checked((fx, fy, cx, cy))
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"{index} is not a Princeton index of frames: {error!r}") from None
    # The truth is named after the sequence, and stays so when the folder is renamed.
    others = [name for name in entries if name.endswith(".txt") and name not in ("init.txt", "readme.txt")]
    labels = (f"{index.resolve().parent.name.lower()}.txt", "groundtruth.txt", *(others if len(others) == 1 else ()))
    return _Layout(pairs, intrinsics, lambda stored: stored >> 3 | stored << 13, labels, numbered_labels=True)


def _tum(entries: Entries, _: SourceOptions) -> _Layout:
    """Its groundtruth.txt is the camera's path, not a target's."""
    pairer: Pairer[tuple[int, str]] = Pairer()
    adders = {"rgb.txt": pairer.add_color, "depth.txt": pairer.add_depth}
    arrivals = sorted((picture, name) for name in adders for picture in _stamped_pictures(entries[name]))
    pairs = [
        _Pair(*color, depth[1]) for picture, name in arrivals for color, depth in adders[name](picture[0], picture)
    ]
    return _Layout(pairs, to_depth=lambda stored: stored / np.float32(5000))


def _stamped_pictures(path: Path) -> Iterator[tuple[int, str]]:
    table, in_heading = Table(path), True
    for number, line in read_lines(path):
        match = re.fullmatch(r"""[\s"]*(\d{1,10}(?:[.,]\d+)?)[\s,;|"]+(.*\.\w+)[\s,;|"]*""", line)
        if match:
            in_heading = False
            yield int(Decimal(match[1].replace(",", ".")) * 10**9), match[2].replace("\\", "/")
        elif line.strip(" \t,;") and (not in_heading or looks_numeric(line.strip()[0])):
            raise table.error(Row(number, []), f"expected a stamp in seconds and a file; got {line[:80]!r}")


def _numbered(entries: Entries, options: SourceOptions) -> _Layout:
    """VOT's layout is plain folders with a description and truth beside them."""
    colors, depths = (
        [picture for picture in listing(folder).values() if picture.suffix.lower() in _PICTURES]
        for folder in (_find(entries, _COLOR_FOLDERS), _find(entries, _DEPTH_FOLDERS))
        if folder
    )
    _check_partners(colors, depths)
    described = _description(entries["sequence"]) if "sequence" in entries else {}
    try:
        rate = options.rate or SourceOptions(rate=described.get("fps")).rate or DEFAULT_RATE
        camera = [described[key] for key in Intrinsics._fields if key in described]
        intrinsics = Intrinsics.checked(camera) if camera else None
    except ValueError as error:
        raise ValueError(f"{entries['sequence']}: {error}") from None
    pairs = [
        _Pair(round(index * 10**9 / rate), f"{color.parent.name}/{color.name}", f"{depth.parent.name}/{depth.name}")
        for index, (color, depth) in enumerate(zip(colors, depths, strict=True))
    ]
    return _Layout(pairs, intrinsics, labels=("groundtruth.txt", "groundtruth.csv", "groundtruth_rect.txt"))


def _check_partners(colors: list[Path], depths: list[Path]) -> None:
    """Pictures are paired in order, so one that is missing would put all later pairs out of step."""
    color_numbers, depth_numbers = (
        {tuple(map(int, re.findall(r"\d+", path.stem))): path for path in paths} for paths in (colors, depths)
    )
    alone = sorted(color_numbers.keys() ^ depth_numbers.keys())
    share_numbers = not color_numbers.keys().isdisjoint(depth_numbers)
    shifted = alone == [(0,), max(color_numbers | depth_numbers, default=None)]
    if alone and share_numbers and not shifted:  # one folder may count from 0 and the other from 1
        raise ValueError(f"{(color_numbers | depth_numbers)[alone[0]]} has no partner with the same number")
    if len(colors) != len(depths):
        folder = (colors or depths)[0].parent.parent
        raise ValueError(f"{folder} has {len(colors)} colour pictures but {len(depths)} of depth")


def _description(path: Path) -> dict[str, float]:
    table, values = Table(path), {}
    for number, line in read_lines(path):
        key, _, value = (part.strip().lower() for part in line.partition("="))
        if key in ("fps", *Intrinsics._fields):
            values[key] = table.number(Row(number, []), value)
    return values
