"""Sequences in the VOT layout, with a mask in `mask/` for each labelled frame."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Frame, Intrinsics


class Sequence(NamedTuple):
    """`masks` has, by frame index, ones on the target's visible pixels. It is empty where the target is absent."""

    name: str
    room: str
    period: float  # seconds
    frames: list[Frame]
    masks: dict[int, NDArray[np.uint8]]

    @classmethod
    def read(cls, folder: Path) -> Sequence:
        settings = _settings(folder)
        period, camera = 1 / float(settings["fps"]), [float(settings[key]) for key in Intrinsics._fields]
        pairs = zip(sorted((folder / "color").iterdir()), sorted((folder / "depth").iterdir()), strict=True)
        frames = [
            Frame(_read(color), _read(depth), index * period, camera) for index, (color, depth) in enumerate(pairs)
        ]
        masks = {int(path.stem) - 1: np.minimum(_read(path), 1) for path in sorted((folder / "mask").iterdir())}
        return cls(folder.name, settings["room"], period, frames, masks)

    def box(self, index: int) -> Box | None:
        box = Box(*cv2.boundingRect(self.masks[index]))
        return box if box.area else None


def rooms_by_folder(data: Path) -> dict[Path, str]:
    return {path.parent: _settings(path.parent)["room"] for path in sorted(data.glob("*/sequence"))}


def is_as_recorded(folder: Path) -> bool:
    """A dash in a name marks an added effect."""
    return "-" not in folder.name


def _settings(folder: Path) -> dict[str, str]:
    return dict(line.split("=") for line in (folder / "sequence").read_text().split())


def _read(path: Path) -> NDArray[Any]:
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
