"""Rigid transforms."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]


class Pose(NamedTuple):
    """A child frame in its parent: a position in metres, and a unit quaternion. It maps child points to the parent."""

    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    qx: float = 0.0
    qy: float = 0.0
    qz: float = 0.0
    qw: float = 1.0

    @classmethod
    def checked(cls, values: Iterable[float]) -> Pose:
        """From a user's seven numbers. A quaternion that was rounded is normalised."""
        try:
            x, y, z, *quaternion = numbers = tuple(map(float, values))
            qx, qy, qz, qw = quaternion
        except (TypeError, ValueError, OverflowError):
            raise ValueError(f"a pose is seven numbers, x, y, z, qx, qy, qz, qw; got {values!r}") from None
        norm = math.hypot(*quaternion)
        if not (abs(norm - 1) < 0.05 and math.hypot(x, y, z) < 1e9):
            raise ValueError(f"a pose must be finite, with a quaternion of length 1; got {numbers}")
        return cls(x, y, z, qx / norm, qy / norm, qz / norm, qw / norm)

    @classmethod
    def from_matrix(cls, rotation: Any, translation: Iterable[float] = (0.0, 0.0, 0.0)) -> Pose:
        """From a 3x3 rotation matrix and a translation in metres."""
        matrix = np.asarray(rotation, float).reshape(3, 3)
        if not (np.abs(matrix).max() < 1.01 and np.abs(matrix @ matrix.T - np.eye(3)).max() < 0.01):
            raise ValueError(f"{matrix.tolist()} is not a rotation matrix")
        if np.linalg.det(matrix) < 0:
            raise ValueError(f"{matrix.tolist()} is a reflection, not a rotation matrix")
        axis = cv2.Rodrigues(matrix)[0].ravel()
        angle = float(np.linalg.norm(axis))
        return cls.checked((*translation, *axis * np.sinc(angle / (2 * math.pi)) / 2, math.cos(angle / 2)))

    @classmethod
    def planar(cls, x: float, y: float, yaw: float) -> Pose:
        """In the plane z = 0, turned about z by `yaw` radians."""
        return cls(x, y, qz=math.sin(yaw / 2), qw=math.cos(yaw / 2))

    @property
    def yaw(self) -> float:
        """Radians about the parent's z, from its x axis to the child's."""
        x, y, _ = self.rotate((1, 0, 0))
        return math.atan2(y, x)

    @property
    def rotation(self) -> NDArray[np.float64]:
        """The 3x3 matrix whose columns are the child's axes."""
        x, y, z, w = self[3:]
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
                [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
                [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
            ]
        )

    @property
    def matrix(self) -> NDArray[np.float64]:
        """The 3x4 matrix [R | t]."""
        return np.column_stack([self.rotation, self[:3]])

    def rotate(self, vector: Iterable[float]) -> Vector:
        (a, b, c), (x, y, z, w) = vector, self[3:]
        u, v, t = 2 * (y * c - z * b), 2 * (z * a - x * c), 2 * (x * b - y * a)
        return a + w * u + y * t - z * v, b + w * v + z * u - x * t, c + w * t + x * v - y * u

    def apply(self, point: Iterable[float]) -> Vector:
        x, y, z = self.rotate(point)
        return x + self.x, y + self.y, z + self.z

    def inverse(self) -> Pose:
        back = Pose(0.0, 0.0, 0.0, -self.qx, -self.qy, -self.qz, self.qw)
        return Pose(*back.rotate((-self.x, -self.y, -self.z)), *back[3:])

    def __matmul__(self, child: Pose) -> Pose:
        (x, y, z, w), (a, b, c, d) = self[3:], child[3:]
        return Pose(
            *self.apply(child[:3]),
            w * a + x * d + y * c - z * b,
            w * b - x * c + y * d + z * a,
            w * c + x * b - y * a + z * d,
            w * d - x * a - y * b - z * c,
        )

    def interpolate(self, other: Pose, share: float) -> Pose:
        """Linear in position, and spherical linear (slerp) in rotation, the shorter way round."""
        cosine = sum(a * b for a, b in zip(self[3:], other[3:], strict=True))
        angle = max(math.acos(min(abs(cosine), 1.0)), 1e-9)
        own, theirs = (math.sin(part * angle) / math.sin(angle) for part in (1 - share, share))
        theirs = theirs if cosine >= 0 else -theirs
        return Pose(
            *(a + share * (b - a) for a, b in zip(self[:3], other[:3], strict=True)),
            *(own * a + theirs * b for a, b in zip(self[3:], other[3:], strict=True)),
        )


IDENTITY = Pose()
# REP 103: an optical frame (x right, y down, z forward) in a body frame (x forward, y left, z up).
OPTICAL_IN_BODY = Pose(0.0, 0.0, 0.0, -0.5, 0.5, -0.5, 0.5)
