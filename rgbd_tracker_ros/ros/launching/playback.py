"""A recording played into the tracker, from its first frame, in a launch that ends with it."""

from __future__ import annotations

import math
import signal
import sys
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4

from launch import Action
from launch.actions import ExecuteProcess, RegisterEventHandler, Shutdown, TimerAction
from launch.event_handlers import OnProcessExit

from rgbd_tracker_ros.recordings import Recording, open_recording
from rgbd_tracker_ros.recordings.scene import SceneRecording
from rgbd_tracker_ros.ros.launching.arguments import INPUTS, Arguments, shared_memory_profile
from rgbd_tracker_ros.ros.launching.tracker import node, parameter_file, tracker, yaml_file
from rgbd_tracker_ros.ros.launching.viewer import viewer

LAST_ANSWER = 1.0  # seconds for the tracker to answer the last frame


def playback(arguments: Arguments) -> list[Action]:
    if not arguments["bag"]:
        raise ValueError("name the recording to play in bag:=")
    path = Path(arguments["bag"]).expanduser()
    if path.name == "metadata.yaml":
        path = path.parent
    recording, options = _open(arguments, str(path))
    arguments.update(color_transport="raw", depth_transport="raw")  # the topics below are whole names, however encoded
    defaults = dict(arguments.camera.get("parameters", {}))
    defaults.pop("use_sim_time", None)
    actions = []
    if (path / "metadata.yaml").is_file():
        recorded = {role: topic for role in INPUTS if (topic := getattr(recording.topics, role))}  # type: ignore[attr-defined]
        topics = {role: _in_namespace(arguments, role, topic) for role, topic in recorded.items()}
        tracking = tracker(arguments, topics, defaults | {"use_sim_time": True})
        name = f"rosbag2_player_{uuid4().hex[:8]}"  # or another player might be the one to resume
        playing = _paused_player(arguments, name, path, {recorded[role]: topics[role] for role in recorded})
        actions += _resume_once_connected(arguments, name)
    else:
        defaults |= {"target": ",".join(map(str, recording.start))} if recording.start else {}
        if arguments["depth_scale"]:
            arguments["depth_scale"] = "0"  # the player applies it
        topics = {role: INPUTS[role] for role in ("color", "depth", "camera_info")}
        tracking = tracker(arguments, {}, defaults)
        settings = {"source": str(path), "speed": _rate(arguments), "loop": arguments.flag("loop"), **options}
        settings["answers"] = f"{arguments['name']}/detections"  # so that it waits for the tracker
        settings["fixed_frame"] = arguments["fixed_frame"]
        playing = node(arguments, "rgbd_tracker", "player_node", parameters=parameter_file(settings))
    if arguments.flag("rviz"):
        x_forward = arguments.flag("x_forward") if arguments["x_forward"] else defaults.get("x_forward")
        frame_id = next((capture.frame_id for capture in recording.captures()), "")
        actions += viewer(arguments, topics, frame_id, not x_forward, isinstance(recording, SceneRecording))
    if not arguments.flag("respawn"):
        actions.append(_end_with(tracking, 0.0))
    return [*actions, _end_with(playing, LAST_ANSWER), playing, tracking]


def _open(arguments: Arguments, source: str) -> tuple[Recording, dict[str, Any]]:
    """With the preset's topics if it has them, and otherwise with those that it turns out to have."""
    options: dict[str, Any] = {f"{role}_topic": arguments[f"{role}_topic"] for role in INPUTS}
    options["assume_registered"] = bool(arguments["assume_registered"]) and arguments.flag("assume_registered")
    options["depth_scale"] = arguments.number("depth_scale") if arguments["depth_scale"] else 0.0
    with suppress(ValueError):
        preset = options | {f"{role}_topic": topic for role, topic in arguments.topics.items()}
        return open_recording(source, **preset), preset
    return open_recording(source, **options), options


def _in_namespace(arguments: Arguments, role: str, topic: str) -> str:
    """Or two bags of one camera, played side by side, would both feed both trackers."""
    root, name = arguments.full_namespace, PurePosixPath("/", topic)
    stays = name.is_relative_to(root) or arguments[f"{role}_topic"].startswith("/")
    return str(name if stays else root / name.relative_to("/"))


def _rate(arguments: Arguments) -> float:
    with suppress(ValueError):
        if 0 < float(arguments["rate"]) < math.inf:
            return float(arguments["rate"])
    raise ValueError(f"rate must be a number above 0; got {arguments['rate']!r}")


def _paused_player(arguments: Arguments, name: str, path: Path, topics: dict[str, str]) -> ExecuteProcess:
    """Only the camera and TF are played: a robot's bag also holds commands, and perhaps an earlier run's results."""
    policies = {"reliability": "reliable", "durability": "volatile", "history": "keep_last", "depth": 30}
    qos = yaml_file(dict.fromkeys(topics, policies))  # however they were recorded, lose nothing
    return ExecuteProcess(
        cmd=[
            *("ros2", "bag", "play", str(path.resolve()), "--clock", "--disable-keyboard-controls"),
            *("--rate", str(_rate(arguments)), *(["--loop"] if arguments.flag("loop") else [])),
            *("--remap", f"__node:={name}", *(f"{recorded}:={played}" for recorded, played in topics.items())),
            *("--start-paused", "--wait-for-all-acked", "5000"),
            *("--read-ahead-queue-size", "100"),  # the default holds 1000 images, and fills up before it plays
            *("--qos-profile-overrides-path", qos, "--topics", *topics, "/tf", "/tf_static"),
        ],
        additional_env=shared_memory_profile(),
        output="screen",
    )


def _resume_once_connected(arguments: Arguments, player: str) -> list[Action]:
    """`ros2 bag play` does not wait for subscribers, and no fixed delay covers both compiling and discovery."""
    names = f"/{player}", str(arguments.full_namespace / arguments["name"])
    command = [sys.executable, "-m", "rgbd_tracker_ros.ros.player.resume", *names]
    resuming = ExecuteProcess(cmd=command, name="resume", additional_env=shared_memory_profile(), output="screen")
    return [_end_with(resuming, None), resuming]


def _end_with(process: Action, delay: float | None) -> Action:
    """With no delay, the launch ends only if the process fails."""

    def on_exit(event: Any, context: Any) -> Action | None:
        if context.is_shutdown:
            return None
        if delay is None and event.returncode == -signal.SIGALRM:  # its work was done, and Fast DDS was slow to close
            return None
        if event.returncode:  # only an exception makes the launch itself fail
            raise RuntimeError(f"{event.process_name} failed with exit code {event.returncode}")
        if delay is None:
            return None
        return TimerAction(period=delay, actions=[Shutdown(reason=f"{event.process_name} has ended")])

    return RegisterEventHandler(OnProcessExit(target_action=process, on_exit=on_exit))
