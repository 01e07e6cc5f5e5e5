"""The tracker's node, and RViz on its outputs."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from launch.logging import launch_config
from launch_ros.actions import Node

from rgbd_tracker_ros.ros.launching.request import CONFIG, INPUTS, Request, shared_memory_profile

_TEXTS = ("tracker", "target", "color_transport", "depth_transport", "frame_id")
_FLAGS = ("assume_registered", "publish_tf", "use_sim_time")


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


def yaml_file(content: Mapping[str, Any]) -> str:
    """Kept with the launch's logs. JSON is YAML in which text is always quoted, so a folder named 2024 stays text."""
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".yaml", dir=launch_config.log_dir, delete=False) as file:
        json.dump(content, file, ensure_ascii=False)
    return file.name


def parameter_file(parameters: Mapping[str, Any], nodes: str = "/**") -> list[str]:
    """None for no parameters, since ROS refuses an empty file."""
    return [yaml_file({nodes: {"ros__parameters": parameters}})] if parameters else []


def tracker(request: Request, topics: Mapping[str, str], suggested: Mapping[str, Any] | None = None) -> Node:
    """A recording's `suggested` parameters take the place of the preset's, and both yield to the user's."""
    files = [Path(request["params_file"]).expanduser()] if request["params_file"] else []
    if files and not files[0].is_file():
        raise ValueError(f"params_file {files[0]} does not exist")
    defaults = request.camera.get("parameters", {}) if suggested is None else suggested
    given: dict[str, Any] = {name: request[name] for name in _TEXTS if request[name]}
    given |= {name: request.flag(name) for name in _FLAGS if request[name]}
    # ROS merges the files by node pattern first. Under /**, the arguments would lose to a file that names the node.
    layers = [CONFIG / "tracker.yaml", *parameter_file(defaults), *files, *parameter_file(given, "/**/rgbd_tracker")]
    return node(
        request,
        "rgbd_tracker",
        "tracker_node",
        parameters=layers,
        remappings=[(INPUTS[role], topic) for role, topic in topics.items()],
    )


def viewer(request: Request) -> list[Node]:
    if not request.flag("rviz"):
        return []
    frame = ["-f", request["frame_id"]] if request["frame_id"] else []
    return [node(request, "rviz2", "rviz2", arguments=["-d", str(CONFIG / "tracker.rviz"), *frame])]
