"""A recording played into the tracker, from its first frame, in a launch that ends with it."""

from __future__ import annotations

import math
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any
from uuid import uuid4

from launch import Action
from launch.actions import ExecuteProcess, RegisterEventHandler, Shutdown, TimerAction
from launch.event_handlers import OnProcessExit, OnProcessIO

from rgbd_tracker_ros.recordings import Recording, open_recording
from rgbd_tracker_ros.ros.launching.request import INPUTS, Request, shared_memory_profile
from rgbd_tracker_ros.ros.launching.tracker import node, parameter_file, tracker, yaml_file

LAST_ANSWER = 1.0  # seconds for the tracker to answer the last frame


def playback(request: Request) -> list[Action]:
    if not request["bag"]:
        raise ValueError("name the recording to play in bag:=")
    path = Path(request["bag"]).expanduser()
    if path.name == "metadata.yaml":
        path = path.parent
    recording, hints = _open(request, str(path))
    request.update(color_transport="raw", depth_transport="raw")  # the topics below are whole names, however encoded
    actions: list[Action] = []
    if (path / "metadata.yaml").is_file():
        recorded = {role: topic for role in INPUTS if (topic := getattr(recording.topics, role))}  # type: ignore[attr-defined]
        topics = {role: _in_namespace(request, role, topic) for role, topic in recorded.items()}
        tracking = tracker(request, topics, {"use_sim_time": True})
        name = f"rosbag2_player_{uuid4().hex[:8]}"  # or another player might be the one to resume
        playing = _paused_player(request, name, path, {recorded[role]: topics[role] for role in recorded})
        actions = _resume_once_connected(name, tracking)
    else:
        tracking = tracker(request, {}, {"target": ",".join(map(str, recording.start))} if recording.start else {})
        settings = {"source": str(path), "speed": _rate(request), "loop": request.flag("loop"), **hints}
        settings["answers"] = "rgbd_tracker/detections"  # so that it waits for the tracker
        settings["assume_registered"] = bool(request["assume_registered"]) and request.flag("assume_registered")
        playing = node(request, "rgbd_tracker", "player_node", parameters=parameter_file(settings))
    return [*actions, _end_with(tracking, 0.0), _end_with(playing, LAST_ANSWER), playing, tracking]


def _open(request: Request, source: str) -> tuple[Recording, dict[str, str]]:
    """With the preset's topics if it has them, and otherwise with those that it turns out to have."""
    hints = {f"{role}_topic": topic for role, topic in request.topics.items()}
    with suppress(ValueError):
        return open_recording(source, **hints), hints
    hints = {name: request[name] for name in hints}
    return open_recording(source, **hints), hints


def _in_namespace(request: Request, role: str, topic: str) -> str:
    """Or two bags of one camera, played side by side, would both feed both trackers."""
    root, name = PurePosixPath("/", request["namespace"]), PurePosixPath("/", topic)
    stays = name.is_relative_to(root) or request[f"{role}_topic"].startswith("/")
    return str(name if stays else root / name.relative_to("/"))


def _rate(request: Request) -> float:
    with suppress(ValueError):
        if 0 < float(request["rate"]) < math.inf:
            return float(request["rate"])
    raise ValueError(f"rate must be a number above 0; got {request['rate']!r}")


def _paused_player(request: Request, name: str, path: Path, topics: dict[str, str]) -> ExecuteProcess:
    """Only the camera and TF are played: a robot's bag also holds commands, and perhaps an earlier run's results."""
    policies = {"reliability": "reliable", "durability": "volatile", "history": "keep_last", "depth": 30}
    qos = yaml_file(dict.fromkeys(topics, policies))  # however they were recorded, lose nothing
    return ExecuteProcess(
        cmd=[
            *("ros2", "bag", "play", str(path.resolve()), "--clock", "--disable-keyboard-controls"),
            *("--rate", str(_rate(request)), *(["--loop"] if request.flag("loop") else [])),
            *("--remap", f"__node:={name}", *(f"{recorded}:={played}" for recorded, played in topics.items())),
            *("--start-paused", "--wait-for-all-acked", "5000"),
            *("--read-ahead-queue-size", "100"),  # the default holds 1000 images, and fills up before it plays
            *("--qos-profile-overrides-path", qos, "--topics", *topics, "/tf", "/tf_static"),
        ],
        additional_env=shared_memory_profile(),
        output="screen",
    )


def _resume_once_connected(player: str, tracking: Action) -> list[Action]:
    """`ros2 bag play` does not wait for subscribers, and no fixed delay covers both compiling and discovery."""
    command = ["ros2", "service", "call", f"/{player}/resume", "rosbag2_interfaces/srv/Resume"]
    resuming = ExecuteProcess(cmd=command, name="resume", additional_env=shared_memory_profile(), output="log")
    waiting = [resuming]

    def on_output(event: Any) -> Action | None:
        return waiting.pop() if waiting and b"Connected to" in event.text else None

    listening = OnProcessIO(target_action=tracking, on_stdout=on_output, on_stderr=on_output)
    return [RegisterEventHandler(listening), _end_with(resuming, None)]


def _end_with(process: Action, delay: float | None) -> Action:
    """With no delay, the launch ends only if the process fails."""

    def on_exit(event: Any, context: Any) -> Action | None:
        if context.is_shutdown:
            return None
        if event.returncode:  # only an exception makes the launch itself fail
            raise RuntimeError(f"{event.process_name} failed with exit code {event.returncode}")
        if delay is None:
            return None
        return TimerAction(period=delay, actions=[Shutdown(reason=f"{event.process_name} has ended")])

    return RegisterEventHandler(OnProcessExit(target_action=process, on_exit=on_exit))
