"""The launch arguments, and the camera preset and the environment that they stand for."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import yaml
from ament_index_python import get_package_share_path

CONFIG: Path = get_package_share_path("rgbd_tracker") / "config"
CAMERAS: dict[str, Any] = yaml.safe_load((CONFIG / "cameras.yaml").read_text())

# The node's name for each of a camera's topics.
INPUTS = {
    "color": "rgb/image",
    "depth": "depth/image",
    "camera_info": "rgb/camera_info",
    "depth_camera_info": "depth/camera_info",
}

# Each has a default and a meaning. One that is left empty leaves the matter to params_file, the preset or the node.
ARGUMENTS = {
    "camera": ("openni2", f"The preset for topics and driver: {', '.join(CAMERAS)}"),
    "tracker": ("", "fusion, constrained or depth_context"),
    "target": ("", "x,y,w,h or x,y in pixels, nearest, person or class:NAME; without one it waits for a selection"),
    "track_classes": ("", "Classes, with commas, whose every candidate becomes a target"),
    "candidates_topic": ("", "A detector's Detection2DArray, in place of ~/candidates"),
    "namespace": ("", "Of the tracker, and of the camera's topics unless they are given as absolute names"),
    "name": ("", "Of the tracker's node, in place of rgbd_tracker"),
    "params_file": ("", "A parameter file, read over config/tracker.yaml"),
    "color_topic": ("", "In place of the preset's"),
    "depth_topic": ("", "In place of the preset's: an image or an organised point cloud"),
    "camera_info_topic": ("", "In place of the preset's"),
    "depth_camera_info_topic": ("", "In place of the camera_info beside the depth topic"),
    "color_transport": ("", "raw, compressed, zstd, ffmpeg or foxglove"),
    "depth_transport": ("", "raw, compressed, compressedDepth or zstd"),
    "depth_scale": ("", "Metres for each unit of depth, if that is not millimetres or float metres"),
    "fixed_frame": ("", "The frame of the 3-D outputs, such as odom"),
    "x_forward": ("", "true if the images name a frame with x forward and z up"),
    "frame_id": ("", "The camera's optical frame, if its images name another"),
    "assume_registered": ("", "true if depth lines up with colour, although its frame id differs"),
    "publish_tf": ("", "true to broadcast each target's frame"),
    "use_sim_time": ("", "true to follow /clock"),
    "autostart": ("", "false leaves the tracker's lifecycle to a manager"),
    "respawn": ("false", "true to start the tracker again if it dies"),
    "log_level": ("", "The tracker's: debug, info, warn, error or fatal"),
    "bag": ("", "A recording to play: a bag, a data set's sequence, or demo"),
    "rate": ("1.0", "Of playback, as a multiple of real time"),
    "loop": ("false", "true to play the recording over and over"),
    "driver_launch": ("", "For live.launch.py: which of the driver's launch files to start"),
    "rviz": ("false", "true to open RViz on the tracker's outputs"),
}

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")  # of Fast DDS 2 and 3
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


class Arguments(dict[str, str]):
    """Each argument's value, as text. `namespace` is left empty if a parent launch file has pushed it already."""

    def __init__(self, configurations: Mapping[str, str]) -> None:
        super().__init__({name: configurations[name] for name in ARGUMENTS})
        if self["camera"].lower() not in CAMERAS:
            raise ValueError(f"unknown camera {self['camera']!r}; choose from {', '.join(CAMERAS)}")
        self.camera: dict[str, Any] = CAMERAS[self["camera"].lower()]
        self.topics = {role: topic for role in INPUTS if (topic := self[f"{role}_topic"] or self.camera.get(role))}
        self["name"] = self["name"] or "rgbd_tracker"
        pushed = PurePosixPath("/", configurations.get("ros_namespace") or "")
        if f"/{self['namespace'].strip('/')}/" in f"{pushed}/" and not self["namespace"].startswith("/"):
            self["namespace"] = ""
        self.full_namespace = pushed / self["namespace"]

    def flag(self, name: str) -> bool:
        if self[name].lower() not in ("true", "false", "1", "0"):
            raise ValueError(f"{name} must be true or false; got {self[name]!r}")
        return self[name].lower() in ("true", "1")

    def number(self, name: str) -> float:
        try:
            return float(self[name])
        except ValueError:
            raise ValueError(f"{name} must be a number; got {self[name]!r}") from None


def shared_memory_profile() -> dict[str, str]:
    """The variable that gives Fast DDS room for images; none if the user has set it up in their own way."""
    variables = (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    if any(map(os.environ.get, variables)) or any(Path(name).exists() for name in _PROFILE_FILES):
        return {}
    old, new = _PROFILE_VARIABLES
    has_fast_dds_2 = os.environ.get("ROS_DISTRO", "jazzy") in ("humble", "iron", "jazzy")
    return {old if has_fast_dds_2 else new: str(CONFIG / "fastdds.xml")}
