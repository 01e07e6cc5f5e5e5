"""The tracker node's ROS parameters: declared from dataclasses, validated first and applied second."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from rgbd_tracker_ros.camera.frames import Rig
from rgbd_tracker_ros.camera.transforms import frame_name
from rgbd_tracker_ros.core import Parameters, parameter
from rgbd_tracker_ros.targets import SearchLimits, Selection, parse_selection
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

# Each name's default, then its other choices if it has any, and its meaning.
_OPTIONS: dict[str, tuple[tuple[Any, ...], str]] = {
    "tracker": ((DEFAULT_TRACKER, *sorted(set(TRACKERS) - {DEFAULT_TRACKER})), "The algorithm"),
    "color_transport": (("raw", "compressed", "zstd", "ffmpeg", "foxglove"), "How colour arrives"),
    "depth_transport": (("raw", "compressed", "compressedDepth", "zstd"), "How depth arrives"),
    "reliability": (("auto", "reliable", "best_effort"), "Of the camera's subscriptions; auto follows the publisher"),
    "assume_registered": ((False, True), "Take depth as lined up with colour, whatever its frame id"),
    "x_forward": ((False, True), "The images' frame has x forward and z up, unless it is named optical"),
    "publish_tf": ((False, True), "Broadcast a frame for each target"),
    "autostart": ((True, False), "Configure and activate at start-up; false leaves that to a lifecycle manager"),
}
_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_TEXTS = {
    "target": "The primary target: x,y,w,h or x,y, nearest, person or class:NAME; empty waits for a selection",
    "track_classes": "Classes, as a list or with commas, whose every candidate becomes a target",
    "frame_id": "The camera's optical frame, in place of the colour image's frame id",
    "fixed_frame": "The frame of the 3-D outputs, such as odom, by TF at each image's stamp; empty keeps the camera's",
}
_FRAMES = ("frame_id", "fixed_frame")
_NEVER_OPTICAL = ("earth", "world", "map", "odom", "odom_combined", "base_link", "base_footprint")  # mostly REP 105's


@dataclass(frozen=True)
class _Numbers(Parameters):
    history: float = parameter(2.0, 0.0, 60.0, "How old a selected box's stamp may be", "s")
    depth_scale: float = parameter(0.0, 0.0, 10.0, "Of one unit of depth; 0 goes by the encoding", "m")


# By the prefix of their names.
_NUMBERS: dict[str, type[Parameters]] = {
    "": _Numbers,
    "search.": SearchLimits,
    **{f"{name}.": kind for name, kind in TRACKERS.items()},
}


@dataclass(frozen=True)
class Settings:
    """The node's parameters, once they are known to be valid."""

    tracker: str
    color_transport: str
    depth_transport: str
    reliability: str
    assume_registered: bool
    x_forward: bool
    publish_tf: bool
    autostart: bool
    target: Selection | None
    track_classes: tuple[str, ...]
    search: SearchLimits
    frame_id: str
    fixed_frame: str
    history: float
    depth_scale: float
    tuning: dict[str, float]  # the chosen tracker's own parameters

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Settings:
        """From the value of every parameter, or a ValueError that names the wrong one."""
        for name, (choices, _) in _OPTIONS.items():
            if type(values[name]) is not type(choices[0]) or values[name] not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}; got {values[name]!r:.100}")
        for name in _FRAMES:
            if not isinstance(values[name], str):
                raise ValueError(f"{name} must be text; got {values[name]!r:.100}")
        frames: dict[str, Any] = {name: frame_name(values[name]) for name in _FRAMES}
        if frames["frame_id"].rpartition("/")[2].lower() in _NEVER_OPTICAL:
            raise ValueError(
                f"frame_id only renames the camera's optical frame, and {frames['frame_id']!r} is not one; "
                f"for positions in that frame, set fixed_frame:={frames['frame_id']}"
            )
        numbers = {
            prefix: vars(kind(**{field.name: values[prefix + field.name] for field in fields(kind)}))
            for prefix, kind in _NUMBERS.items()
        }
        Rig(depth_scale=numbers[""]["depth_scale"])  # which has the lower limit
        return cls(
            **{name: values[name] for name in _OPTIONS},
            **frames,
            **numbers[""],
            target=parse_selection(values["target"]),
            track_classes=_names(values["track_classes"]),
            search=SearchLimits(**numbers["search."]),
            tuning=numbers[values["tracker"] + "."],
        )


def _names(value: Any) -> tuple[str, ...]:
    names = value.strip("[] ").split(",") if isinstance(value, str) else value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise ValueError(f"track_classes must be a list of names, or text with commas; got {value!r:.100}")
    return tuple(filter(None, (name.strip("'\" ") for name in names)))


def declarations() -> dict[str, tuple[Any, str, str]]:
    """Each parameter's default, meaning and limits."""
    table = {name: (choices[0], meaning, ", ".join(map(str, choices))) for name, (choices, meaning) in _OPTIONS.items()}
    table |= {name: ("", meaning, "") for name, meaning in _TEXTS.items()}
    for prefix, kind in _NUMBERS.items():
        for field in fields(kind):
            limits = "{low} to {high} {unit}".format(**field.metadata).strip()
            table[prefix + field.name] = field.default, field.metadata["meaning"], limits
    return table


def declare_settings(node: Node, apply: Callable[[Settings, set[str]], None]) -> Settings:
    """Give the first settings. `apply` gets each later valid change, with the names that were set.

    The node must have declared its overrides automatically: nothing else reveals a misspelt name.
    """
    given = {name: value.value for name, value in node.get_parameters_by_prefix("").items()}
    values = {}
    for name, (default, meaning, limits) in declarations().items():
        if name in given:
            node.undeclare_parameter(name)
        # A static type would refuse 1 for 1.0, and a list for text.
        descriptor = ParameterDescriptor(description=meaning, additional_constraints=limits, dynamic_typing=True)
        values[name] = node.declare_parameter(name, default, descriptor).value
    if unknown := [name for name in given if name not in values and not name.startswith(_ROS_PARAMETERS)]:
        node.get_logger().warning(f"Ignoring unknown parameters: {', '.join(unknown)}; see `ros2 param list`")

    def change(parameters: list[Parameter]) -> SetParametersResult:
        changes = {one.name: one.value for one in parameters if one.name in values}
        try:
            if None in changes.values():
                raise ValueError("this node's parameters cannot be unset")
            apply(Settings.checked(values | changes), set(changes))
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        values.update(changes)
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return Settings.checked(values)
