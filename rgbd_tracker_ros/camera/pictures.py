"""JPEG, PNG and other picture files, whose size is checked before they are decoded."""

from __future__ import annotations

import struct
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from rgbd_tracker_ros.core import MAX_SIDE

MAX_PIXELS = 2**25  # 8K video; the largest RGB-D camera has 13 million
JPEG_START = b"\xff\xd8"
_FORMATS = ("JPEG", "PNG", "TIFF", "PPM", "BMP")


def check_size(columns: int, rows: int) -> None:
    if not (0 < columns <= MAX_SIDE and 0 < rows <= MAX_SIDE and columns * rows <= MAX_PIXELS):
        raise ValueError(
            f"the image size is {columns}x{rows}; the limits are 1 to {MAX_SIDE} pixels a side and {MAX_PIXELS} in all"
        )


def decode_picture(data: NDArray[np.uint8]) -> NDArray[Any]:
    """The pixels as stored: grey, BGR or BGRA, of any bit depth."""
    stream = BytesIO(file := data.tobytes())
    try:
        size = Image.open(stream, formats=_FORMATS).size  # reads the header alone
    except Image.DecompressionBombError:
        raise ValueError(f"the image size is over the limit of {MAX_PIXELS} pixels") from None
    except MemoryError:
        raise
    except Exception:  # a damaged header can raise nearly anything
        raise ValueError(f"the image is damaged, or is none of {', '.join(_FORMATS)}") from None
    check_size(*size)
    try:
        image = cv2.imdecode(data, cv2.IMREAD_UNCHANGED) if _is_whole(file, stream.tell()) else None
    except cv2.error as error:
        _raise_if_out_of_memory(error, *size)
        image = None
    if image is None:
        raise ValueError("the image is damaged or cut short")
    return image


def _raise_if_out_of_memory(error: cv2.error, columns: int, rows: int) -> None:
    if "Insufficient memory" in str(error):
        raise MemoryError(f"there is not enough memory for a {columns}x{rows} image") from None


def _is_whole(file: bytes, header_size: int) -> bool:
    """OpenCV 4.5 pads a JPEG that ends early, and 4.14 fills as much memory as a PNG's chunk claims, up to 4 GB."""
    if file.startswith(b"\x89PNG"):
        place, kind = 8, b""
        while kind != b"IEND" and place + 8 <= len(file):
            length, kind = struct.unpack_from(">I4s", file, place)
            place += 12 + length
        return kind == b"IEND" and place <= len(file)
    return not file.startswith(JPEG_START) or file.rfind(b"\xff\xd9", header_size) > 0


def as_color(image: NDArray[Any], conversion: int | None = None) -> NDArray[np.uint8]:
    """8-bit BGR or grey, after an OpenCV colour conversion if one is given."""
    if image.dtype == np.uint16:
        image = (image >> 8).astype(np.uint8)
    if image.dtype != np.uint8:
        raise ValueError(f"the colour image holds {image.dtype}; are colour and depth swapped?")
    if image.shape[2:] == (2,) and image.shape[1] % 2:  # OpenCV 4.5 would read past the end
        raise ValueError(f"a width of {image.shape[1]} does not fit a YUV encoding, whose pixels come in pairs")
    if conversion is None and image.shape[2:] == (4,):
        conversion = cv2.COLOR_BGRA2BGR
    try:
        return image if conversion is None else cv2.cvtColor(image, conversion).astype(np.uint8, copy=False)
    except cv2.error as error:
        _raise_if_out_of_memory(error, image.shape[1], image.shape[0])
        raise ValueError(f"a colour image of shape {image.shape} does not fit its encoding") from None


def as_depth(image: NDArray[Any]) -> NDArray[Any]:
    if image.ndim != 2 or image.dtype not in (np.uint16, np.float32, np.float64):
        raise ValueError(
            f"depth must be one channel of 16-bit millimetres or float metres, not {image.dtype} of shape "
            f"{image.shape}: that is a picture of depth, or colour and depth are swapped"
        )
    return image
