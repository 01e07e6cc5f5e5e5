"""What the commands do around a pass over a recording: choose the start, and show progress."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from rgbd_tracker_ros.recordings import Capture, Recording
from rgbd_tracker_ros.replay.run import Settings


def with_start(settings: Settings, recording: Recording) -> Settings:
    if settings.starts:
        return settings
    if recording.start is None:
        raise ValueError(
            "the first frame has no labelled target: give --box X,Y,W,H, --point X,Y, --nearest or --person"
        )
    return replace(settings, starts=[recording.start])


def with_progress(recording: Recording) -> Iterator[Capture]:
    """The bar shows only on a terminal."""
    captures = recording.captures(threads=min(os.cpu_count() or 1, 4))
    with logging_redirect_tqdm():
        yield from tqdm(captures, total=recording.length, unit="frame", disable=None, leave=False)
