"""From pixels to rays: the pinhole model and lens distortion."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

_UNTIL_CONVERGED = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 0.01)  # iterations, and pixels
_undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 has merged the two
# The names in camera_info, and in the RealSense SDK's bags.
_BROWN_CONRADY = ("plumb_bob", "rational_polynomial", "radtan", "")
_BROWN_CONRADY_SDK = ("brown_conrady", "modified_brown_conrady", "inverse_brown_conrady")
_FISHEYE = ("equidistant", "fisheye", "kannala_brandt4")


class Distortion(NamedTuple):
    """A lens's distortion: a model as camera_info names it, and its coefficients in OpenCV's order."""

    model: str  # plumb_bob, rational_polynomial or equidistant
    coefficients: tuple[float, ...]

    @classmethod
    def checked(cls, model: str, coefficients: Iterable[float]) -> Distortion | None:
        """None for a lens that does not distort. An equidistant lens does even when its coefficients are zero."""
        name, values = (
            model.strip().lower().replace(" ", "_"),
            tuple(np.ravel(list(coefficients)).astype(float).tolist()),
        )
        if not all(abs(value) < 1e6 for value in values):
            raise ValueError(f"the distortion coefficients must be finite; got {values}")
        if name in _FISHEYE and not any(values[4:]):
            return cls("equidistant", (*values, 0.0, 0.0, 0.0, 0.0)[:4])
        if not any(values):
            return None
        if name not in _BROWN_CONRADY + _BROWN_CONRADY_SDK or len(values) > 14:
            raise ValueError(
                f"the distortion model {model[:40]!r} with {len(values)} coefficients is none of plumb_bob, "
                "rational_polynomial and equidistant"
            )
        count = next(count for count in (5, 8, 12, 14) if count >= len(values))
        return cls("plumb_bob" if count == 5 else "rational_polynomial", values + (0.0,) * (count - len(values)))


class Intrinsics(NamedTuple):
    """A pinhole camera, in pixels. As in ROS, cx and cy count from the centre of the first pixel."""

    fx: float
    fy: float
    cx: float
    cy: float

    @classmethod
    def checked(cls, values: Iterable[float]) -> Intrinsics:
        """From fx, fy, cx, cy, or from a camera matrix K, 3x3 or flat."""
        try:
            numbers = np.array(list(values), float).ravel().tolist()
            if len(numbers) == 9 and numbers[6:] == [0, 0, 1]:
                numbers = [numbers[index] for index in (0, 4, 2, 5)]
            camera = cls(*numbers)
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"intrinsics are four numbers, fx, fy, cx, cy, or a 3x3 matrix; got {values!r}") from None
        if not all(abs(value) < 1e7 for value in camera) or camera.fx < 1 or camera.fy < 1:
            raise ValueError(f"intrinsics must be finite, with focal lengths in pixels; got {tuple(camera)}")
        return camera

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 3x3 camera matrix K."""
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1.0]])

    def scaled(self, across: float, down: float) -> Intrinsics:
        """For the same view in an image that is this many times as wide and as high."""
        return Intrinsics(
            self.fx * across, self.fy * down, (self.cx + 0.5) * across - 0.5, (self.cy + 0.5) * down - 0.5
        )

    def rays(self, pixels: NDArray[Any], distortion: Distortion | None = None) -> NDArray[np.float64]:
        """The (n, 2) values of x / z and y / z that are seen at (n, 2) columns and rows."""
        if distortion is None:
            return (pixels - (self.cx, self.cy)) / (self.fx, self.fy)
        points, coefficients = np.array(pixels, float)[:, None], np.array(distortion.coefficients)
        if distortion.model == "equidistant":
            return np.reshape(cv2.fisheye.undistortPoints(points, self.matrix, coefficients), (-1, 2))
        rays = _undistort(points, self.matrix, coefficients, R=np.eye(3), P=np.eye(3), criteria=_UNTIL_CONVERGED)
        return np.reshape(rays, (-1, 2))
