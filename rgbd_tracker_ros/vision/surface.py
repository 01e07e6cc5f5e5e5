"""A target's cloud and oriented box, which cost nothing until they are asked for."""

from __future__ import annotations

from functools import cached_property

from rgbd_tracker_ros.core import Box, Frame, OrientedBox, PointCloud, Silhouette
from rgbd_tracker_ros.vision.box_fitting import fit_box
from rgbd_tracker_ros.vision.cloud import Crop, extract_cloud


class LazySurface:
    """A `Surface` that reads its frame on first use. `depth_range` is the target's nearest and farthest, in metres."""

    def __init__(self, frame: Frame, box: Box, silhouette: Silhouette, depth_range: tuple[float, float]) -> None:
        self._source: Frame | Crop | None = frame  # None if its arrays were overwritten
        self._box, self._silhouette, self._depth_range = box, silhouette, depth_range
        self._viewpoint, self._up, self._fingerprint = frame.viewpoint, frame.up, _fingerprint(frame, box)

    def release_frame(self) -> None:
        """Keep only the pixels around the target."""
        if isinstance(frame := self._source, Frame):
            self._source = Crop.of(frame, self._box) if _fingerprint(frame, self._box) == self._fingerprint else None

    @cached_property
    def cloud(self) -> PointCloud:
        self.release_frame()
        if not isinstance(self._source, Crop):
            raise ValueError(
                "this estimate's depth image has been overwritten: read `cloud` or `oriented_box` before the array is "
                "used again, or give each Frame a copy"
            )
        return extract_cloud(self._source, self._silhouette, *self._depth_range)

    @cached_property
    def oriented_box(self) -> OrientedBox | None:
        return fit_box(self.cloud.points, self._viewpoint, self._up)


def _fingerprint(frame: Frame, box: Box) -> bytes:
    """The depth along the box's middle row."""
    return frame.depth[min(int(box.y + box.h / 2), frame.shape[0] - 1), int(box.x) : int(box.x + box.w) + 1].tobytes()
