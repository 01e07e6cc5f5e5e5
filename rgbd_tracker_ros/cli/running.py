"""What the commands do around a pass over a recording: guard its files, and show progress."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from rgbd_tracker_ros.recordings import Capture, Recording
from rgbd_tracker_ros.replay.run import Settings

_ONLY_EVER_WRITTEN = (".csv", ".jsonl", ".ndjson", ".mp4", ".webm", ".xml", ".html")


def check_outputs(outputs: list[Path | None], *inputs: str | Path) -> None:
    """Refuse an output that would replace an input, a part of one, or another output."""
    given = [output for output in outputs if output]
    for index, output in enumerate(given):
        place = output.resolve()
        for other in given[index + 1 :]:
            if place.is_relative_to(other.resolve()) or other.resolve().is_relative_to(place):
                raise ValueError(f"the outputs {output} and {other} overlap; give each a place of its own")
        may_be_read = place.suffix.lower() not in _ONLY_EVER_WRITTEN or place.stem.lower() == "groundtruth"
        for source in (Path(name).expanduser().resolve() for name in inputs):
            if place.exists() and (source.is_relative_to(place) or (place.is_relative_to(source) and may_be_read)):
                raise ValueError(f"writing {output} would overwrite the input {source}; choose another name")


def with_start(settings: Settings, recording: Recording) -> Settings:
    if settings.starts:
        return settings
    if recording.start is None:
        raise ValueError("the recording does not say what to follow: give --box X,Y,W,H, --point X,Y or --nearest")
    return replace(settings, starts=[recording.start])


def with_progress(recording: Recording) -> Iterator[Capture]:
    """The bar shows only on a terminal."""
    captures = recording.captures(threads=min(os.cpu_count() or 1, 4))
    with logging_redirect_tqdm():
        yield from tqdm(captures, total=recording.length, unit="frame", disable=None, leave=False)
