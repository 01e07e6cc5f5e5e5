"""Masks as a folder of PNG files."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from rgbd_tracker_ros.core.files import finished
from rgbd_tracker_ros.messages.builder import paint_labels
from rgbd_tracker_ros.replay.run import Step
from rgbd_tracker_ros.targets import PRIMARY


@contextmanager
def mask_writer(path: Path) -> Iterator[Callable[[Step], None]]:
    """White on the target: 000012.png for the primary one in frame 12, and 000012_ID.png for any other."""
    if path.is_file():
        raise ValueError(f"{path} is a file, but masks go in a folder")
    with finished(path) as folder:
        folder.mkdir()

        def write(step: Step) -> None:
            for sighting in step.sightings:
                mask = paint_labels(step.capture.frame.shape, [sighting])
                name = f"{step.capture.number:06d}{'' if sighting.id == PRIMARY else f'_{sighting.id}'}.png"
                (folder / name).write_bytes(cv2.imencode(".png", mask, (cv2.IMWRITE_PNG_BILEVEL, 1))[1].data)

        yield write
