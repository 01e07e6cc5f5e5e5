"""A target's point cloud: its mask's pixels, less the flying pixels and the background that the mask spills onto."""

from __future__ import annotations

import math
from typing import Annotated, Any, NamedTuple

import cv2
import numpy as np
from numba import types
from numba.extending import register_jitable
from numpy.typing import NDArray

from rgbd_tracker_ros.core import Box, Distortion, Frame, Intrinsics, PointCloud, Pose, Silhouette
from rgbd_tracker_ros.vision.kernel import ColorImage, DepthImage, Flags, Grid, Stack, f32, kernel
from rgbd_tracker_ros.vision.noise import depth_noise
from rgbd_tracker_ros.vision.planes import fit_plane
from rgbd_tracker_ros.vision.sampling import is_reading

MAX_SAMPLES = 1 << 16  # a larger box is read at every second pixel, or third, and so on
MARGIN = 4  # samples around the box, which show what the target stands on or before
RIM = 0.08  # of the box's shorter side: how far a mask may spill
STEEPEST = 5.0  # the tangent of the angle to the image plane beyond which a surface cannot be told from an edge
RAY_SPACING = 1 / 32  # radians; between rays this close, interpolation is good to a tenth of a pixel
PLANE_SAMPLES, PLANE_TRIALS, PLANE_SHARE = 512, 24, 0.25

Matrix = Annotated[NDArray[np.float64], types.float64[:, ::1]]
_noise = register_jitable(depth_noise)


class Crop(NamedTuple):
    """A copy of every `step`th pixel around a box, with the camera that saw it."""

    color: NDArray[np.uint8]
    depth: NDArray[Any]
    unit: float  # metres for each of `depth`
    left: int  # the pixel of the first sample
    top: int
    step: int
    box: Box
    camera: Intrinsics
    distortion: Distortion | None
    viewpoint: Pose

    @classmethod
    def of(cls, frame: Frame, box: Box) -> Crop:
        step = max(math.ceil(math.sqrt(box.area / MAX_SAMPLES)), 1)
        rows, columns = Box.around(*box.centre, box.w + 2 * MARGIN * step, box.h + 2 * MARGIN * step).slices()
        color, depth = (_thinned(image[rows, columns], step) for image in (frame.color, frame.depth))
        lens = frame.camera, frame.distortion, frame.viewpoint
        return cls(color, depth, frame.depth_unit, columns.start, rows.start, step, box, *lens)


