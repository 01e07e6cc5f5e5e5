"""A replay's settings as one word, in the form of a URL's query.

With no comma, semicolon, space or quote in it, it comes back from a spreadsheet as it went in.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import fields
from typing import Any
from urllib.parse import parse_qsl, urlencode

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.recordings.recording import SourceOptions
from rgbd_tracker_ros.replay.run import Settings
from rgbd_tracker_ros.targets import parse_selection

FORMAT = 1  # rises only when an older release would misread a result; new columns do not count
PREFIX = "format="

_OPTIONS: dict[str, Callable[[str], Any]] = {
    "color_topic": str,
    "depth_topic": str,
    "camera_info_topic": str,
    "assume_registered": lambda text: text.lower() == "true",
    "rate": float,
    "intrinsics": lambda text: Intrinsics.checked(map(float, text.split("/"))),
}


def write_settings(settings: Settings) -> str:
    options = {option.name: getattr(settings.options, option.name) for option in fields(SourceOptions)}
    items = [
        ("format", FORMAT),
        ("tracker", settings.tracker),
        *(("start", _joined(start) if isinstance(start, tuple) else str(start)) for start in settings.starts),
        *((f"{settings.tracker}.{name}", value) for name, value in sorted(settings.parameters.items())),
        *((name, _joined(value) if isinstance(value, tuple) else value) for name, value in options.items() if value),
        ("machine", settings.machine),
    ]
    return urlencode(items, safe="/")


def read_settings(text: str) -> Settings:
    items = parse_qsl(text)
    values = dict(items)
    if values.get("format") != str(FORMAT):
        raise ValueError(f"this release reads results of format {FORMAT}, not {values.get('format')}: upgrade it")
    starts = [parse_selection(value.split("/")) for key, value in items if key == "start"]
    if not starts or "tracker" not in values:
        raise ValueError("the settings lack the tracker or the start")
    return Settings(
        [start for start in starts if start is not None],
        values["tracker"],
        {key.partition(".")[2]: float(value) for key, value in items if "." in key},
        SourceOptions(**{name: read(values[name]) for name, read in _OPTIONS.items() if name in values}),
        values.get("machine", ""),
    )


def _joined(numbers: Iterable[float]) -> str:
    return "/".join(repr(float(number)).removesuffix(".0") for number in numbers)
