"""Colour names: how well each of the eleven basic colour terms of English describes a colour."""

import cv2
import numpy as np

from rgbd_tracker_ros.vision.kernel import Grid, Stack, kernel

# A typical example of each, in red, green and blue, as a camera sees it: less saturated than a screen's.
EXAMPLES = {
    "black": (15, 15, 15),
    "blue": (45, 80, 170),
    "brown": (110, 70, 40),
    "green": (60, 140, 65),
    "orange": (230, 130, 40),
    "pink": (235, 150, 175),
    "purple": (115, 55, 140),
    "red": (185, 35, 40),
    "white": (240, 240, 240),
    "yellow": (230, 215, 70),
    "grey": (125, 125, 125),
}
NAMES = len(EXAMPLES) - 1  # the shares add up to one, so the last says nothing new
_SOFTNESS = 20.0  # in CIELAB units: about half the distance between neighbouring examples
_LEVELS = 32  # of each of blue, green and red
_STEP = 256 // _LEVELS


def _lab(rgb: Grid) -> Grid:
    return np.asarray(cv2.cvtColor(rgb[None] / np.float32(255), cv2.COLOR_RGB2Lab)[0], np.float32)


def _table() -> Grid:
    """A row for each quantised colour, with red changing slowest."""
    colors = _lab((np.indices((_LEVELS,) * 3, np.float32).reshape(3, -1).T + 0.5) * _STEP)
    examples = _lab(np.array(list(EXAMPLES.values()), np.float32))
    likeness = np.exp(((colors[:, None] - examples) ** 2).sum(axis=2) / (-2 * _SOFTNESS**2))
    shares = likeness / likeness.sum(axis=1, keepdims=True)
    return np.ascontiguousarray(shares[:, :NAMES].round(4), np.float32)


_TABLE = _table()


def color_names(planes: Stack, cell: int, out: Stack) -> None:
    """Fill `out` with NAMES planes for each cell's mean colour, and then its grey from -0.5 to 0.5."""
    _look_up(planes, cell, _TABLE, out)


@kernel
def _look_up(planes: Stack, cell: int, table: Grid, out: Stack) -> None:
    _, rows, columns = out.shape
    sums = np.empty((3, columns * cell), np.float32)
    for row in range(rows):
        sums[:] = 0
        for plane in range(3):
            for y in range(row * cell, (row + 1) * cell):
                total, line = sums[plane], planes[plane, y]
                for x in range(len(total)):
                    total[x] += line[x]
        for column in range(columns):
            blue = green = red = 0.0
            for x in range(column * cell, (column + 1) * cell):
                blue, green, red = blue + sums[0, x], green + sums[1, x], red + sums[2, x]
            blue, green, red = blue / cell**2, green / cell**2, red / cell**2
            entry = (int(red / _STEP) * _LEVELS + int(green / _STEP)) * _LEVELS + int(blue / _STEP)
            for name in range(NAMES):
                out[name, row, column] = table[entry, name]
            out[NAMES, row, column] = (0.114 * blue + 0.587 * green + 0.299 * red) / 255 - 0.5
