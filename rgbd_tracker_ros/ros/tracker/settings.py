"""The tracker node's ROS parameters: declared from dataclasses, validated first and applied second."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from rgbd_tracker_ros.core import Parameters, parameter
from rgbd_tracker_ros.targets import Selection, parse_selection
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

# Each name's default, then its other choices if it has any, and its meaning.
_OPTIONS: dict[str, tuple[tuple[Any, ...], str]] = {
    "tracker": ((DEFAULT_TRACKER, *sorted(set(TRACKERS) - {DEFAULT_TRACKER})), "The algorithm"),
    "color_transport": (("raw", "compressed"), "How colour arrives"),
    "depth_transport": (("raw", "compressed", "compressedDepth"), "How depth arrives"),
    "reliability": (("auto", "reliable", "best_effort"), "Of the camera's subscriptions; auto follows the publisher"),
    "assume_registered": ((False, True), "Accept depth whose frame id differs from colour's"),
    "publish_tf": ((False, True), "Broadcast a frame for each target"),
}
_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_TEXTS = {
    "target": "The primary target: x,y,w,h or x,y or nearest; empty waits for a selection",
    "frame_id": "The camera's optical frame, in place of the colour image's frame id",
}


@dataclass(frozen=True)
class _Numbers(Parameters):
    history: float = parameter(2.0, 0.0, 60.0, "How old a selected box's stamp may be", "s")


# By the prefix of their names.
_NUMBERS: dict[str, type[Parameters]] = {"": _Numbers, **{f"{name}.": kind for name, kind in TRACKERS.items()}}


@dataclass(frozen=True)
class Settings:
    tracker: str
    color_transport: str
    depth_transport: str
    reliability: str
    assume_registered: bool
    publish_tf: bool
    target: Selection | None
    frame_id: str
    history: float
    tuning: dict[str, float]  # the chosen tracker's own parameters

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> Settings:
        """From the value of every parameter, or a ValueError that names the wrong one."""
        for name, (choices, _) in _OPTIONS.items():
            if type(values[name]) is not type(choices[0]) or values[name] not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}; got {values[name]!r:.100}")
        if not isinstance(values["frame_id"], str):
            raise ValueError(f"frame_id must be text; got {values['frame_id']!r:.100}")
        numbers = {
            prefix: vars(kind(**{field.name: values[prefix + field.name] for field in fields(kind)}))
            for prefix, kind in _NUMBERS.items()
        }
        return cls(
            **{name: values[name] for name in (*_OPTIONS, "frame_id")},
            **numbers[""],
            target=parse_selection(values["target"]),
            tuning=numbers[values["tracker"] + "."],
        )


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
