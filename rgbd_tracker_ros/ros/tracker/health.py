"""Why there is no output, and what to do about it, in the log and on /diagnostics."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from std_msgs.msg import Header

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.messages.builder import Messages
from rgbd_tracker_ros.ros.tracker.camera import Camera
from rgbd_tracker_ros.ros.tracker.feed import IMAGE_TYPES, Feed
from rgbd_tracker_ros.ros.wiring import advertise
from rgbd_tracker_ros.targets import PRIMARY, Report, Sighting

SILENCE = 1.5  # seconds; with a review every second, any silence is explained within three
REMINDER = 30.0  # seconds before a problem is logged again
REFUSAL_SHOWN = 5.0  # seconds
TOLERATED_LOSS = 0.05
_DELIVERY_ADVICE = (
    "with Fast DDS, start the camera's driver too with the shared-memory profile, by setting "
    "FASTRTPS_DEFAULT_PROFILES_FILE to this package's config/fastdds.xml; over a network, check the link and use the "
    "compressed transports"
)


class Problem(NamedTuple):
    level: str
    summary: str  # has no figures, so that it stays the same while the problem does
    detail: str

    def __str__(self) -> str:
        return f"{self.summary}: {self.detail}"


class Health:
    def __init__(self, node: Node, messages: Messages, camera: Camera) -> None:
        self._node, self._messages, self._camera = node, messages, camera
        self._publisher = advertise(node, DiagnosticArray, "/diagnostics")
        self._latest: tuple[Header, Frame, Sequence[Sighting]] | None = None
        self._started, self._answered = time.monotonic(), -math.inf
        self._refusal = -math.inf, ""
        self._refusals_logged = 0
        self._logged: dict[str, float] = {}

    def note(self, header: Header, frame: Frame, report: Report) -> None:
        self._latest, self._answered = (header, frame, report.sightings), time.monotonic()
        for refusal in report.refusals:
            self.refuse(refusal)

    def refuse(self, reason: str) -> None:
        """A selection's refusal is logged at once, unless it repeats the last or comes in a flood."""
        if (reason != self._refusal[1] or _since(self._refusal[0]) > REFUSAL_SHOWN) and self._refusals_logged < 5:
            self._node.get_logger().warning(reason)
            self._refusals_logged += 1
        self._refusal = time.monotonic(), reason

    def review(self) -> None:
        figures = self._camera.tally.review()
        if self._latest is None and _since(self._started) < SILENCE:  # discovery, or resuming a bag, takes a moment
            return
        problems = list(self._input_problems()) or [*self._target_problems(), *self._frame_problems()]
        self._log(problems)
        if _since(self._refusal[0]) < REFUSAL_SHOWN:
            problems.append(Problem("WARN", "selection", self._refusal[1]))
        self._refusals_logged = 0
        sightings = self._latest[2] if self._latest else []
        status = self._messages.status(
            f"{self._node.get_fully_qualified_name().lstrip('/')}: health",
            "ERROR" if any(problem.level == "ERROR" for problem in problems) else "WARN" if problems else "OK",
            ". ".join(map(str, problems)) or ", ".join(f"{one.id} is {one.estimate.state}" for one in sightings),
            figures | {"targets": str(len(sightings)), "tracker": self._camera.settings.tracker},
            hardware_id=self._camera.color.terms.topic,
        )
        header = self._messages.header(self._node.get_clock().now().nanoseconds, "")
        self._publisher.publish(DiagnosticArray(header=header, status=[status]))

    def _log(self, problems: list[Problem]) -> None:
        if self._logged and not problems:
            self._node.get_logger().info("All is well")
        self._logged = {problem.summary: self._logged.get(problem.summary, -math.inf) for problem in problems}
        for problem in problems:
            if _since(self._logged[problem.summary]) > REMINDER:
                self._logged[problem.summary] = time.monotonic()
                self._node.get_logger().warning(str(problem))

    def _input_problems(self) -> Iterator[Problem]:
        """Those that stop all output."""
        camera = self._camera
        if not camera.enabled:
            yield Problem("WARN", "disabled", "call ~/enable with true to resume")
        elif _since(self._answered) < SILENCE:
            return
        elif silent := [feed for feed in (camera.color, camera.depth) if _since(feed.heard) > SILENCE]:
            first, *others = map(self._explain_silence, silent)
            if others and others[0].detail == first.detail:
                first = first._replace(summary=f"{first.summary} and {others.pop().summary}")
            yield from (first, *others)
        elif _since(camera.refusal[0]) < SILENCE:
            yield Problem("ERROR", "every frame is refused", camera.refusal[1])
        elif _since(camera.tally.paired) < SILENCE:
            yield Problem("ERROR", "tracking fails", "this is a bug; please report it, with the traceback in the log")
        elif zeroed := [feed.terms.topic for feed, stamp in camera.stamps.items() if stamp == 0]:
            advice = "colour and depth are paired by stamp, so the driver must stamp its images"
            yield Problem("ERROR", f"the stamps on {' and '.join(zeroed)} are zero", advice)
        else:
            yield Problem(
                "ERROR",
                "colour and depth stamps are too far apart to pair",
                f"the latest differ by {abs(camera.pairer.gap or 0) / 1e6:.0f} ms, over half a frame period; turn on "
                "the driver's synchronisation, and stamp both from one clock",
            )

    def _explain_silence(self, feed: Feed) -> Problem:
        topic, publishers = feed.terms.topic, feed.publishers
        if not publishers:
            images = self._camera_topics()
            return Problem(
                "ERROR",
                f"no publisher on {topic}",
                f"choose another camera preset, or remap {feed.name} to one of {', '.join(images[:40])}"
                if images
                else "no image topic exists; start the camera's driver, in the same ROS_DOMAIN_ID",
            )
        if publishers[0].topic_type not in IMAGE_TYPES:
            return Problem("ERROR", f"{topic} is not an image", f"it is {publishers[0].topic_type}; remap {feed.name}")
        if feed.terms.reliable and publishers[0].qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
            advice = "its publisher is best effort; set reliability to auto or best_effort"
            return Problem("ERROR", f"incompatible QoS on {topic}", advice)
        advice = f"it has a publisher, which may be paused or cut off; {_DELIVERY_ADVICE}"
        return Problem("ERROR", f"no images arrive on {topic}", advice)

    def _camera_topics(self) -> list[str]:
        """The images that somebody publishes, but for any tracker's masks and overlay."""
        topics = dict(self._node.get_topic_names_and_types())
        trackers = tuple(name.removesuffix("select_box") for name in topics if name.endswith("/select_box"))
        images = (name for name, kinds in topics.items() if IMAGE_TYPES.keys() & kinds)
        return sorted(name for name in images if not name.startswith(trackers) and self._node.count_publishers(name))

    def _target_problems(self) -> Iterator[Problem]:
        """Those that keep the pose, or all detections, silent."""
        assert self._latest is not None
        header, frame, sightings = self._latest
        if not sightings:
            advice = "set the target parameter, click on ~/overlay, call ~/select_nearest or publish on ~/select_box"
            yield Problem("WARN", "no target yet", advice)
        if frame.intrinsics is None:
            info = self._camera.info
            cause = "has not come" if info.heard < 0 else "is zeroed, or is for an image of another shape"
            advice = f"camera_info on {info.terms.topic} {cause}; remap {info.name}, or calibrate the camera"
            yield Problem("WARN", "no 3-D output", advice)
        elif any(one.id == PRIMARY and one.estimate.box and not one.estimate.motion for one in sightings):
            yield Problem("WARN", "no pose", "the target has no depth; it may be too near, too far, black or shiny")
        if not header.frame_id:
            yield Problem("WARN", "the images have no frame id", "set frame_id to the camera's optical frame")

    def _frame_problems(self) -> Iterator[Problem]:
        recent, total = self._camera.tally.recent, self._camera.tally.recent.total()
        if recent["refused"]:
            yield Problem("WARN", "some frames are refused", self._camera.refusal[1])
        if recent["missing"] > max(TOLERATED_LOSS * total, 2):
            yield Problem("WARN", "frames go missing", f"{recent['missing']} of the last {total}; {_DELIVERY_ADVICE}")
        if recent["dropped"] > max(TOLERATED_LOSS * total, 2):
            advice = "follow fewer targets, close the overlay, or lower the camera's rate or resolution"
            yield Problem("WARN", "slower than the camera", f"dropped {recent['dropped']} of {total} frames; {advice}")


def _since(moment: float) -> float:
    return time.monotonic() - moment
