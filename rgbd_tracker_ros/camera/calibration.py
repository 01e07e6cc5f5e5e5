"""What `CameraInfo` says about an image."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any, NamedTuple

from rgbd_tracker_ros.core import IDENTITY, Distortion, Intrinsics, Pose

SHAPE_TOLERANCE = 0.01  # of the aspect ratio: 848x480 and 1280x720 show the same view
SHORTEST_FOCAL_LENGTH = 0.1  # of the image's longer side: a pinhole would see 157 degrees
OFF_CENTRE = 0.15  # of the image's size; a lens is mounted within a few percent of its sensor's centre

_RECTIFIED = re.compile(r"(^|[/_])(rect|rectified|undistorted)($|[/_])", re.IGNORECASE)
_Numbers = tuple[float, ...]


def is_rectified(image_topic: str) -> bool:
    """By ROS's convention, only the topic's name tells a rectified image from a raw one."""
    return bool(_RECTIFIED.search(image_topic))


def same_shape(size: tuple[int, int], other: tuple[int, int]) -> bool:
    """Whether images of two sizes can show the same view."""
    return abs(size[0] * other[1] / (size[1] * other[0]) - 1) <= SHAPE_TOLERANCE


class Calibration(NamedTuple):
    """The projection into one camera's images, in pixels."""

    intrinsics: Intrinsics
    columns: int = 0  # of the image that the intrinsics describe, or 0 if that is not known
    rows: int = 0
    distortion: Distortion | None = None
    mount: Pose = IDENTITY  # the pinhole in the header's frame; stereo rectification turns and shifts it
    fault: str = ""  # why it cannot be a real camera's; the other fields then mean nothing
    off_centre: bool = False  # the principal point suggests another resolution, or else a crop that is not declared

    @classmethod
    def of(cls, info: Any, rectified: bool = False) -> Calibration | None:
        """From a `CameraInfo` of either ROS version. An uncalibrated camera's is zeroed, and gives None.

        A raw image goes with K and D, and a rectified one with P and R.
        """
        k, d, r, p = (tuple(map(float, getattr(info, name))) for name in ("kdrp" if hasattr(info, "k") else "KDRP"))
        roi = info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height
        size, binning = (info.width, info.height), (info.binning_x or 1, info.binning_y or 1)
        return _interpret(k, (info.distortion_model, d), r, p, size, roi, binning, rectified)

    def fitted(self, columns: int, rows: int) -> Calibration:
        """For the same view at this resolution. A ValueError says why it cannot describe such an image."""
        if self.fault:
            raise ValueError(self.fault)
        intrinsics = self.intrinsics
        if self.columns and self.rows and (self.columns, self.rows) != (columns, rows):
            if not same_shape((self.columns, self.rows), (columns, rows)):
                raise ValueError(f"camera_info is for {self.columns}x{self.rows} images, not for {columns}x{rows}")
            intrinsics = intrinsics.scaled(columns / self.columns, rows / self.rows)
        return self._replace(intrinsics=intrinsics, columns=columns, rows=rows)


@lru_cache(maxsize=16)  # drivers repeat the message with every frame
def _interpret(
    k: _Numbers,
    lens: tuple[str, _Numbers],
    r: _Numbers,
    p: _Numbers,
    size: tuple[int, int],
    roi: tuple[int, int, int, int],
    binning: tuple[int, int],
    rectified: bool,
) -> Calibration | None:
    if not (k[0] or p[0]):
        return None
    use_p = bool(p[0]) and (rectified or not k[0])
    (left, top, columns, rows), (width, height) = roi, size
    try:
        fx, fy, cx, cy = _real_camera((p[0], p[5], p[2], p[6]) if use_p else (k[0], k[4], k[2], k[5]), size)
        distortion = None if rectified or use_p else Distortion.checked(*lens)
        mount = _rectified_mount(r, p) if use_p else IDENTITY
    except ValueError as error:
        return Calibration(Intrinsics(1.0, 1.0, 0.0, 0.0), fault=f"camera_info cannot be used: {error}")
    intrinsics = Intrinsics(fx, fy, cx - left, cy - top)
    if binning != (1, 1):
        intrinsics = intrinsics.scaled(1 / binning[0], 1 / binning[1])
    offsets = (cx / width - 0.5, cy / height - 0.5) if width and height else (0.0, 0.0)
    off_centre = min(offsets) > OFF_CENTRE or max(offsets) < -OFF_CENTRE
    columns, rows = (columns or width) // binning[0], (rows or height) // binning[1]
    return Calibration(intrinsics, columns, rows, distortion, mount, off_centre=off_centre)


def _real_camera(values: _Numbers, size: tuple[int, int]) -> Intrinsics:
    fx, fy, cx, cy = camera = Intrinsics.checked(values)
    if min(fx, fy) <= max(SHORTEST_FOCAL_LENGTH * max(size), 1) or (0 <= cx <= 1 and 0 <= cy <= 1):
        raise ValueError(f"fx, fy, cx, cy = {fx:g}, {fy:g}, {cx:g}, {cy:g} is a placeholder; calibrate the camera")
    return camera


def _rectified_mount(r: _Numbers, p: _Numbers) -> Pose:
    """The second camera of a stereo pair has its offset in P, and is stamped with the first camera's frame."""
    if p[3] or p[7]:
        return Pose.checked((-p[3] / p[0], -p[7] / p[5], 0, 0, 0, 0, 1))
    return Pose.from_matrix(r).inverse() if any(r) else IDENTITY
