"""The tracker's node, and RViz on its outputs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from rgbd_tracker_ros.ros.launching.request import CONFIG, INPUTS, Request, shared_memory_profile

_TEXTS = ("tracker", "target", "color_transport", "depth_transport", "frame_id")
_FLAGS = ("publish_tf", "use_sim_time")


def node(request: Request, package: str, executable: str, **options: Any) -> Node:
    """In the requested namespace, with room for images."""
    return Node(
        package=package,
        executable=executable,
        namespace=request["namespace"] or None,
        additional_env=shared_memory_profile(),
        output="screen",
        **options,
    )


def verbatim(parameters: Mapping[str, Any]) -> dict[str, ParameterValue]:
    """Launch would otherwise read text as YAML, and make a number of a folder named 2024."""
    return {name: ParameterValue(value, value_type=type(value)) for name, value in parameters.items()}


def tracker(request: Request, topics: Mapping[str, str], suggested: Mapping[str, Any] | None = None) -> Node:
    """A recording's `suggested` parameters take the place of the preset's, and both yield to the user's."""
    files = [Path(request["params_file"]).expanduser()] if request["params_file"] else []
    if files and not files[0].is_file():
        raise ValueError(f"params_file {files[0]} does not exist")
    defaults = request.camera.get("parameters", {}) if suggested is None else suggested
    given: dict[str, Any] = {name: request[name] for name in _TEXTS if request[name]}
    given |= {name: request.flag(name) for name in _FLAGS if request[name]}
    layers = [CONFIG / "tracker.yaml", verbatim(defaults), *files, verbatim(given)]
    return node(
        request,
        "rgbd_tracker",
        "tracker_node",
        parameters=[layer for layer in layers if layer],
        remappings=[(INPUTS[role], topic) for role, topic in topics.items() if topic],
    )


def viewer(request: Request) -> list[Node]:
    if not request.flag("rviz"):
        return []
    frame = ["-f", request["frame_id"]] if request["frame_id"] else []
    return [node(request, "rviz2", "rviz2", arguments=["-d", str(CONFIG / "tracker.rviz"), *frame])]
