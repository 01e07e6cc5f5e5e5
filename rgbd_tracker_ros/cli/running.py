"""What the commands do around a pass over a recording: choose the start, and show progress."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from dataclasses import replace

from tqdm import tqdm

from rgbd_tracker_ros.core import Box, Frame
from rgbd_tracker_ros.recordings import Capture, Recording
from rgbd_tracker_ros.replay.run import Settings
from rgbd_tracker_ros.targets import Point


def with_start(settings: Settings, recording: Recording) -> Settings:
    if settings.starts:
        return settings
    if recording.start is None:
        raise ValueError(
            "the first frame has no labelled target: give --box X,Y,W,H, --point X,Y, --nearest, --person or --pick"
        )
    return replace(settings, starts=[recording.start])


def picked(settings: Settings, recording: Recording) -> Settings:
    """With the targets that the user chooses on the first frame. It prints the options that repeat the choice."""
    from rgbd_tracker_ros.drawing.picker import NoDisplay, PickerWindow

    if settings.starts:
        raise ValueError("--pick chooses the targets, so it does not go with --box, --point, --nearest or --person")
    try:
        window = PickerWindow(settings.tracker, settings.parameters)
    except NoDisplay as error:
        raise ValueError(
            f"--pick needs a window, but {error}; use --box X,Y,W,H, --point X,Y, --nearest or --person"
        ) from None
    first, chosen = next(iter(recording)), list[Box | Point]()

    def accept(_: Frame, choices: list[Box | Point]) -> bool:
        chosen.extend(choices)
        return True

    window.run(lambda: first, accept)
    if not chosen:
        raise ValueError("no target was chosen")
    options = [f"--start {settings.options.start}"] if settings.options.start else []
    options += [f"--{'box' if isinstance(one, Box) else 'point'} {','.join(map(str, one))}" for one in chosen]
    print(f"To repeat this choice: {' '.join(options)}", file=sys.stderr)
    return replace(settings, starts=chosen)


def with_progress(recording: Recording) -> Iterator[Capture]:
    """The bar shows only on a terminal."""
    captures = recording.captures(threads=min(os.cpu_count() or 1, 4))
    yield from tqdm(captures, total=recording.length, unit="frame", disable=None, leave=False)
