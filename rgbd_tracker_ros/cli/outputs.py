"""Keeping outputs off the inputs, off each other, and off any recording."""

from __future__ import annotations

from itertools import combinations
from pathlib import Path

from rgbd_tracker_ros.recordings.bags import BAG_FILE, SIGNATURES, ZSTD_SIGNATURE, signature
from rgbd_tracker_ros.recordings.folders.calibration import CALIBRATION_FILES
from rgbd_tracker_ros.recordings.folders.trajectory import TRAJECTORY_FILES
from rgbd_tracker_ros.recordings.sources import is_recording_folder
from rgbd_tracker_ros.recordings.truth import TRUTH_FILES

_REPLACEABLE = (".csv", ".jsonl", ".ndjson", ".mp4", ".webm", ".xml", ".html", ".htm", ".json")
_PARTS_OF_RECORDINGS = ("frames.json", *CALIBRATION_FILES, *TRAJECTORY_FILES)


def check_outputs(outputs: list[Path | None], *inputs: str | Path | None) -> None:
    """Refuse an output that would replace an input, a recording, a part of one, or another output."""
    places = [(output, output.resolve()) for output in outputs if output]
    for (output, place), (other, other_place) in combinations(places, 2):
        if place.is_relative_to(other_place) or other_place.is_relative_to(place):
            raise ValueError(f"the outputs {output} and {other} overlap; give each a place of its own")
    for output, place in places:
        for source in (Path(name).expanduser().resolve() for name in inputs if name):
            if place.exists() and source.is_relative_to(place):
                raise ValueError(f"writing {output} would overwrite the input {source}; choose another name")
        if place.is_file() and not _is_replaceable(place):
            raise ValueError(f"{output} exists, and may be a recording or a part of one; choose another name")


def _is_replaceable(path: Path) -> bool:
    """Only the kinds of file that the commands write are, and a file's contents count before its name."""
    name, start = path.name.lower(), signature(path)
    if start in SIGNATURES or start.startswith(ZSTD_SIGNATURE) or BAG_FILE.fullmatch(name):
        return False
    if name.endswith(TRUTH_FILES) or (name in _PARTS_OF_RECORDINGS and is_recording_folder(path.parent)):
        return False
    return name.endswith(_REPLACEABLE) or start in (b"", b"<?xml")
