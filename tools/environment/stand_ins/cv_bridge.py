"""The part of ROS 2's cv_bridge that the node uses, for machines without ROS: no change of encoding."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ELEMENTS = {"8U": "u1", "8S": "i1", "16U": "u2", "16S": "i2", "32S": "i4", "32F": "f4", "64F": "f8"}
_CHANNELS = {"mono": 1, "bgr": 3, "rgb": 3, "bgra": 4, "rgba": 4}
_CHANNELS |= {f"bayer_{pattern}": 1 for pattern in ("rggb", "bggr", "gbrg", "grbg")}
_NAMED = {f"{name}{bits}": f"{bits}UC{channels}" for name, channels in _CHANNELS.items() for bits in (8, 16)}
_NAMED |= {"yuv422": "8UC2", "yuv422_yuy2": "8UC2"}


class CvBridgeError(TypeError):
    pass


class CvBridge:
    def imgmsg_to_cv2(self, img_msg: Any) -> NDArray[Any]:
        parts = re.fullmatch(rf"({'|'.join(_ELEMENTS)})C([1-4])", _NAMED.get(img_msg.encoding, img_msg.encoding))
        if parts is None:
            raise CvBridgeError(f"Unrecognized image encoding [{img_msg.encoding}]")
        element, channels = np.dtype("<>"[bool(img_msg.is_bigendian)] + _ELEMENTS[parts[1]]), int(parts[2])
        shape = img_msg.height, img_msg.width, channels
        strides = img_msg.step, channels * element.itemsize, element.itemsize
        image = np.ascontiguousarray(np.ndarray(shape, element, img_msg.data, 0, strides), element.newbyteorder("="))
        return image[:, :, 0] if channels == 1 else image
