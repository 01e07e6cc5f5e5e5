"""The node's problems, figures and targets' states, in the log and on /diagnostics."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from rgbd_tracker_ros.messages.builder import Messages
from rgbd_tracker_ros.ros.interfaces import advertise
from rgbd_tracker_ros.ros.tracker.camera import Camera, Observation
from rgbd_tracker_ros.ros.tracker.outputs import Outputs
from rgbd_tracker_ros.ros.tracker.problems import (
    SILENCE,
    Problem,
    delivery_problems,
    input_problems,
    since,
    target_problems,
)
from rgbd_tracker_ros.ros.tracker.state_log import StateLog
from rgbd_tracker_ros.targets import Report, Sighting

REMINDER = 30.0  # seconds before a problem is logged again
REFUSAL_SHOWN = 5.0  # seconds
REFUSALS_LOGGED = 5  # between two reports


def health_name(node_name: str) -> str:
    """Of the status that a node with this full name publishes."""
    return f"{node_name.lstrip('/')}: health"


class Health:
    """Reports what is wrong, or else the targets' states, each time that `publish` is called."""

    def __init__(self, node: Node, messages: Messages, camera: Camera, outputs: Outputs) -> None:
        self._node, self._messages, self._camera, self._outputs = node, messages, camera, outputs
        self._publisher = advertise(node, DiagnosticArray, "/diagnostics")
        self._observation: Observation | None = None
        self._sightings: Sequence[Sighting] = []
        self._started, self._answered = time.monotonic(), -math.inf
        self._warning = ""  # of any frame since the last report, since TF may fail on only some
        self._refusal = -math.inf, ""
        self._refusals_logged = 0
        self._logged: dict[str, float] = {}
        self._states = StateLog()

    def record(self, observation: Observation, report: Report) -> None:
        self._observation, self._sightings, self._answered = observation, report.sightings, time.monotonic()
        self._warning = observation.warning or self._warning
        for refusal in report.refusals:
            self.refuse(refusal)
        frame_id = observation.spatial_header.frame_id if observation.spatial_header else ""
        for line in self._states.record(report.sightings, frame_id, self._answered):
            self._node.get_logger().info(line)

    def refuse(self, reason: str) -> None:
        """A selection's refusal is logged at once, unless it repeats the last or comes in a flood."""
        is_new = reason != self._refusal[1] or since(self._refusal[0]) > REFUSAL_SHOWN
        if is_new and self._refusals_logged < REFUSALS_LOGGED:
            self._node.get_logger().warning(reason)
            self._refusals_logged += 1
        self._refusal = time.monotonic(), reason

    def publish(self, active: bool, enabled: bool) -> None:
        figures = self._camera.statistics.summarize()
        for line in self._states.due(time.monotonic()):
            self._node.get_logger().info(line)
        if self._observation is None and since(self._started) < SILENCE:  # discovery, or resuming a bag, takes a moment
            return
        problems = list(self._problems(active, enabled))
        self._log(problems)
        if since(self._refusal[0]) < REFUSAL_SHOWN:
            problems.append(Problem("WARN", "selection", self._refusal[1]))
        self._refusals_logged, self._warning = 0, ""
        states = ", ".join(f"{one.id} is {one.estimate.state}" for one in self._sightings)
        status = self._messages.status(
            health_name(self._node.get_fully_qualified_name()),
            "ERROR" if any(problem.level == "ERROR" for problem in problems) else "WARN" if problems else "OK",
            ". ".join(map(str, problems)) or states,
            figures
            | {"targets": str(len(self._sightings)), "tracker": self._camera.settings.tracker}
            | self._camera.topics,
            hardware_id=self._camera.color.config.topic,
        )
        header = self._messages.header(self._node.get_clock().now().nanoseconds, "")
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))

    def _problems(self, active: bool, enabled: bool) -> Iterator[Problem]:
        if not active:
            yield Problem("WARN", "not active", "configure and activate the node, or start it with autostart")
        elif not enabled:
            yield Problem("WARN", "disabled", "call ~/enable with true to resume")
        elif self._observation is None or since(self._answered) > SILENCE:
            yield from input_problems(self._node, self._camera)
        else:
            observation = self._observation._replace(warning=self._observation.warning or self._warning)
            yield from target_problems(self._camera, observation, self._sightings)
            yield from delivery_problems(self._camera)
            if slow := [topic for topic, moment in self._outputs.skipped.items() if since(moment) < SILENCE]:
                advice = "they are too slow to publish for every frame; a subscriber may be frozen, killed or far away"
                yield Problem("WARN", f"skipping messages on {' and '.join(slow)}", advice)

    def _log(self, problems: list[Problem]) -> None:
        if self._logged and not problems:
            self._node.get_logger().info("All is well")
        self._logged = {problem.summary: self._logged.get(problem.summary, -math.inf) for problem in problems}
        for problem in problems:
            if since(self._logged[problem.summary]) > REMINDER:
                self._logged[problem.summary] = time.monotonic()
                self._node.get_logger().warning(str(problem))
