"""The options that commands share. Declaring them imports nothing slow."""

from __future__ import annotations

import argparse
from collections import defaultdict
from dataclasses import fields, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rgbd_tracker_ros.core import Intrinsics
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

if TYPE_CHECKING:
    from rgbd_tracker_ros.recordings import SourceOptions
    from rgbd_tracker_ros.replay.run import Settings

_PARAMETER = "parameter."


class _Start(NamedTuple):
    """A target as it was typed, and the form that its option calls for."""

    form: str
    text: str


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help="a ROS 2, ROS 1 or RealSense bag; a folder of colour and depth pictures, such as a Princeton, VOT or TUM "
        "sequence; or the built-in demo or scene:NAME",
    )
    add_source_options(parser)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("frames")
    group.add_argument("--start", type=int, metavar="N", help="the first frame to read, counting from 0")
    group.add_argument("--end", type=int, metavar="N", help="the last frame to read")
    group.add_argument(
        "--fixed-frame",
        metavar="NAME",
        help="give positions in this frame of a bag's TF; or, under any name, in that of a folder's poses",
    )
    group = parser.add_argument_group("what the source does not say itself")
    for name in ("color", "depth", "camera-info", "depth-camera-info"):
        group.add_argument(f"--{name}-topic", metavar="TOPIC", help="in a bag that has several")
    for name, meaning in (
        ("assume-registered", "depth lines up with colour, whatever its frame id says"),
        ("x-forward", "a bag's images name a frame with x forward and z up, as Gazebo's do"),
    ):
        group.add_argument(f"--{name}", action="store_const", const=True, help=meaning)
    group.add_argument("--rate", type=float, metavar="HZ", help="of pictures that have no stamps (default: 30)")
    group.add_argument("--intrinsics", metavar="FX,FY,CX,CY", help="of the colour camera, for positions in metres")
    group.add_argument(
        "--depth-scale",
        type=float,
        metavar="METRES",
        help="in one unit of depth (default: the source's own; else 0.001 for integers and 1 for floats)",
    )


def source_options(args: argparse.Namespace, defaults: SourceOptions | None = None) -> SourceOptions:
    from rgbd_tracker_ros.recordings import SourceOptions

    given = {option.name: getattr(args, option.name, None) for option in fields(SourceOptions)}
    given["intrinsics"] = Intrinsics.checked(args.intrinsics.split(",")) if args.intrinsics else None
    return replace(defaults or SourceOptions(), **{name: value for name, value in given.items() if value is not None})


def add_tracking(parser: argparse.ArgumentParser, default: str) -> argparse._ArgumentGroup:
    """Gives the group of options that choose targets."""
    group = parser.add_argument_group(
        "targets", f"In the first frame; give several to follow several. Default: {default}."
    )
    for name, form, meaning in (
        ("box", "X,Y,W,H", "left, top, width, height"),
        ("point", "X,Y", "the object under a pixel"),
    ):
        group.add_argument(
            f"--{name}",
            dest="starts",
            action="append",
            type=partial(_Start, form),
            metavar=form,
            help=meaning,
        )
    for name, meaning in (("nearest", "the nearest object"), ("person", "the person in front of the camera")):
        group.add_argument(f"--{name}", dest="starts", action="append_const", const=_Start(name, name), help=meaning)
    group.add_argument("--tracker", type=str.lower, choices=TRACKERS, help=f"(default: {DEFAULT_TRACKER})")
    add_tracker_parameters(parser)
    return group


def replay_settings(args: argparse.Namespace, defaults: Settings) -> Settings:
    """The defaults, with whatever the options of `add_source` and `add_tracking` change."""
    from rgbd_tracker_ros.targets import parse_selection

    starts = []
    for form, text in args.starts or ():
        start = parse_selection(text)
        if start is None or (len(start) if isinstance(start, tuple) else 1) != len(form.split(",")):
            raise ValueError(f"expected {form}; got {text!r}")
        starts.append(start)
    tracker = args.tracker or defaults.tracker
    inherited = defaults.parameters if tracker == defaults.tracker else {}
    return replace(
        defaults,
        starts=starts or defaults.starts,
        tracker=tracker,
        parameters={**inherited, **tracker_parameters(args)},
        options=source_options(args, defaults.options),
    )


def add_tracker_parameters(parser: argparse.ArgumentParser) -> None:
    """An option for each field of the trackers' parameter classes."""
    meanings = defaultdict(list)
    for tracker, parameters in TRACKERS.items():
        for setting in fields(parameters):
            about = setting.metadata
            values = f"{about['low']:g} to {about['high']:g} {about['unit']}".strip()
            meanings[setting.name].append(f"{tracker}: {about['meaning']} ({values}; default {setting.default:g}).")
    group = parser.add_argument_group("tracker parameters")
    for name, texts in meanings.items():
        help_ = " ".join(texts).replace("%", "%%")
        group.add_argument(f"--{name.replace('_', '-')}", dest=_PARAMETER + name, type=float, metavar="N", help=help_)


def tracker_parameters(args: argparse.Namespace) -> dict[str, float]:
    """Those that were given."""
    given = {name: value for name, value in vars(args).items() if name.startswith(_PARAMETER) and value is not None}
    return {name.removeprefix(_PARAMETER): value for name, value in given.items()}
