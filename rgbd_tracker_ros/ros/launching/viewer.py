"""RViz on the tracker's outputs, and on the camera's picture in 3-D."""

from __future__ import annotations

import re
from collections.abc import Mapping

import yaml
from launch_ros.actions import Node

from rgbd_tracker_ros.ros.launching.arguments import CONFIG, INPUTS, Arguments
from rgbd_tracker_ros.ros.launching.tracker import node, yaml_file


def viewer(
    arguments: Arguments, topics: Mapping[str, str], camera_frame: str, is_optical: bool, fixed_is_optical: bool = False
) -> list[Node]:
    """RViz shows a message only if TF joins its frame to RViz's fixed frame, or the two are the same.

    `topics` are the camera's, by role. The flags say whether its frame and the fixed frame have y down and z forward.
    """
    if not arguments.flag("rviz"):
        return []
    path, frame = CONFIG / "tracker.rviz", arguments["fixed_frame"] or arguments["frame_id"] or camera_frame
    text = path.read_text()
    outputs = re.findall(r"Value: rgbd_tracker/(\w+)", text)
    remappings = [(f"rgbd_tracker/{output}", f"{arguments['name']}/{output}") for output in outputs]
    remappings += [(INPUTS[role], topics[role]) for role in ("color", "depth")]
    # RViz asks image_transport for the camera_info beside its depth topic, and the answer has a leading slash.
    if info := topics.get("depth_camera_info") or topics.get("camera_info"):
        remappings += [(name, info) for name in (INPUTS["depth_camera_info"], f"/{INPUTS['depth_camera_info']}")]
    lies_on_its_back = fixed_is_optical if arguments["fixed_frame"] else is_optical or arguments["frame_id"]
    config = _for_optical_frame(text) if lies_on_its_back else str(path)
    return [node(arguments, "rviz2", "rviz2", arguments=["-d", config, "-f", frame], remappings=remappings)]


def _for_optical_frame(text: str) -> str:
    """A copy of the configuration whose view and grid have y down."""
    config = yaml.safe_load(text)
    manager = config["Visualization Manager"]
    manager["Views"]["Current"] |= manager["Views"]["Saved"][0] | {"Name": "Current View"}
    next(display for display in manager["Displays"] if display["Name"] == "Grid")["Plane"] = "XZ"
    return yaml_file(config)
