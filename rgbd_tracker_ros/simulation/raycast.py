"""Turning solids into an ideal camera's colour, depth and labels. Each solid costs only the pixels around it."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import product
from typing import Annotated, NamedTuple

import cv2
import numpy as np
from numba import types
from numpy.typing import NDArray

from rgbd_tracker_ros.simulation.geometry import BLOCK, CAPSULE, CYLINDER, Solid
from rgbd_tracker_ros.simulation.paints import SIDE
from rgbd_tracker_ros.vision.kernel import Bytes, Grid, Row, kernel

Picture = Annotated[NDArray[np.uint8], types.uint8[:, :, ::1]]

GROUND, FURNITURE, FIRST_ACTOR = range(3)  # labels
LAMP = np.array([-2.5, 7.0, -1.5])
_SHADOW_COLUMNS = 160  # shadows are soft, so a small image of them will do
_CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


class View(NamedTuple):
    """The ray of a pixel leaves `eye` along `rays @ (column, row, 1)`."""

    eye: NDArray[np.float64]
    rays: NDArray[np.float64]
    shape: tuple[int, int]


class Canvas(NamedTuple):
    """The images being rendered, each (rows, columns): BGR colour, depth in metres, and labels."""

    color: Picture
    depth: Grid
    labels: Bytes  # what is seen
    reached: Bytes  # the last label drawn at each pixel, whether seen or not

    @classmethod
    def blank(cls, shape: tuple[int, int]) -> Canvas:
        labels = np.full(shape, FURNITURE, np.uint8)
        return cls(np.zeros((*shape, 3), np.uint8), np.full(shape, np.inf, np.float32), labels, labels.copy())

    def copy(self) -> Canvas:
        return Canvas(self.color.copy(), self.depth.copy(), self.labels.copy(), self.reached.copy())


def draw(canvas: Canvas, view: View, solids: list[Solid], labels: list[int]) -> NDArray[np.int64]:
    """Solids of one label come together. Returns how many pixels each label would cover if nothing hid it."""
    covered = np.zeros(max(labels) + 1, np.int64)
    towards_lamp = (LAMP * (1, 0.6, 3)).astype(np.float32)  # lower, so that upright faces are lit too
    towards_lamp /= np.linalg.norm(towards_lamp)
    for index, local, top, left, hits in _cast_all(view, solids):
        shape, _, pose, (texture, tile) = solids[index]
        light = (towards_lamp @ pose[:3, :3]).astype(np.float32)
        covered[labels[index]] += _paint(*canvas, labels[index], hits, top, left, shape, local, light, texture, tile)
    return covered


def cast_shadows(canvas: Canvas, view: View, solids: list[Solid], height: float) -> None:
    """Darken the ground at this height. Rays from the lamp to the pixels of a plane make a View like any other."""
    rows, columns = view.shape
    shrink = max(columns / _SHADOW_COLUMNS, 1)
    lit = np.full((math.ceil(rows / shrink), math.ceil(columns / shrink)), 255, np.uint8)
    rays = view.rays @ np.array([[shrink, 0, (shrink - 1) / 2], [0, shrink, (shrink - 1) / 2], [0, 0, 1]])
    from_lamp = View(LAMP, (view.eye[1] - height) * rays - np.outer(view.eye - LAMP, rays[1]), lit.shape)
    for _, _, top, left, hits in _cast_all(from_lamp, solids):
        lit[top : top + hits.shape[0], left : left + hits.shape[1]][hits < np.inf] = 170
    soft = cv2.resize(cv2.GaussianBlur(lit, (5, 3), 0), (columns, rows))
    _darken(canvas.color, canvas.labels, np.asarray(soft, np.uint8))


def _cast_all(view: View, solids: list[Solid]) -> Iterator[tuple[int, Grid, int, int, Grid]]:
    """For each solid in view: its index, the view in its own axes, and the corner and depths of its patch."""
    poses, sizes = np.array([solid.pose for solid in solids]), np.array([solid.size for solid in solids])
    axes, offsets = poses[:, :3, :3], poses[:, :3, 3] - view.eye
    corners = ((_CORNERS * sizes[:, None]) @ axes.transpose(0, 2, 1) + offsets[:, None]) @ np.linalg.inv(view.rays).T
    # A solid that is partly behind the eye may show anywhere.
    ahead = corners[..., 2:] > 1e-6
    pixels = corners[..., :2] / np.maximum(corners[..., 2:], 1e-6)
    limits = view.shape[::-1]
    starts = np.where(ahead.all(1), np.ceil(pixels.min(1)), 0).clip(0, limits).astype(int)
    stops = np.where(ahead.all(1), np.floor(pixels.max(1)) + 1, limits).clip(0, limits).astype(int)

    # Rows: the ray's change with the column and with the row, the first ray, the eye, and the solid's radii.
    radii = sizes / 2
    rounded = np.array([solid.shape == CAPSULE for solid in solids])
    radii[rounded, 1] = radii[rounded].min(1)
    lengths = sizes[:, 1] / 2 / radii[:, 1] - rounded  # of the straight part, from the middle
    local = np.concatenate([view.rays.T @ axes, -offsets[:, None] @ axes], 1) / radii[:, None]
    local = np.concatenate([local, radii[:, None], np.tile(lengths[:, None, None], 3)], 1).astype(np.float32)
    for index in np.flatnonzero(ahead.any((1, 2)) & (stops > starts).all(1)).tolist():
        (left, top), (right, bottom) = starts[index].tolist(), stops[index].tolist()
        yield index, local[index], top, left, _cast(solids[index].shape, local[index], top, left, bottom, right)


@kernel
def _cast(shape: int, local: Grid, top: int, left: int, bottom: int, right: int) -> Grid:
    """How far along each ray the unit solid begins, or infinity."""
    hits = np.empty((bottom - top, right - left), np.float32)
    one, miss = np.float32(1), np.float32(np.inf)
    (ax, ay, az), (ex, ey, ez), length = local[0], local[3], local[5, 0]
    for row in range(bottom - top):
        bx, by, bz = local[1] * np.float32(row + top) + local[2]
        for column in range(right - left):
            across = np.float32(column + left)
            x, y, z = ax * across + bx, ay * across + by, az * across + bz
            if shape == BLOCK:
                rx, ry, rz = one / x, one / y, one / z
                enter = max(-ex * rx - abs(rx), -ey * ry - abs(ry), -ez * rz - abs(rz))
                leave = min(-ex * rx + abs(rx), -ey * ry + abs(ry), -ez * rz + abs(rz))
            else:
                flat = x * x + z * z
                middle, half = -(ex * x + ez * z) / flat, np.sqrt(flat - (ex * z - ez * x) ** 2) / flat
                enter, leave = middle - half, middle + half  # NaN beside the endless cylinder
                if shape == CYLINDER:
                    enter, leave = max(enter, -ey / y - abs(one / y)), min(leave, -ey / y + abs(one / y))
                    leave = leave if half >= 0 else -miss
                elif abs(ey + enter * y) > length:
                    cy = ey - (length if ey + enter * y > 0 else -length)  # the eye, from the centre of the cap
                    whole = flat + y * y
                    aside = (ex * z - ez * x) ** 2 + (ex * y - cy * x) ** 2 + (ez * y - cy * z) ** 2
                    enter = (-(ex * x + cy * y + ez * z) - np.sqrt(whole - aside)) / whole
            hits[row, column] = enter if (enter > 0) & (enter <= leave) else miss
    return hits


@kernel
def _paint(
    color: Picture,
    depth: Grid,
    labels: Bytes,
    reached: Bytes,
    label: int,
    hits: Grid,
    top: int,
    left: int,
    shape: int,
    local: Grid,
    light: Row,
    texture: Picture,
    tile: float,
) -> int:
    """Texture and light the hits that are nearest so far. Returns how many pixels are new to the label."""
    (ax, ay, az), (ex, ey, ez), (rx, ry, rz), length = local[0], local[3], local[4], local[5, 0]
    lx, ly, lz = light
    texels, fresh = SIDE / tile, 0
    for row in range(np.uint64(top), np.uint64(top + hits.shape[0])):
        bx, by, bz = local[1] * np.float32(row) + local[2]
        for column in range(np.uint64(left), np.uint64(left + hits.shape[1])):
            hit = hits[row - np.uint64(top), column - np.uint64(left)]
            if hit == np.inf:
                continue
            fresh += reached[row, column] != label
            reached[row, column] = label
            if hit >= depth[row, column]:
                continue
            depth[row, column], labels[row, column] = hit, label
            across = np.float32(column)
            x, y, z = ex + hit * (ax * across + bx), ey + hit * (ay * across + by), ez + hit * (az * across + bz)
            if shape != CAPSULE and abs(y) >= (max(abs(x), abs(z)) if shape == BLOCK else 0.9999):
                u, v, facing = x * rx, z * rz, ly if y > 0 else -ly
            elif shape == BLOCK and abs(x) > abs(z):
                u, v, facing = z * rz, y * ry, lx if x > 0 else -lx
            elif shape == BLOCK:
                u, v, facing = x * rx, y * ry, lz if z > 0 else -lz
            else:
                nx, ny, nz = x / rx, (y - min(max(y, -length), length)) / ry, z / rz
                u, v = math.atan2(x, -z) * rx, y * ry
                facing = (nx * lx + ny * ly + nz * lz) / np.sqrt(nx * nx + ny * ny + nz * nz)
            shade = int(176 + 92 * facing) if facing < 0.86 else 255
            texel_row, texel_column = np.uint8(int(4096.5 * SIDE - v * texels)), np.uint8(int(4096 * SIDE + u * texels))
            for channel in range(3):
                color[row, column, channel] = texture[texel_row, texel_column, channel] * shade >> 8
    return fresh


@kernel
def _darken(color: Picture, labels: Bytes, lit: Bytes) -> None:
    for row in range(lit.shape[0]):
        for column in range(lit.shape[1]):
            if lit[row, column] < 255 and labels[row, column] == GROUND:
                for channel in range(3):
                    color[row, column, channel] = color[row, column, channel] * lit[row, column] >> 8