def _thinned(image: NDArray[Any], step: int) -> NDArray[Any]:
    """`image[::step, ::step]`, less any part of a step at the end. NumPy takes ten times as long over colour."""
    rows, columns = image.shape[0] // step, image.shape[1] // step
    if step == 1 or not rows * columns:
        return image[::step, ::step].copy()
    return cv2.resize(image[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_NEAREST)


def extract_cloud(crop: Crop, silhouette: Silhouette, near: float, far: float) -> PointCloud:
    """The surfaces that reach into the mask's core between these two depths, in metres."""
    mask, sample_angle = _mask(crop, silhouette), crop.step / min(crop.camera[:2])
    grid = _back_project(crop.depth, crop.unit, *_rays(crop))
    usable = _without_flying_pixels(grid[2], mask, STEEPEST * sample_angle)
    rim = round(RIM * min(crop.box.w, crop.box.h) / crop.step) + 1
    while not (core := _core(grid[2], mask, usable, rim, near, far)).any() and rim:
        rim //= 2  # a thin target is all rim
    _drop_backdrop(grid, mask, core, usable)
    kept = _grown(grid[2], core, usable, STEEPEST * sample_angle)
    return PointCloud(*_gather(grid, np.atleast_3d(crop.color), kept, crop.viewpoint.matrix))


def _mask(crop: Crop, silhouette: Silhouette) -> Flags:
    """On the crop's samples."""
    (a, b, c, d, e, f), (rows, columns) = silhouette.window.affine, crop.depth.shape
    to_crop = np.array([[a, b, c - crop.left - 0.5], [d, e, f - crop.top - 0.5]]) / crop.step
    cells = cv2.warpAffine(silhouette.cells, to_crop, (columns, rows), borderMode=cv2.BORDER_REPLICATE)
    (x, y, w, h), step = crop.box, crop.step
    inside = Box((x - crop.left - 0.5) / step + 0.5, (y - crop.top - 0.5) / step + 0.5, w / step, h / step).slices()
    mask = np.zeros((rows, columns), bool)
    mask[inside] = cells[inside] > 0.5
    return mask


def _rays(crop: Crop) -> tuple[Stack, int]:
    """Rays on a coarse lattice over the crop, and its spacing in samples. Undistorting every pixel would be slow."""
    pixels = min(crop.camera[:2]) * RAY_SPACING if crop.distortion else math.inf
    spacing = int(min(max(pixels / crop.step, 4), max(crop.depth.shape)))
    rows, columns = (np.arange((side - 1) // spacing + 2) * spacing * crop.step for side in crop.depth.shape)
    lattice = np.empty((len(rows), len(columns), 2))
    lattice[..., 0], lattice[..., 1] = columns + crop.left, rows[:, None] + crop.top
    return crop.camera.rays(lattice.reshape(-1, 2), crop.distortion).reshape(lattice.shape).astype(f32), spacing


def _drop_backdrop(grid: Stack, mask: Flags, core: Flags, usable: Flags) -> None:
    """A table is joined to what stands on it, so only its plane tells the two apart."""
    samples, count = _surroundings(grid, mask)
    a, b, c, inliers = fit_plane(samples, count, PLANE_TRIALS)
    if inliers > PLANE_SHARE * count:
        _drop_plane(grid, core, usable, a, b, c)


@register_jitable
def _are_joined(z: float, other: float, slope: float) -> bool:
    """Whether two neighbouring samples are of one surface."""
    return (other > 0) & (abs(other - z) < f32(slope) * z + f32(_noise(z)))


@kernel
def _back_project(depth: DepthImage, unit: float, rays: Stack, spacing: int) -> Stack:
    """Planes of x / z, y / z and z, which is 0 where there is no reading."""
    rows, columns = depth.shape
    grid = np.empty((3, rows, columns), f32)
    for row in range(rows):
        i, down = row // spacing, f32(row % spacing / spacing)
        for axis in range(2):
            for j in range(rays.shape[1] - 1):
                first = rays[i, j, axis] + down * (rays[i + 1, j, axis] - rays[i, j, axis])
                last = rays[i, j + 1, axis] + down * (rays[i + 1, j + 1, axis] - rays[i, j + 1, axis])
                span, change = grid[axis, row, j * spacing : (j + 1) * spacing], (last - first) / f32(spacing)
                for column in range(len(span)):
                    span[column] = first + f32(column) * change
        for column in range(columns):
            z = f32(depth[row, column] * unit)
            grid[2, row, column] = z if is_reading(z) else f32(0)
    return grid


@kernel
def _without_flying_pixels(depth: Grid, mask: Flags, slope: float) -> Flags:
    """The mask's readings that join a neighbour both across and down. A flying pixel joins neither side of its edge."""
    rows, columns = depth.shape
    padded, usable = np.zeros((rows + 2, columns + 2), f32), np.empty((rows, columns), np.bool_)
    for row in range(rows):
        for column in range(columns):
            padded[row + 1, column + 1] = depth[row, column]
    for row in range(rows):
        for column in range(columns):
            z, left, right = depth[row, column], padded[row + 1, column], padded[row + 1, column + 2]
            above, below = padded[row, column + 1], padded[row + 2, column + 1]
            across = _are_joined(z, left, slope) | _are_joined(z, right, slope) | (left + right == 0)
            down = _are_joined(z, above, slope) | _are_joined(z, below, slope) | (above + below == 0)
            usable[row, column] = mask[row, column] & (z > 0) & across & down
    return usable


@kernel
def _core(depth: Grid, mask: Flags, usable: Flags, rim: int, near: float, far: float) -> Flags:
    """The usable samples at the target's depth that have `rim` samples of mask to each side."""
    rows, columns = depth.shape
    core = np.zeros((rows, columns), np.bool_)
    for row in range(rim, rows - rim):
        above, below, beside = mask[row - rim, rim:], mask[row + rim, rim:], mask[row]
        own, readings, result, right = usable[row, rim:], depth[row, rim:], core[row, rim:], mask[row, 2 * rim :]
        for column in range(columns - 2 * rim):
            is_inner = above[column] & below[column] & beside[column] & right[column]
            result[column] = is_inner & own[column] & (f32(near) <= readings[column]) & (readings[column] <= f32(far))
    return core


@kernel
def _surroundings(grid: Stack, mask: Flags) -> tuple[Grid, int]:
    """Scattered readings outside the mask, as `fit_plane` takes them, and their number."""
    rows, columns = mask.shape
    samples, count = np.empty((4, PLANE_SAMPLES), f32), 0
    for sample in range(samples.shape[1]):
        row, column = sample * rows // samples.shape[1], int(sample * 0.618034 % 1 * columns)
        z = grid[2, row, column]
        if z > 0 and not mask[row, column]:
            samples[0, count], samples[1, count] = grid[0, row, column], grid[1, row, column]
            samples[2, count], samples[3, count] = 1 / z, _noise(z) / (z * z)
            count += 1
    return samples, count


@kernel
def _drop_plane(grid: Stack, core: Flags, usable: Flags, a: float, b: float, c: float) -> None:
    """Outside the core alone, so that a flat target is not taken for the table that it lies on."""
    for row in range(core.shape[0]):
        for column in range(core.shape[1]):
            z = grid[2, row, column]
            inverse = f32(a) * grid[0, row, column] + f32(b) * grid[1, row, column] + f32(c)
            usable[row, column] &= core[row, column] | (abs(z * inverse - f32(1)) * z > f32(1.5) * f32(_noise(z)))


@kernel
def _grown(depth: Grid, core: Flags, usable: Flags, slope: float) -> Flags:
    """Region growing: the core, and the usable samples that a continuous surface joins to it."""
    rows, columns = depth.shape
    kept, stack, count = core.copy(), np.empty((rows * columns, 2), np.int64), 0
    for row in range(rows):
        for column in range(columns):
            if kept[row, column] or not usable[row, column]:
                continue
            z, joins = depth[row, column], False
            for i, j in ((row, column - 1), (row - 1, column), (row, column + 1), (row + 1, column)):
                joins |= 0 <= i < rows and 0 <= j < columns and kept[i, j] and _are_joined(z, depth[i, j], slope)
            if joins:
                kept[row, column], stack[count, 0], stack[count, 1], count = True, row, column, count + 1
    while count:
        count -= 1
        y, x = stack[count, 0], stack[count, 1]
        for i, j in ((y, x - 1), (y - 1, x), (y, x + 1), (y + 1, x)):
            is_open = 0 <= i < rows and 0 <= j < columns and usable[i, j] and not kept[i, j]
            if is_open and _are_joined(depth[i, j], depth[y, x], slope):
                kept[i, j], stack[count, 0], stack[count, 1], count = True, i, j, count + 1
    return kept


@kernel
def _gather(grid: Stack, color: ColorImage, kept: Flags, pose: Matrix) -> tuple[Grid, NDArray[np.uint8]]:
    """The kept samples' points, moved by the 3x4 `pose`, and their colours."""
    total = np.count_nonzero(kept)
    points, colors, count = np.empty((total, 3), f32), np.empty((total, 3), np.uint8), 0
    last_channel = 2 if color.shape[2] >= 3 else 0  # grey fills all three
    for row in range(kept.shape[0]):
        for column in range(kept.shape[1]):
            if kept[row, column]:
                u, v, z = grid[0, row, column], grid[1, row, column], grid[2, row, column]
                for axis in range(3):
                    points[count, axis] = (pose[axis, 0] * u + pose[axis, 1] * v + pose[axis, 2]) * z + pose[axis, 3]
                    colors[count, axis] = color[row, column, min(axis, last_channel)]
                count += 1
    return points, colors
