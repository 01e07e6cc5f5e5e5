"""One moment of a camera's colour and depth."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_SIDE = 8192  # pixels; twice the largest RGB-D camera's
TYPICAL_FOCAL_LENGTH = 525 / 640  # of the image's longer side: a Kinect's 63 degrees


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels. As in ROS, cx and cy count from the centre of the first pixel."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def checked(cls, values: Iterable[float]) -> Intrinsics:
        try:
            camera = cls(*map(float, values))
        except (TypeError, ValueError):
            raise ValueError(f"intrinsics are four numbers, fx, fy, cx, cy; got {values!r}") from None
        if not all(abs(value) < 1e7 for value in camera) or camera.fx < 1 or camera.fy < 1:
            raise ValueError(f"intrinsics must be finite, with focal lengths in pixels; got {tuple(camera)}")
        return camera


class Frame:
    """Registered colour and depth of one size. The arrays are neither copied nor changed.

    `color` is 8-bit BGR or grey. `depth` is uint16 millimetres or float metres, where zero, NaN and infinity mean no
    reading. `stamp` is in seconds, and `intrinsics` are fx, fy, cx, cy.
    """

    __slots__ = ("color", "depth", "intrinsics", "stamp")

    def __init__(
        self,
        color: NDArray[np.uint8],
        depth: NDArray[Any],
        stamp: float | None = None,
        intrinsics: Iterable[float] | None = None,
    ) -> None:
        _check_images(color, depth)
        self.color = color
        self.depth = depth
        self.stamp = None if stamp is None else _checked_stamp(stamp)
        self.intrinsics = None if intrinsics is None else Intrinsics.checked(intrinsics)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.depth.shape[0], self.depth.shape[1]

    @property
    def camera(self) -> Intrinsics:
        """The intrinsics, or else a typical camera's: good enough to track with, never to report metres."""
        if self.intrinsics is not None:
            return self.intrinsics
        rows, columns = self.shape
        focal = TYPICAL_FOCAL_LENGTH * max(rows, columns)
        return Intrinsics(focal, focal, (columns - 1) / 2, (rows - 1) / 2)


def _checked_stamp(stamp: float) -> float:
    if not isinstance(stamp, int | float | np.integer | np.floating) or not math.isfinite(stamp):
        raise ValueError(f"the stamp must be a finite number of seconds; got {stamp!r}")
    return float(stamp)


def _check_images(color: NDArray[np.uint8], depth: NDArray[Any]) -> None:
    for name, image in (("color", color), ("depth", depth)):
        if not isinstance(image, np.ndarray):
            raise ValueError(f"{name} must be a NumPy array; got {type(image).__name__}")
    if color.dtype != np.uint8 or color.ndim < 2 or color.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"color must be a uint8 BGR or grey image; got {color.dtype} of shape {color.shape}")
    if depth.dtype not in (np.uint16, np.float32, np.float64) or depth.ndim != 2:
        raise ValueError(
            "depth must be one channel of uint16 millimetres or of float32 or float64 metres, in native byte order; "
            f"got {depth.dtype} of shape {depth.shape}"
        )
    rows, columns = color.shape[:2]
    if depth.shape != (rows, columns):
        raise ValueError(
            f"color is {columns}x{rows} but depth is {depth.shape[1]}x{depth.shape[0]}: "
            "they must be registered, and of the same size"
        )
    if not (0 < rows <= MAX_SIDE and 0 < columns <= MAX_SIDE):
        raise ValueError(f"the image size is {columns}x{rows}; each side must be 1 to {MAX_SIDE} pixels")
