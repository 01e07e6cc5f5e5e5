"""From a camera's colour, depth and calibration to a Frame. Whether depth lines up with colour is judged here alone."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Frame, Intrinsics

SHAPE_TOLERANCE = 0.01  # of the aspect ratio: 848x480 and 1280x720 show the same view
LENS_TOLERANCE = 0.05  # of the focal length: a Kinect's two lenses, the most alike of any camera's, differ by 0.1


class UnregisteredDepth(ValueError):
    def __init__(self, evidence: str, can_be_overruled: bool = True) -> None:
        super().__init__(
            f"depth is not registered to colour: {evidence}. Turn on the driver's depth registration (alignment), or "
            "run depth_image_proc's register node, and use the registered topic"
            + ("; if the images do line up, set assume_registered" if can_be_overruled else "")
        )


class Calibration(NamedTuple):
    """Intrinsics, with the size of the image that they describe."""

    intrinsics: Intrinsics
    columns: int
    rows: int

    @classmethod
    def of(cls, info: Any) -> Calibration | None:
        """From a `CameraInfo` of either ROS version. An uncalibrated camera's is zeroed, and gives None."""
        matrix, roi = info.k if hasattr(info, "k") else info.K, info.roi
        try:
            intrinsics = Intrinsics.checked((matrix[0], matrix[4], matrix[2] - roi.x_offset, matrix[5] - roi.y_offset))
        except ValueError:
            return None
        return cls(intrinsics, roi.width or info.width, roi.height or info.height)

    def fitted(self, columns: int, rows: int) -> Intrinsics | None:
        """For the same view at this resolution; None if an image of this shape must show another view."""
        if (self.columns, self.rows) == (columns, rows) or not (self.columns and self.rows):
            return self.intrinsics
        across, down = columns / self.columns, rows / self.rows
        fx, fy, cx, cy = self.intrinsics
        scaled = Intrinsics(fx * across, fy * down, (cx + 0.5) * across - 0.5, (cy + 0.5) * down - 0.5)
        return scaled if abs(across / down - 1) <= SHAPE_TOLERANCE else None


def nanoseconds(stamp: Any) -> int:
    """Of a header's stamp."""
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


def seconds(stamp: int) -> float:
    """Of a stamp in nanoseconds. Every source rounds this way, so that each gives a tracker the same numbers."""
    return stamp / 10**9


def make_frame(
    color: NDArray[np.uint8],
    depth: NDArray[Any],
    stamp: float | None = None,
    calibration: Calibration | None = None,
    *,
    frame_ids: tuple[str, str] = ("", ""),
    depth_calibration: Calibration | None = None,
    assume_registered: bool = False,
) -> Frame:
    """Depth of another resolution is brought to colour's. `frame_ids` are colour's and depth's."""
    rows, columns = color.shape[:2]
    if abs(columns * depth.shape[0] / (rows * depth.shape[1]) - 1) > SHAPE_TOLERANCE:
        evidence = f"colour is {columns}x{rows} but depth is {depth.shape[1]}x{depth.shape[0]}, another shape"
        raise UnregisteredDepth(evidence, can_be_overruled=False)
    intrinsics = calibration and calibration.fitted(columns, rows)
    if not assume_registered:
        _check_same_camera(frame_ids, intrinsics, depth_calibration and depth_calibration.fitted(columns, rows))
    if depth.shape != (rows, columns):
        # Interpolation would invent surfaces between near and far ones.
        depth = cv2.resize(depth, (columns, rows), interpolation=cv2.INTER_NEAREST_EXACT)
    return Frame(color, depth, stamp, intrinsics)


def _check_same_camera(frame_ids: tuple[str, str], color: Intrinsics | None, depth: Intrinsics | None) -> None:
    color_id, depth_id = (name.lstrip("/") for name in frame_ids)
    if color_id and depth_id and color_id != depth_id:
        raise UnregisteredDepth(f"colour is in the frame {color_id!r} but depth in {depth_id!r}")
    if color and depth and abs(depth.fx / color.fx - 1) > LENS_TOLERANCE:
        raise UnregisteredDepth(f"colour has a focal length of {color.fx:.0f} pixels but depth of {depth.fx:.0f}")
