"""Wilson's run-length, variable-length coding of depth, as `compressedDepth` carries it."""

import struct
from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.pictures import check_size
from rgbd_tracker_ros.vision.kernel import kernel

_Bytes = Annotated[NDArray[np.uint8], types.Array(types.uint8, 1, "C", readonly=True)]
_Pixels = Annotated[NDArray[np.uint16], types.uint16[::1]]


def decode_rvl(data: NDArray[np.uint8]) -> NDArray[np.uint16]:
    if len(data) < 8:
        raise ValueError("the RVL image is cut short")
    columns, rows = struct.unpack_from("<II", data.data)
    check_size(columns, rows)
    pixels = np.zeros(rows * columns, np.uint16)
    if not _fill(data[8:], pixels):
        raise ValueError("the RVL image is damaged or cut short")
    return pixels.reshape(rows, columns)


@kernel
def _fill(code: _Bytes, pixels: _Pixels) -> bool:
    """The numbers come in runs: a count of zeros, a count of readings, and a zigzag difference for each reading."""
    filled = readings = previous = number = shift = 0
    zeros_next = True
    for index in range(len(code) // 4 * 8):
        # Words are little-endian, and their nibbles are read from the most significant down.
        nibble = code[np.uint64((index >> 1) ^ 3)] >> (4 - 4 * (index & 1))
        number |= (nibble & 7) << shift
        if nibble & 8:
            shift += 3
            if shift > 30:
                return False
            continue
        if readings:
            previous += (number >> 1) ^ -(number & 1)
            pixels[np.uint64(filled)] = previous
            filled += 1
            readings -= 1
        elif number > len(pixels) - filled:
            return False
        elif zeros_next:
            filled += number
            zeros_next = False
        else:
            readings = number
            zeros_next = True
        if filled == len(pixels):
            return True
        number = shift = 0
    return False
