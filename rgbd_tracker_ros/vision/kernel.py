"""Pixel loops, compiled by Numba from their annotations when their module is imported, and so never in a frame."""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from types import CodeType, FunctionType, ModuleType
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba
import numpy as np
from numba import types
from numba.core import event
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def _any_strides(element: Any, dimensions: int) -> Any:
    """An array as users hand it over: of any strides, and perhaps read-only."""
    return types.Array(element, dimensions, "A", readonly=True)


# Each annotation lists the Numba types that a kernel is compiled for.
ColorImage = Annotated[NDArray[np.uint8], _any_strides(types.uint8, 3)]
DepthImage = Annotated[
    NDArray[Any], _any_strides(types.uint16, 2), _any_strides(types.float32, 2), _any_strides(types.float64, 2)
]
Row = Annotated[NDArray[np.float32], types.float32[::1]]
Grid = Annotated[NDArray[np.float32], types.float32[:, ::1]]
Stack = Annotated[NDArray[np.float32], types.float32[:, :, ::1]]
Flags = Annotated[NDArray[np.bool_], types.boolean[:, ::1]]
Bytes = Annotated[NDArray[np.uint8], types.uint8[:, ::1]]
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


def _dependencies(value: Any, seen: set[int], names: tuple[str, ...] = ()) -> Iterator[bytes]:
    """The code and the constants that compiling this value freezes, wherever they are defined."""
    value = getattr(value, "py_func", value)
    if isinstance(value, CodeType):
        yield value.co_code + repr(value.co_names).encode()
        parts = value.co_consts
    elif isinstance(value, FunctionType | ModuleType):
        module = value.__name__ if isinstance(value, ModuleType) else value.__module__
        if id(value) in seen or module.partition(".")[0] in ("numpy", "numba", "math"):
            return
        if isinstance(value, FunctionType):
            names, scope, parts = _names(value.__code__), value.__globals__, (value.__code__, value.__defaults__)
        else:
            scope, parts = vars(value), ()
        parts, seen = (*parts, *(scope[name] for name in names if name in scope)), seen | {id(value)}
    elif isinstance(value, tuple):
        parts = value
    else:
        yield value.tobytes() if isinstance(value, np.ndarray) else repr(value).encode()
        return
    for part in parts:
        yield from _dependencies(part, seen, names)


def _names(code: CodeType) -> tuple[str, ...]:
    return sum((_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)), code.co_names)


def kernel(function: Function) -> Function:
    """Compile now, or load from the cache on disk. Arguments of any other type raise a TypeError."""
    # Numba's cache watches only the kernel's own file, but it names its files after the function.
    digest = hashlib.sha256(b"\0".join([*_dependencies(function, set()), *map(str.encode, sorted(_FAST_MATH))]))
    function.__qualname__ += f"_{digest.hexdigest()[:12]}"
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
