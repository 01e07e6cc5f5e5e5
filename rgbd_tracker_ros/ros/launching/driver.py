"""A camera's driver, started with depth registered to colour."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_path
from launch import Action
from launch.actions import GroupAction, IncludeLaunchDescription, SetEnvironmentVariable, UnsetLaunchConfiguration
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace

from rgbd_tracker_ros.ros.launching.arguments import ARGUMENTS, Arguments, shared_memory_profile


def driver(arguments: Arguments, configurations: Mapping[str, str]) -> Action:
    """Launch configurations that are not the tracker's arguments, such as `fps`, override the preset's."""
    preset = arguments.camera["driver"]
    if preset.get("root_namespace_only") and arguments.full_namespace.name:
        raise ValueError(
            f"{preset['package']}'s launch file does not work inside a namespace: start it yourself, "
            "and give its topics to tracker.launch.py"
        )
    try:
        share = get_package_share_path(preset["package"])
    except PackageNotFoundError:
        raise ValueError(
            f"the {arguments['camera']} camera needs {preset['package']}, which is not installed: {preset['install']}"
        ) from None
    if "node" in preset and not arguments["driver_launch"]:
        start = Node(package=preset["package"], output="screen", **preset["node"])
    else:
        path = _launch_file(share, [arguments["driver_launch"]] if arguments["driver_launch"] else preset["launch"])
        overrides = {name: value for name, value in configurations.items() if name not in ARGUMENTS}
        values = [(name, overrides.get(name, value)) for name, value in preset.get("arguments", {}).items()]
        start = IncludeLaunchDescription(AnyLaunchDescriptionSource(str(path)), launch_arguments=values)
    return GroupAction(
        [
            *(SetEnvironmentVariable(*setting) for setting in shared_memory_profile().items()),
            *map(UnsetLaunchConfiguration, ARGUMENTS),  # or the driver would take our `namespace` for its own
            *([PushRosNamespace(arguments["namespace"])] if arguments["namespace"] else []),
            start,
        ]
    )


def _launch_file(share: Path, names: list[str]) -> Path:
    files = {path.name: path for path in sorted(share.rglob("*launch*")) if path.suffix in (".py", ".xml", ".yaml")}
    for name in names:
        if name in files:
            return files[name]
    raise ValueError(f"name your camera's launch file in driver_launch:=; {share.name} has {', '.join(files)}")
