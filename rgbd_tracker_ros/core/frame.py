"""One moment of a camera's colour and depth."""

from __future__ import annotations

import math
from collections.abc import Iterable
from copy import copy
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core.lens import Distortion, Intrinsics
from rgbd_tracker_ros.core.pose import IDENTITY, Pose, Vector

MAX_SIDE = 8192  # pixels; twice the largest RGB-D camera's
TYPICAL_FOCAL_LENGTH = 525 / 640  # of the image's longer side: a Kinect's 63 degrees
STEEPEST_UPWARD_VIEW = math.radians(45)


class Frame:
    """Registered colour and depth of one size, with what is known of the camera. The arrays are never changed.

    - `color`: (rows, columns, 3) uint8 BGR, or BGRA or grey.
    - `depth`: (rows, columns) uint16 millimetres or float metres. 0, 65535 mm, NaN and infinity mean no reading.
    - `stamp`: seconds.
    - `intrinsics`: fx, fy, cx, cy in pixels, or the 3x3 camera matrix. Without them there are no positions.
    - `pose`: x, y, z, qx, qy, qz, qw of the optical frame in a fixed frame. Positions are then in the fixed frame.
    - `distortion`: a model and its coefficients, as in camera_info, if the images are not rectified.
    - `mount`: the optical frame in a frame that moves with the camera. Without `pose`, positions are in that frame.
    - `up`: which way is up, as x, y, z in the frame that positions are in, or None. Oriented boxes stand upright
      by it. The default is the z axis of a `pose`'s fixed frame, unless the camera looks along that axis.

    Arrays of these types are not copied. Other forms, such as int32 or big-endian depth, are converted.
    """

    __slots__ = ("color", "depth", "distortion", "intrinsics", "mount", "pose", "stamp", "up")

    def __init__(
        self,
        color: NDArray[np.uint8],
        depth: NDArray[Any],
        stamp: float | None = None,
        intrinsics: Iterable[float] | None = None,
        pose: Iterable[float] | None = None,
        *,
        distortion: tuple[str, Iterable[float]] | None = None,
        mount: Iterable[float] = IDENTITY,
        up: Iterable[float] | Literal["auto"] | None = "auto",
    ) -> None:
        self.color = checked_color(color)
        self.depth = checked_depth(depth)
        _check_sizes(self.color, self.depth)
        self.stamp = None if stamp is None else _checked_stamp(stamp)
        self.intrinsics = None if intrinsics is None else Intrinsics.checked(intrinsics)
        self.pose = None if pose is None else Pose.checked(pose)
        self.distortion = None if distortion is None else Distortion.checked(*distortion)
        self.mount = IDENTITY if mount is IDENTITY else Pose.checked(mount)
        self.up = usual_up(self.pose) if isinstance(up, str) and up == "auto" else _checked_up(up)

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return self.depth.shape[0], self.depth.shape[1]

    @property
    def depth_unit(self) -> float:
        """Metres for each unit of `depth`."""
        return 0.001 if self.depth.dtype == np.uint16 else 1.0

    @property
    def camera(self) -> Intrinsics:
        """The intrinsics, or else a typical camera's: good enough to track with, never to report metres."""
        if self.intrinsics is not None:
            return self.intrinsics
        rows, columns = self.shape
        focal = TYPICAL_FOCAL_LENGTH * max(rows, columns)
        return Intrinsics(focal, focal, (columns - 1) / 2, (rows - 1) / 2)

    @property
    def viewpoint(self) -> Pose:
        """The optical frame in the frame that positions are reported in."""
        return self.pose or self.mount

    def pixel_of(self, point: Vector) -> tuple[int, int] | None:
        """The column and row at which a point in the optical frame is seen, or None if it is out of view."""
        (x, y, z), (rows, columns) = point, self.shape
        if not z > max(abs(x), abs(y), 0.1) / 3:  # beyond that, a lens's polynomial can fold back into the picture
            return None
        model, coefficients = self.distortion or ("plumb_bob", (0.0,) * 5)
        project: Any = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
        lens = self.camera.matrix, np.array(coefficients)
        column, row = np.rint(project(np.array([[point]], float), np.zeros(3), np.zeros(3), *lens)[0][0, 0])
        return (int(column), int(row)) if 0 <= column < columns and 0 <= row < rows else None

    def with_images(self, color: NDArray[np.uint8], depth: NDArray[Any]) -> Frame:
        """The same moment and camera, with other images of the same types and size."""
        frame = copy(self)
        frame.color, frame.depth = color, depth
        return frame


