"""Pixel loops, compiled by Numba from their annotations when their module is imported, and so never in a frame."""

from __future__ import annotations

import logging
from collections.abc import Callable
from functools import cache
from itertools import product
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def _users(element: Any, dimensions: int) -> Any:
    """An array as users hand it over: of any strides, and perhaps read-only."""
    return types.Array(element, dimensions, "A", readonly=True)


# Each annotation lists the Numba types that a kernel is compiled for.
ColorImage = Annotated[NDArray[np.uint8], _users(types.uint8, 3)]
DepthImage = Annotated[NDArray[Any], _users(types.uint16, 2), _users(types.float32, 2), _users(types.float64, 2)]
Row = Annotated[NDArray[np.float32], types.float32[::1]]
Grid = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Stack = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Flags = Annotated[NDArray[np.bool_], types.boolean[:, ::1]]
Labels = Annotated[NDArray[np.int32], types.int32[:, ::1]]
Spectrum = Annotated[NDArray[np.complex64], types.complex64[:, ::1]]
Spectra = Annotated[NDArray[np.complex64], types.complex64[:, :, ::1]]
Affine = Annotated[tuple[float, float, float, float, float, float], types.UniTuple(types.float64, 6)]

# In a kernel, a bare literal would make the arithmetic double precision, and half as fast. Numba's rules for mixing
# numbers are not those that mypy knows.
f32: Any = np.float32

_SCALARS = {bool: (types.boolean,), int: (types.int64,), float: (types.float64,)}
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}  # all that leaves NaN and infinity their meaning


@cache
def _say_once(message: str) -> None:
    logging.getLogger("rgbd_tracker").warning(message)


class _Announcer(event.Listener):
    def __init__(self, message: str) -> None:
        self._message = message

    def on_start(self, _: event.Event) -> None:
        _say_once(self._message)

    def on_end(self, _: event.Event) -> None:
        pass


def kernel(function: Function) -> Function:
    """Compile now, or load from the cache on disk. Arguments of any other type raise a TypeError."""
    compiled: Any = numba.njit(function, fastmath=_FAST_MATH, error_model="numpy")
    try:
        compiled.enable_caching()
        outlook = "later starts will reuse them"
    except RuntimeError:  # neither the install nor the user's cache folder can be written
        outlook = "to keep them for later starts, set NUMBA_CACHE_DIR to a writable folder"
    hints = get_type_hints(function, include_extras=True)
    choices = [_SCALARS.get(hint) or hint.__metadata__ for name, hint in hints.items() if name != "return"]
    with event.install_listener("numba:compile", _Announcer(f"Compiling the tracker's kernels; {outlook}.")):
        for signature in product(*choices):
            compiled.compile(signature)
    compiled.disable_compile()
    return cast(Function, compiled)
