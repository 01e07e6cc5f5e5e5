"""Why the node gives no output, or less than it should, and what the user can do about it."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from rgbd_tracker_ros.ros.tracker.camera import Camera, Observation
from rgbd_tracker_ros.ros.tracker.subscription import IMAGE_TYPES, Subscription
from rgbd_tracker_ros.targets import PRIMARY, ByClass, Sighting

SILENCE = 1.5  # seconds; with a check every second, any silence is explained within three
TOLERATED_LOSS = 0.05
_DELIVERY_ADVICE = (
    "with Fast DDS, start the camera's driver too with the shared-memory profile, by setting "
    "FASTRTPS_DEFAULT_PROFILES_FILE to this package's config/fastdds.xml; over a network, check the link and use the "
    "compressed transports"
)


class Problem(NamedTuple):
    """One finding. `level` is WARN or ERROR."""

    level: str
    summary: str  # has no figures, so that it stays the same while the problem does
    detail: str

    def __str__(self) -> str:
        return f"{self.summary}: {self.detail}"


def since(moment: float) -> float:
    return time.monotonic() - moment


def input_problems(node: Node, camera: Camera) -> Iterator[Problem]:
    """Why no frame is being answered."""
    repeated = {one.config.topic: images.repeated for one, images in camera.filters.items()}
    if silent := [one for one in (camera.color, camera.depth) if since(one.received) > SILENCE]:
        first, *others = (_explain_silence(node, one) for one in silent)
        if others and others[0].detail == first.detail:
            first = first._replace(summary=f"{first.summary} and {others.pop().summary}")
        yield from (first, *others)
    elif since(camera.refusal[0]) < SILENCE:
        yield Problem("ERROR", "every frame is refused", camera.refusal[1])
    elif zeroed := [topic for topic, stamp in repeated.items() if stamp == 0]:
        advice = "colour and depth are paired by stamp, so the driver must stamp its images"
        yield Problem("ERROR", f"the stamps on {' and '.join(zeroed)} are zero", advice)
    elif stuck := [topic for topic, stamp in repeated.items() if stamp]:
        advice = "the driver is sending old frames again; check the camera's cable, and restart the driver"
        yield Problem("ERROR", f"the stamps on {' and '.join(stuck)} repeat", advice)
    elif since(camera.statistics.paired) < SILENCE:
        yield Problem("ERROR", "tracking fails", "this is a bug; please report it, with the traceback in the log")
    else:
        yield Problem(
            "ERROR",
            "colour and depth stamps are too far apart to pair",
            f"the latest differ by {abs(camera.synchronizer.pairer.gap or 0) / 1e6:.0f} ms, over half a frame period; "
            "turn on the driver's synchronisation, and stamp both from one clock",
        )


def target_problems(camera: Camera, observation: Observation, sightings: Sequence[Sighting]) -> Iterator[Problem]:
    """Why an answered frame has no detections, or no pose."""
    if not sightings:
        advice = (
            "set the target parameter, run picker_node, click on ~/overlay, call ~/select_nearest or publish on "
            "~/select_box"
        )
        if camera.settings.track_classes or isinstance(camera.settings.target, ByClass):
            advice = "waiting for a detector to send that class on ~/candidates"
        yield Problem("WARN", "no target yet", advice)
    if observation.warning:
        yield Problem("WARN", "no 3-D output", observation.warning)
    elif observation.frame.intrinsics is None:
        info = camera.color_info
        cause = "has not come" if info.received < 0 else "is zeroed"
        advice = f"camera_info on {info.config.topic} {cause}; remap {info.name}, or calibrate the camera"
        yield Problem("WARN", "no 3-D output", advice)
    elif any(one.id == PRIMARY and one.estimate.box and not one.estimate.motion for one in sightings):
        yield Problem("WARN", "no pose", "the target has no depth; it may be too near, too far, black or shiny")
    if not observation.header.frame_id:
        yield Problem("WARN", "the images have no frame id", "set frame_id to the camera's optical frame")


def delivery_problems(camera: Camera) -> Iterator[Problem]:
    """Why some frames are not answered."""
    recent, total = camera.statistics.recent, camera.statistics.recent.total()
    if recent["refused"]:
        yield Problem("WARN", "some frames are refused", camera.refusal[1])
    if recent["missing"] - recent["refused"] > max(TOLERATED_LOSS * total, 2):
        yield Problem("WARN", "frames go missing", f"{recent['missing']} of the last {total}; {_DELIVERY_ADVICE}")
    if recent["dropped"] > max(TOLERATED_LOSS * total, 2):
        advice = "follow fewer targets, close the overlay, or lower the camera's rate or resolution"
        yield Problem("WARN", "slower than the camera", f"dropped {recent['dropped']} of {total} frames; {advice}")


def _explain_silence(node: Node, subscription: Subscription) -> Problem:
    name, topic, publishers = subscription.name, subscription.config.topic, subscription.publishers
    if package := subscription.missing_package:
        advice = f"sudo apt install ros-$ROS_DISTRO-{package.replace('_', '-')}"
        return Problem("ERROR", f"{topic} needs {package}, which is not installed", advice)
    if not publishers:
        images = _camera_topics(node)
        return Problem(
            "ERROR",
            f"no publisher on {topic}",
            f"choose another camera preset, or remap {name} to one of {', '.join(images[:40])}"
            if images
            else "no image topic exists; start the camera's driver, in the same ROS_DOMAIN_ID",
        )
    if publishers[0].topic_type not in IMAGE_TYPES:
        return Problem("ERROR", f"{topic} is not an image", f"it is {publishers[0].topic_type}; remap {name}")
    if subscription.config.reliable and publishers[0].qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT:
        advice = "its publisher is best effort; set reliability to auto or best_effort"
        return Problem("ERROR", f"incompatible QoS on {topic}", advice)
    advice = f"it has a publisher, which may be paused or cut off; {_DELIVERY_ADVICE}"
    return Problem("ERROR", f"no images arrive on {topic}", advice)


def _camera_topics(node: Node) -> list[str]:
    """The images that somebody publishes, other than any tracker's masks and overlay."""
    topics = dict(node.get_topic_names_and_types())
    trackers = tuple(name.removesuffix("select_box") for name in topics if name.endswith("/select_box"))
    images = (name for name, kinds in topics.items() if IMAGE_TYPES.intersection(kinds))
    return sorted(name for name in images if not name.startswith(trackers) and node.count_publishers(name))
