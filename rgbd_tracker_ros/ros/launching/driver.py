"""A camera's driver, started with depth registered to colour."""

from __future__ import annotations

from pathlib import Path

from ament_index_python import PackageNotFoundError, get_package_share_path
from launch import Action
from launch.actions import GroupAction, IncludeLaunchDescription, SetEnvironmentVariable, UnsetLaunchConfiguration
from launch.launch_description_sources import AnyLaunchDescriptionSource
from launch_ros.actions import Node, PushRosNamespace

from rgbd_tracker_ros.ros.launching.request import ARGUMENTS, Request, shared_memory_profile


def driver(request: Request) -> Action:
    preset = request.camera["driver"]
    try:
        share = get_package_share_path(preset["package"])
    except PackageNotFoundError:
        raise ValueError(
            f"the {request['camera']} camera needs {preset['package']}, which is not installed: {preset['install']}"
        ) from None
    if "node" in preset and not request["driver_launch"]:
        start = Node(package=preset["package"], output="screen", **preset["node"])
    else:
        path = _launch_file(share, [request["driver_launch"]] if request["driver_launch"] else preset["launch"])
        arguments = preset.get("arguments", {}).items()
        start = IncludeLaunchDescription(AnyLaunchDescriptionSource(str(path)), launch_arguments=arguments)
    return GroupAction(
        [
            *(SetEnvironmentVariable(*setting) for setting in shared_memory_profile().items()),
            *map(UnsetLaunchConfiguration, ARGUMENTS),  # or the driver would take our `namespace` for its own
            *([PushRosNamespace(request["namespace"])] if request["namespace"] else []),
            start,
        ]
    )


def _launch_file(share: Path, names: list[str]) -> Path:
    files = {path.name: path for path in sorted(share.rglob("*launch*")) if path.suffix in (".py", ".xml", ".yaml")}
    for name in names:
        if name in files:
            return files[name]
    raise ValueError(f"name your camera's launch file in driver_launch:=; {share.name} has {', '.join(files)}")
