"""What a tracker says about one frame."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.core.box import Box
from rgbd_tracker_ros.core.pose import Pose, Vector
from rgbd_tracker_ros.core.window import Window

Matrix = tuple[Vector, Vector, Vector]


class State(str, Enum):
    """Whether a target is seen, and if not, why."""

    VISIBLE = "visible"
    PARTLY_OCCLUDED = "partly_occluded"
    OCCLUDED = "occluded"
    OUT_OF_VIEW = "out_of_view"
    LOST = "lost"

    def __str__(self) -> str:
        return self.value


class Silhouette(NamedTuple):
    """A mask on a window's grid: the target is where `cells` is over one half."""

    cells: NDArray[np.float32]
    window: Window
    image_shape: tuple[int, int]

    def inside(self, box: Box) -> NDArray[np.bool_]:
        """The mask at the image's resolution, for `box.slices()` alone."""
        rows, columns = box.slices()
        size = columns.stop - columns.start, rows.stop - rows.start
        if 0 in size:
            return np.zeros(size[::-1], bool)
        a, b, c, d, e, f = self.window.affine
        to_crop = np.array([[a, b, c - columns.start - 0.5], [d, e, f - rows.start - 0.5]])
        return cv2.warpAffine(self.cells, to_crop, size, borderMode=cv2.BORDER_REPLICATE) > 0.5


class Motion(NamedTuple):
    """The centroid of the target's visible surface, in metres and seconds.

    Vectors are in the fixed frame if the Frame has a pose, and otherwise in the camera's. `size` is always along the
    camera's optical axes: width, height and depth.
    """

    position: Vector
    position_variance: Vector
    velocity: Vector | None  # unknown until it has been seen twice
    velocity_variance: Vector | None
    size: Vector
    position_covariance: Matrix | None = None  # in full; `position_variance` is its diagonal


class Prediction(NamedTuple):
    """Where an unseen target should be, in metres, in the same frame as `Motion`."""

    position: Vector
    variance: Vector


class PointCloud(NamedTuple):
    """A target's visible surface, in the same frame as `Motion`."""

    points: NDArray[np.float32]  # (n, 3), in metres
    colors: NDArray[np.uint8]  # (n, 3), blue, green and red


class OrientedBox(NamedTuple):
    """A box that is turned to fit a target's points, in the same frame as `Motion`.

    If the Frame says which way is up, z is up and x is the longer of the other sides. Otherwise x is the longest side,
    and z the shortest.
    """

    pose: Pose  # of its centre
    size: Vector  # metres along its own axes


class Surface(Protocol):
    """Works out a target's shape in 3-D when it is first asked for."""

    @property
    def cloud(self) -> PointCloud: ...

    @property
    def oriented_box(self) -> OrientedBox | None: ...


@dataclass(frozen=True, eq=False)
class Estimate:
    """A tracker's result for one frame.

    `box` covers the visible part, in pixels, and is None unless the target is at least partly visible. `confidence`
    and `occluded_fraction` run from 0 to 1. `predicted` is given while the target is unseen and not yet lost.
    """

    state: State
    box: Box | None = None
    confidence: float = 0.0
    occluded_fraction: float = 0.0
    silhouette: Silhouette | None = field(default=None, repr=False)
    motion: Motion | None = None
    predicted: Prediction | None = None
    surface: Surface | None = field(default=None, repr=False)

    @cached_property
    def mask_in_box(self) -> NDArray[np.bool_] | None:
        """The mask at `box.slices()` alone, built on first use."""
        return None if self.silhouette is None or self.box is None else self.silhouette.inside(self.box)

    @cached_property
    def mask(self) -> NDArray[np.bool_] | None:
        """Image-sized, and built on first use."""
        if self.box is None or self.silhouette is None:
            return None
        mask = np.zeros(self.silhouette.image_shape, bool)
        mask[self.box.slices()] = self.mask_in_box
        return mask

    @property
    def position(self) -> Vector | None:
        return None if self.motion is None else self.motion.position

    @property
    def velocity(self) -> Vector | None:
        return None if self.motion is None else self.motion.velocity

    @property
    def size(self) -> Vector | None:
        return None if self.motion is None else self.motion.size

    @property
    def cloud(self) -> PointCloud | None:
        """Built on first use."""
        return self.surface.cloud if self.motion and self.surface else None

    @property
    def oriented_box(self) -> OrientedBox | None:
        """Fitted on first use. None without a position, or with too few points."""
        return self.surface.oriented_box if self.motion and self.surface else None
