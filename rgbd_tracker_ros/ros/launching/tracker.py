"""The tracker's node."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from launch.logging import launch_config
from launch_ros.actions import Node

from rgbd_tracker_ros.ros.launching.arguments import CONFIG, INPUTS, Arguments, shared_memory_profile

RESPAWN_DELAY = 1.0  # seconds
_TEXTS = ("tracker", "target", "track_classes", "color_transport", "depth_transport", "frame_id", "fixed_frame")
_FLAGS = ("assume_registered", "x_forward", "publish_tf", "use_sim_time", "autostart")
_NUMBERS = ("depth_scale",)


def node(arguments: Arguments, package: str, executable: str, /, **options: Any) -> Node:
    """In the requested namespace, with the shared-memory profile."""
    return Node(
        package=package,
        executable=executable,
        namespace=arguments["namespace"] or None,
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


def tracker(arguments: Arguments, topics: Mapping[str, str], defaults: Mapping[str, Any]) -> Node:
    """`defaults` are a preset's or a recording's parameters, which the user's override."""
    files = [Path(arguments["params_file"]).expanduser()] if arguments["params_file"] else []
    if files and not files[0].is_file():
        raise ValueError(f"params_file {files[0]} does not exist")
    given: dict[str, Any] = {name: arguments[name] for name in _TEXTS if arguments[name]}
    given |= {name: arguments.flag(name) for name in _FLAGS if arguments[name]}
    given |= {name: arguments.number(name) for name in _NUMBERS if arguments[name]}
    # ROS merges the files by node pattern first. Under /**, the arguments would lose to a file that names the node.
    overrides = parameter_file(given, f"/**/{arguments['name']}")
    remappings = [(INPUTS[role], topic) for role, topic in topics.items()]
    if arguments["candidates_topic"]:
        remappings.append(("~/candidates", arguments["candidates_topic"]))
    return node(
        arguments,
        "rgbd_tracker",
        "tracker_node",
        name=arguments["name"],
        parameters=[CONFIG / "tracker.yaml", *parameter_file(defaults), *files, *overrides],
        remappings=remappings,
        ros_arguments=["--log-level", arguments["log_level"]] if arguments["log_level"] else [],
        respawn=arguments.flag("respawn"),
        respawn_delay=RESPAWN_DELAY,
    )
