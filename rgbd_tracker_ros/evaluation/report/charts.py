"""Line plots and timelines, as inline SVG."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.evaluation.report.markup import legend, tag

_LEFT, _TOP, _WIDTH, _HEIGHT = 46, 10, 300, 220  # of a plot's axes


class Line(NamedTuple):
    """One curve of a plot: its legend, a CSS colour, and (n,) values along each axis."""

    name: str
    color: str
    x: NDArray[Any]
    y: NDArray[Any]


def plot(title: str, x_label: str, y_label: str, lines: Sequence[Line], span: tuple[float, float] | None) -> Element:
    """y runs from 0 to 1, and x over `span`. Without one, x is a few measured points, and each is scored."""
    low, high = span or (min(line.x.min() for line in lines), max(line.x.max() for line in lines))
    step = _round_step((high - low or abs(high) or 1) / 5)
    first = math.floor(low / step + 1e-9)
    ticks = step * np.arange(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)
    right, bottom = _LEFT + _WIDTH, _TOP + _HEIGHT

    def across(x: float) -> float:
        return round(_LEFT + _WIDTH * float((x - ticks[0]) / (ticks[-1] - ticks[0])), 1)

    def down(y: float) -> float:
        return round(bottom - _HEIGHT * float(y), 1)

    parts = [
        tag("text", x_label, x=_LEFT + _WIDTH / 2, y=bottom + 36),
        tag("text", y_label, transform=f"translate(11 {_TOP + _HEIGHT / 2}) rotate(-90)"),
    ]
    for x in ticks:
        parts += [tag("path", d=f"M{across(x)} {_TOP}V{bottom}"), tag("text", f"{x:g}", x=across(x), y=bottom + 16)]
    for y in np.linspace(0, 1, 6):
        parts += [tag("path", d=f"M{_LEFT} {down(y)}H{right}"), tag("text", f"{y:.1f}", x=_LEFT - 15, y=down(y) + 4)]
    for line in lines:
        points = [(across(x), down(y)) for x, y in zip(line.x, line.y, strict=True) if math.isfinite(x + y)]
        parts.append(tag("polyline", points=" ".join(f"{x},{y}" for x, y in points), stroke=line.color))
        if span is None:
            parts += [tag("circle", cx=x, cy=y, r=3.5, fill=line.color) for x, y in points]
    drawing = tag("svg", *parts, viewBox=f"0 0 {right + 16} {bottom + 42}", role="img", aria_label=title)
    return tag("figure", tag("h3", title), drawing, legend(line[:2] for line in lines), class_="plot")


def strip(colors: Iterable[str | None], kind: str) -> Element:
    """A bar with one colour, or none, for each frame."""
    stretches, frame = defaultdict(list), 0
    for color, frames in groupby(colors):
        length = len(list(frames))
        stretches[color].append(f"M{frame} 0h{length}v1h-{length}z")
        frame += length
    paths = (tag("path", d="".join(parts), fill=color) for color, parts in stretches.items() if color)
    return tag("svg", *paths, viewBox=f"0 0 {frame} 1", preserveAspectRatio="none", class_=kind)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= 0.999 * least)