def checked_color(color: Any) -> NDArray[np.uint8]:
    """As uint8, with 1, 3 or 4 channels."""
    color = _as_array("color", color)
    if color.dtype.kind == "u" and color.dtype.itemsize == 2 and color.shape[2:] in ((3,), (4,)):
        color = (color >> 8).astype(np.uint8)
    if color.dtype != np.uint8 or color.ndim < 2 or color.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ValueError(f"color must be a uint8 BGR or grey image; got {color.dtype} of shape {color.shape}")
    return color


def checked_depth(depth: Any) -> NDArray[Any]:
    """As (rows, columns) uint16, float32 or float64, in native byte order."""
    depth = _as_array("depth", depth)
    if depth.shape[2:] == (1,):
        depth = depth[:, :, 0]
    if depth.ndim != 2 or depth.dtype.kind not in "uif" or depth.dtype.itemsize == 1:
        raise ValueError(
            "depth must be one channel of uint16 millimetres or of float32 or float64 metres; "
            f"got {depth.dtype} of shape {depth.shape}"
        )
    if depth.dtype in (np.uint16, np.float32, np.float64):
        return depth
    if depth.dtype.kind == "f":
        return depth.astype(np.float32)
    millimetres = depth.astype(np.uint16)
    millimetres[millimetres != depth] = 0  # negative, or too far for 16 bits
    return millimetres


def _as_array(name: str, image: Any) -> NDArray[Any]:
    if isinstance(image, cv2.UMat):
        image = image.get()
    if not isinstance(image, np.ndarray):
        raise ValueError(f"{name} must be a NumPy array; got {type(image).__name__}")
    return image if type(image) is np.ndarray else np.asarray(np.ma.filled(image, 0))


def _checked_stamp(stamp: float) -> float:
    number = stamp.item() if isinstance(stamp, np.ndarray) and stamp.size == 1 else stamp
    if not isinstance(number, int | float | np.integer | np.floating) or not math.isfinite(number):
        raise ValueError(f"the stamp must be a finite number of seconds; got {stamp!r}")
    return float(number)


def usual_up(pose: Pose | None) -> Vector | None:
    """REP 103 has z up. A camera that seems to look at the ceiling is more likely in a frame with z forward."""
    if pose is None or pose.rotate((0, 0, 1))[2] > math.sin(STEEPEST_UPWARD_VIEW):
        return None
    return 0.0, 0.0, 1.0


def _checked_up(up: Any) -> Vector | None:
    if up is None:
        return None
    try:
        x, y, z = np.array(up, float).tolist()
        length = math.hypot(x, y, z)
    except (TypeError, ValueError, OverflowError):
        length = math.nan
    if not 0 < length < math.inf:
        raise ValueError(f"up is a direction, three finite numbers such as (0, 0, 1); got {up!r}")
    return x / length, y / length, z / length


def _check_sizes(color: NDArray[np.uint8], depth: NDArray[Any]) -> None:
    rows, columns = color.shape[:2]
    if depth.shape != (rows, columns):
        raise ValueError(
            f"color is {columns}x{rows} but depth is {depth.shape[1]}x{depth.shape[0]}: "
            "they must be registered, and of the same size"
        )
    if not (0 < rows <= MAX_SIDE and 0 < columns <= MAX_SIDE):
        raise ValueError(f"the image size is {columns}x{rows}; each side must be 1 to {MAX_SIDE} pixels")
