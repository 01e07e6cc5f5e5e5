"""Finding a folder's colour and depth pictures, and what their names say of their order."""

from __future__ import annotations

import re
from collections import defaultdict
from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from rgbd_tracker_ros.recordings.listing import Entries, first_of, listing

_COLOR_FOLDERS = ("color", "colour", "rgb", "images", "image", "img", "color_images", "rgb_images", "jpegimages")
_DEPTH_FOLDERS = ("depth", "depths", "depth_images", "depth_maps", "aligned_depth", "aligned_depth_to_color")
_PICTURES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".pgm", ".ppm", ".bmp")
_NOT_A_CHANNEL = re.compile(r"mask|label|seg|normal|conf|vis|colou?r_?(map|i[sz]ed)|preview")
_SHORTEST_PERIOD = 2 * 10**6  # nanoseconds; names that are closer than this hold counters, not stamps


def has_channel_folders(entries: Entries) -> bool:
    return all((path := first_of(entries, names)) and path.is_dir() for names in (_COLOR_FOLDERS, _DEPTH_FOLDERS))


def find_pictures(entries: Entries) -> tuple[list[Path], list[Path]]:
    """Colour and depth, from a folder each, or side by side. Either list may be empty."""
    if has_channel_folders(entries):
        colors, depths = (
            listing(path) for names in (_COLOR_FOLDERS, _DEPTH_FOLDERS) if (path := first_of(entries, names))
        )
        return _with_suffix(colors, _PICTURES), _depth_files(depths)
    if "traj.txt" in entries and (replica := entries.get("results")) and replica.is_dir():
        entries = listing(replica)
    named_depth = {name: path for name, path in entries.items() if "depth" in name and not _NOT_A_CHANNEL.search(name)}
    series = defaultdict(list)
    for path in _with_suffix(entries, _PICTURES):
        if not re.search(f"depth|{_NOT_A_CHANNEL.pattern}", name := path.stem.lower()):
            series[re.sub(r"\d+(\.\d+)?", "#", name)].append(path)
    best = max(series, key=lambda name: (bool(re.search("colou?r|rgb", name)), len(series[name])), default="")
    return series[best], _depth_files(named_depth)


def _with_suffix(entries: Entries, suffixes: tuple[str, ...]) -> list[Path]:
    return [path for name, path in entries.items() if name.endswith(suffixes)]


def _depth_files(entries: Entries) -> list[Path]:
    """Beside arrays, pictures are usually previews."""
    arrays, pictures = _with_suffix(entries, (".npy",)), _with_suffix(entries, _PICTURES)
    return arrays if 2 * len(arrays) > len(pictures) else pictures


def stamps_in_names(paths: list[Path]) -> list[int] | None:
    """In nanoseconds, if every name holds decimal seconds, `sec_nanosec`, or a Unix time in ms, us or ns."""
    found = [re.findall(r"\d{10}_\d{9}(?!\d)|\d+(?:\.\d+)?", path.stem) for path in paths]
    if not all(found):
        return None
    texts = [max(numbers, key=lambda text: ("." in text, len(text))).replace("_", ".") for numbers in found]
    if any("." in text for text in texts):
        stamps = [int(Decimal(text) * 10**9) for text in texts]
    elif all(re.fullmatch(r"[12]\d{12}(\d{3}){0,2}", text) for text in texts):
        stamps = [int(text.ljust(19, "0")) for text in texts]
    else:
        return None
    periods = [later - earlier for earlier, later in pairwise(sorted(stamps))]
    return stamps if median_low(periods or [_SHORTEST_PERIOD]) >= _SHORTEST_PERIOD and max(stamps) < 2**61 else None


def pair_by_number(colors: list[Path], depths: list[Path]) -> list[tuple[Path | None, Path | None]]:
    """By the numbers in their names, with None for a missing picture; in order, if the names share no number."""
    by_color, by_depth = (
        {tuple(map(int, re.findall(r"\d+", path.stem))): path for path in paths} for paths in (colors, depths)
    )
    numbers, alone = sorted(by_color | by_depth), sorted(by_color.keys() ^ by_depth.keys())
    unique = len(by_color) == len(colors) and len(by_depth) == len(depths)
    # One folder may count from 0, and the other from 1.
    shifted = alone == [(0,), numbers[-1]] and len(colors) == len(depths)
    # Names such as 0, 33, 67 and 2, 33, 69 are clock readings, which agree only by chance.
    shared = len(numbers) - len(alone)
    by_chance = len(colors) == len(depths) and numbers[-1] > (4 * len(numbers),) and shared < len(colors) / 2
    if unique and shared and not shifted and not by_chance:
        return [(by_color.get(number), by_depth.get(number)) for number in numbers]
    if len(colors) != len(depths):
        raise ValueError(
            f"{colors[0].parent} has {len(colors)} colour pictures for {len(depths)} of depth, and their names do not "
            "say which belong together"
        )
    return list(zip(colors, depths, strict=True))
