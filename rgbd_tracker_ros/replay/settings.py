"""A replay's settings as one word, in the form of a URL's query.

With no comma, semicolon, space or quote in it, it comes back from a spreadsheet as it went in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import parse_qsl, urlencode

from rgbd_tracker_ros.core import Box, Intrinsics
from rgbd_tracker_ros.recordings import SourceOptions
from rgbd_tracker_ros.replay.run import Settings
from rgbd_tracker_ros.targets import Point, parse_selection

FORMAT = 2  # rises only when an older release would misread a result; new columns do not count
PREFIX = "format="


def _flag(text: str) -> bool:
    return text.lower() == "true"


# The source options that are stored: how each is read, and the first format that has it.
_OPTIONS: dict[str, tuple[Callable[[str], Any], int]] = {
    "color_topic": (str, 1),
    "depth_topic": (str, 1),
    "camera_info_topic": (str, 1),
    "assume_registered": (_flag, 1),
    "rate": (float, 1),
    "intrinsics": (lambda text: Intrinsics.checked(map(float, text.split("/"))), 1),
    "depth_camera_info_topic": (str, 2),
    "x_forward": (_flag, 2),
    "depth_scale": (float, 2),
    "fixed_frame": (str, 2),
    "start": (int, 2),
    "end": (int, 2),
}
_KEYS = {"start": "first_frame", "end": "last_frame"}  # `start` is a target's key


def write_settings(settings: Settings) -> str:
    """In the oldest format that can hold them."""
    options = {
        name: value for name in _OPTIONS if (value := getattr(settings.options, name)) or (name, value) == ("end", 0)
    }
    items = [
        ("format", max((_OPTIONS[name][1] for name in options), default=1)),
        ("tracker", settings.tracker),
        *(("start", _joined(one) if isinstance(one, Box | Point) else str(one)) for one in settings.starts),
        *((f"{settings.tracker}.{name}", value) for name, value in sorted(settings.parameters.items())),
        *((_KEYS.get(name, name), _joined(one) if isinstance(one, tuple) else one) for name, one in options.items()),
        ("machine", settings.machine),
    ]
    return urlencode(items, safe="/")


def read_settings(text: str) -> Settings:
    items = parse_qsl(text)
    values = dict(items)
    if values.get("format") not in [str(number) for number in range(1, FORMAT + 1)]:
        raise ValueError(f"this release reads results up to format {FORMAT}, not {values.get('format')}: upgrade it")
    starts = [parse_selection(value.split("/")) for key, value in items if key == "start"]
    if not starts or "tracker" not in values:
        raise ValueError("the settings lack the tracker or the start")
    options = {
        name: read(values[key]) for name, (read, _) in _OPTIONS.items() if (key := _KEYS.get(name, name)) in values
    }
    return Settings(
        [start for start in starts if start is not None],
        values["tracker"],
        {key.partition(".")[2]: float(value) for key, value in items if "." in key},
        SourceOptions(**options),
        values.get("machine", ""),
    )


def _joined(numbers: Iterable[float]) -> str:
    return "/".join(repr(float(number)).removesuffix(".0") for number in numbers)
