"""The launch arguments, and the camera preset and the environment that they stand for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ament_index_python import get_package_share_path

CONFIG: Path = get_package_share_path("rgbd_tracker") / "config"
CAMERAS: dict[str, Any] = yaml.safe_load((CONFIG / "cameras.yaml").read_text())

# The node's name for each of a camera's topics.
INPUTS = {"color": "rgb/image", "depth": "depth/image", "camera_info": "rgb/camera_info"}

# Each has a default and a meaning. One that is left empty leaves the matter to params_file, the preset or the node.
ARGUMENTS = {
    "camera": ("openni2", f"The preset for topics and driver: {', '.join(CAMERAS)}"),
    "tracker": ("", "fusion, constrained or depth_context"),
    "target": ("", "x,y,w,h or x,y in pixels, or nearest; without one the node waits for a selection"),
    "namespace": ("", "Of the tracker, and of the camera's topics unless they are given as absolute names"),
    "params_file": ("", "A parameter file, read over config/tracker.yaml"),
    "color_topic": ("", "In place of the preset's"),
    "depth_topic": ("", "In place of the preset's; it must be registered to colour"),
    "camera_info_topic": ("", "In place of the preset's"),
    "color_transport": ("", "raw or compressed"),
    "depth_transport": ("", "raw, compressed or compressedDepth"),
    "frame_id": ("", "The camera's optical frame, if its images name another"),
    "assume_registered": ("", "true if depth lines up with colour, although its frame id differs"),
    "publish_tf": ("", "true to broadcast each target's frame"),
    "use_sim_time": ("", "true to follow /clock"),
    "bag": ("", "A recording to play: a bag, a data set's sequence, or demo"),
    "rate": ("1.0", "Of playback, as a multiple of real time"),
    "loop": ("false", "true to play the recording over and over"),
    "driver_launch": ("", "For live.launch.py: which of the driver's launch files to start"),
    "rviz": ("false", "true to open RViz on the tracker's outputs"),
}

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2 and 3
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


class Request(dict[str, str]):
    """Each argument's value."""

    def __init__(self, configurations: Mapping[str, str]) -> None:
        super().__init__({name: configurations[name] for name in ARGUMENTS})
        if self["camera"].lower() not in CAMERAS:
            raise ValueError(f"unknown camera {self['camera']!r}; choose from {', '.join(CAMERAS)}")
        self.camera: dict[str, Any] = CAMERAS[self["camera"].lower()]
        self.topics: dict[str, str] = {role: self[f"{role}_topic"] or self.camera[role] for role in INPUTS}

    def flag(self, name: str) -> bool:
        if self[name].lower() not in ("true", "false", "1", "0"):
            raise ValueError(f"{name} must be true or false; got {self[name]!r}")
        return self[name].lower() in ("true", "1")


def shared_memory_profile() -> dict[str, str]:
    """The variable that gives Fast DDS room for images; none if the user has set it up in their own way."""
    variables = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if any(map(os.environ.get, variables)) or any(Path(name).exists() for name in _PROFILE_FILES):
        return {}
    old, new = _PROFILE_VARIABLES
    has_fast_dds_2 = os.environ.get("ROS_DISTRO", "jazzy") in ("humble", "iron", "jazzy")
    return {old if has_fast_dds_2 else new: str(CONFIG / "fastdds.xml")}
