"""Places worth a closer look, anywhere in the picture: blobs of the target's colours and of its size in metres."""

import numpy as np

from rgbd_tracker_ros.trackers.fusion.context import Picture
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.vision.kernel import Grid, Row, f32, kernel
from rgbd_tracker_ros.vision.segmentation.state import TargetState

ANY_COLOR = f32(0.15)  # what a cell counts for whatever its colour, since light changes


def propose(picture: Picture, colors: Row, weights: Grid, motion: MotionModel, count: int) -> list[TargetState]:
    """The best few by histogram backprojection onto the weighted cells. Those near the prediction are favoured."""
    state, window, camera = motion.state, picture.patch.window, motion.camera
    chance = (colors / (colors + picture.colors + f32(1e-4)) + ANY_COLOR).take(picture.bins) * weights
    width, height = state.width * camera.fx / window.step_x, state.height * camera.fy / window.step_y  # cells at 1 m
    blobs = _blobs(chance, picture.patch.depth, width, height, state.z, state.lean, state.thickness)
    across = (motion.spread * camera.fx / window.step_x + width / 4) / state.z
    _favour(blobs, state.x / window.step_x, state.y / window.step_y, state.z, across, motion.spread_z + state.thickness)
    best = _distinct(blobs, width, height, state.thickness, count).tolist()
    return [state.moved_to(x * window.step_x, y * window.step_y, z) for x, y, z, score in best if score > 0]


@kernel
def _blobs(chance: Grid, depth: Grid, width: float, height: float, usual: float, lean: float, thickness: float) -> Grid:
    """Rows of column, row, depth and score. A blob scores by what is inside the target's size, less what is around."""
    rows, columns = chance.shape
    blobs, count = np.zeros((chance.size // 2 + 1, 4), f32), 0
    stride, threshold = 1 if min(width, height) / usual < 4 else 2, 0.45 * chance.max()
    for row in range(0, rows, stride):
        for column in range(row % 2, columns, 2):
            if chance[row, column] < threshold:
                continue
            z = depth[row, column] if depth[row, column] > 0 else usual
            inside, around, xs, ys, step_x, step_y = 1e-6, 0.0, 0.0, 0.0, width / z / 4, height / z / 4
            for i in range(-3, 4):
                for j in range(-3, 4):
                    x, y = column + 0.5 + j * step_x, row + 0.5 + i * step_y
                    if 0 <= x < columns and 0 <= y < rows:
                        there = depth[np.uint64(y), np.uint64(x)]
                        level = 0.5 if there <= 0 else abs(there - z - lean * i / 4) < thickness
                        weight = chance[np.uint64(y), np.uint64(x)] * level
                        if max(abs(i), abs(j)) == 3:
                            around += weight
                        else:
                            inside, xs, ys = inside + weight, xs + weight * x, ys + weight * y
            z += lean * (ys / inside - row - 0.5) / (4 * step_y)
            blobs[count, 0], blobs[count, 1], blobs[count, 2] = xs / inside, ys / inside, max(z, 0.01)
            blobs[count, 3] = inside - 0.7 * around
            count += 1
    return blobs[: count + 1]


@kernel
def _favour(blobs: Grid, x: float, y: float, z: float, across: float, along: float) -> None:
    for blob in blobs:
        distance = ((blob[0] - x) ** 2 + (blob[1] - y) ** 2) / across**2 + ((blob[2] - z) / along) ** 2
        blob[3] *= 0.5 + 1 / (1 + distance / 4)


@kernel
def _distinct(blobs: Grid, width: float, height: float, thickness: float, count: int) -> Grid:
    """Non-maximum suppression."""
    best = np.zeros((count, 4), f32)
    for rank in range(count):
        chosen = blobs[np.argmax(blobs[:, 3])]
        x, y, z, score = chosen[0], chosen[1], chosen[2], chosen[3]
        best[rank, 0], best[rank, 1], best[rank, 2], best[rank, 3] = x, y, z, score
        for blob in blobs:
            if (
                abs(blob[0] - x) * z < 0.7 * width
                and abs(blob[1] - y) * z < 0.7 * height
                and abs(blob[2] - z) < 1.5 * thickness
            ):
                blob[3] = 0
    return best
