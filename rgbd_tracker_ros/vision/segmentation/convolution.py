"""A convolution layer that keeps the processor's vector units busy. Arrays are (rows, columns, channels).

Numba will not hold a tile of sums in registers by itself, so this gives it a vector type with three operations.
"""

from __future__ import annotations

from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from rgbd_tracker_ros.vision.kernel import Row, Stack, f32, kernel

LANES = 16 if llvmlite.binding.get_host_cpu_features().get("avx512f") else 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    """LANES single-precision numbers in one register."""


_LANES = Lanes("lanes")
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the element that the first two arguments, an array and a flat index, name."""
    return builder.gep(context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]])


@intrinsic
def _load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(builder.bitcast(_address(context, builder, *call), _VECTOR.as_pointer()), align=4)

    return _LANES(array, index), generate


@intrinsic
def _add_product(_: Any, array: Any, index: Any, weights: Any, total: Any) -> Any:
    """total + weights * array.flat[index]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        value = builder.load(_address(context, builder, signature, arguments))
        first = builder.insert_element(_VECTOR(None), value, ir.IntType(32)(0))
        spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
        return builder.fadd(arguments[3], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return _LANES(array, index, weights, total), generate


@intrinsic
def _store(_: Any, array: Any, index: Any, values: Any, floor: Any) -> Any:
    """Write the greater of `values` and `floor`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values, floor = arguments[2:]
        place = builder.bitcast(_address(context, builder, signature, arguments), _VECTOR.as_pointer())
        builder.store(builder.select(builder.fcmp_ordered(">", values, floor), values, floor), place, align=4)

    return types.void(array, index, values, floor), generate


load: Any = _load
add_product: Any = _add_product
store: Any = _store


@kernel
def convolve(source: Stack, weights: Stack, bias: Row, stride: int, floor: float, out: Stack) -> None:
    """Fill the inside of `out` with the sums, or `floor` where that is more. Both images have a border of one cell.

    `weights` is (kernel rows, kernel columns x input channels, output channels). The output's channels are a multiple
    of 16, and its inside has a multiple of 2 rows and of 4 columns.
    """
    taps, run, channels = weights.shape
    line, step = source.shape[1] * source.shape[2], stride * source.shape[2]
    out_line, down, least = out.shape[1] * channels, stride * line, load(np.full(LANES, floor, f32), 0)
    corner = 0 if taps > 1 else line + source.shape[2]
    for row in range(0, out.shape[0] - 2, 2):
        for column in range(0, out.shape[1] - 2, 4):
            for channel in range(0, channels, LANES):
                a = b = c = d = e = f = g = h = load(bias, channel)
                for tap in range(taps):
                    start = corner + row * down + tap * line + column * step
                    for index in range(run):
                        w, upper = load(weights, (tap * run + index) * channels + channel), start + index
                        a, b = add_product(source, upper, w, a), add_product(source, upper + step, w, b)
                        c, d = add_product(source, upper + 2 * step, w, c), add_product(source, upper + 3 * step, w, d)
                        lower = upper + down
                        e, f = add_product(source, lower, w, e), add_product(source, lower + step, w, f)
                        g, h = add_product(source, lower + 2 * step, w, g), add_product(source, lower + 3 * step, w, h)
                place = (row + 1) * out_line + (column + 1) * channels + channel
                for offset, upper_sums, lower_sums in ((0, a, e), (1, b, f), (2, c, g), (3, d, h)):
                    store(out, place + offset * channels, upper_sums, least)
                    store(out, place + offset * channels + out_line, lower_sums, least)


@kernel
def add_upsampled(coarse: Stack, fine: Stack) -> None:
    """Add each cell of `coarse` to the four of `fine` that it covers. Both have a border of one cell."""
    for row in range(fine.shape[0] - 2):
        for column in range(fine.shape[1] - 2):
            source, target = coarse[row // 2 + 1, column // 2 + 1], fine[row + 1, column + 1]
            for channel in range(len(target)):
                target[channel] += source[channel]
