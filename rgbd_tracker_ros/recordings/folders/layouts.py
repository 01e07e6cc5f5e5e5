"""The layouts of data sets: which pictures make each frame, and when."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.pairing import pair_stamps
from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.recordings.bags import BAG_FILE
from rgbd_tracker_ros.recordings.folders.pictures import (
    find_pictures,
    has_channel_folders,
    pair_by_number,
    stamps_in_names,
)
from rgbd_tracker_ros.recordings.listing import Entries
from rgbd_tracker_ros.recordings.text import Row, Table, looks_numeric, read_lines
from rgbd_tracker_ros.recordings.truth import TRUTH_FILES

_TUM_DEPTH_SCALE = 1 / 5000  # metres
# By the files that only these data sets have: ICL-NUIM's trajectory, and YCB-Video's annotations.
_DEPTH_SCALES = {".freiburg": _TUM_DEPTH_SCALE, "-meta.mat": 1e-4}
_Stamped = list[tuple[int, Path]]  # nanoseconds


class Layout(NamedTuple):
    """A folder's frames, and what its layout implies of them."""

    pairs: list[tuple[Path | None, Path | None]]  # colour and depth; None where a numbered picture is missing
    stamps: list[int] | None = None  # nanoseconds
    calibration: Calibration | None = None
    depth_scale: float | None = None  # metres for each unit of integer depth
    truth_files: tuple[str, ...] = TRUTH_FILES
    princeton: bool = False  # its depth has its bits rotated by 3, and its truth may have frame numbers
    pairing: tuple[list[tuple[int, int]], int, int] | None = None  # if by stamp: the indices, and both counts


def layout_reader(entries: Entries) -> Callable[[Entries], Layout] | None:
    """None if these are not a recording's entries."""
    if "frames.json" in entries:
        return _princeton
    if "rgb.txt" in entries and "depth.txt" in entries:
        return _tum
    if has_channel_folders(entries):
        return _plain
    # One pair is as likely to be screenshots, beside a bag or a data set's folders.
    pairs = min(map(len, find_pictures(entries)))
    if any(map(BAG_FILE.fullmatch, entries)) or (pairs == 1 and any(map(Path.is_dir, entries.values()))):
        return None
    return _plain if pairs else None


def _princeton(entries: Entries) -> Layout:
    index = entries["frames.json"]
    try:
        frames = json.loads(index.read_bytes())
        stamps = [int(time) * 1000 for time in frames["imageTimestamp"]]
        colors, depths = (
            [
                index.parent / f"{prefix}-{int(time)}-{int(id_)}.png"
                for time, id_ in zip(frames[f"{key}Timestamp"], frames[f"{key}FrameID"], strict=True)
            ]
            for prefix, key in (("rgb/r", "image"), ("depth/d", "depth"))
        )
        pairs: list[tuple[Path | None, Path | None]] = list(zip(colors, depths, strict=True))
        (fx, _, cx), (_, fy, cy), _ = frames["K"]
        calibration = Calibration(Intrinsics.checked((fx, fy, cx, cy)))
    except (ValueError, KeyError, TypeError, OverflowError) as error:
        raise ValueError(f"{index} is not a Princeton index of frames: {error!r}") from None
    # The truth is named after the sequence, and stays so when the folder is renamed.
    others = [name for name in entries if name.endswith(".txt") and name not in ("init.txt", "readme.txt", "poses.txt")]
    truth_files = (f"{index.resolve().parent.name.lower()}.txt", "groundtruth.txt", *others[: len(others) == 1])
    return Layout(pairs, stamps, calibration, truth_files=truth_files, princeton=True)


def _tum(entries: Entries) -> Layout:
    """Its groundtruth.txt is the camera's path, not a target's."""
    colors, depths = (sorted(_tum_index(entries[name])) for name in ("rgb.txt", "depth.txt"))
    return _by_stamp(colors, depths)._replace(depth_scale=_TUM_DEPTH_SCALE, truth_files=TRUTH_FILES[1:])


def _tum_index(path: Path) -> Iterator[tuple[int, Path]]:
    table, in_heading = Table(path), True
    for number, line in read_lines(path):
        match = re.fullmatch(r"""[\s"]*(\d{1,10}(?:[.,]\d+)?)[\s,;|"]+(.*\.\w+)[\s,;|"]*""", line)
        if match:
            in_heading = False
            yield int(Decimal(match[1].replace(",", ".")) * 10**9), path.parent / match[2].replace("\\", "/")
        elif line.strip(" \t,;") and (not in_heading or looks_numeric(line.strip()[0])):
            raise table.error(Row(number, []), f"expected a stamp in seconds and a file; got {line[:80]!r}")


def _plain(entries: Entries) -> Layout:
    """Pictures with no index. VOT's layout is this, with a description and truth beside the pictures."""
    colors, depths = find_pictures(entries)
    if not (colors and depths):
        return Layout([])
    if (color_stamps := stamps_in_names(colors)) and (depth_stamps := stamps_in_names(depths)):
        layout = _by_stamp(
            sorted(zip(color_stamps, colors, strict=True)), sorted(zip(depth_stamps, depths, strict=True))
        )
    else:
        layout = Layout(pair_by_number(colors, depths))
    scales = (scale for ending, scale in _DEPTH_SCALES.items() if any(name.endswith(ending) for name in entries))
    return layout._replace(depth_scale=next(scales, None))


def _by_stamp(colors: _Stamped, depths: _Stamped) -> Layout:
    indices = pair_stamps([stamp for stamp, _ in colors], [stamp for stamp, _ in depths])
    return Layout(
        [(colors[color][1], depths[depth][1]) for color, depth in indices],
        [colors[color][0] for color, _ in indices],
        pairing=(indices, len(colors), len(depths)),
    )
