"""Finding a bag's colour, depth and camera_info topics from the first message on each."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any, NamedTuple, TypeVar

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.decoding import DEPTH_ENCODINGS, encoding_of
from rgbd_tracker_ros.recordings.recording import SourceOptions

Candidate = TypeVar("Candidate")

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_BY_PRODUCT = re.compile(r"(^|[/_])(ir|infra\w*|confidence|mask|labels|overlay)($|[/_\d])", re.IGNORECASE)
_REGISTERED = re.compile(r"aligned|registered|depth_to_rgb", re.IGNORECASE)
_TRANSPORTS = ("", "compressedDepth", "compressed")  # best first


class Topics(NamedTuple):
    color: str
    depth: str
    camera_info: str | None
    depth_camera_info: str | None  # only as evidence of whether depth is registered


class NoImages(ValueError):
    pass


def choose_topics(images: dict[str, Any], infos: dict[str, Any], options: SourceOptions) -> Topics:
    depths = [topic for topic, message in images.items() if _is_depth(topic, message)]
    colors = [topic for topic in images if topic not in depths]
    colors = _named(options.color_topic, images) or _prefer(
        colors,
        lambda topic: not _BY_PRODUCT.search(topic),
        lambda topic: "depth" not in topic.lower(),
        lambda topic: not encoding_of(images[topic]).startswith(("mono", "8UC1")),
    )
    depths = _named(options.depth_topic, images) or [topic for topic in depths if not _BY_PRODUCT.search(topic)]
    for role, found in (("colour", colors), ("depth", depths)):
        if not found:
            raise NoImages(f"it has no {role} topic; its image topics are: {', '.join(images) or 'none'}")
    pairs = _prefer(
        [(color, depth) for color in _best_transports(colors) for depth in _best_transports(depths)],
        lambda pair: _frame(images[pair[0]]) == _frame(images[pair[1]]),
        lambda pair: bool(_REGISTERED.search(pair[1])),
    )
    color = _only({color for color, _ in pairs}, "colour", "--color-topic")
    depth = _only({depth for _, depth in pairs}, "depth", "--depth-topic")
    info = _named(options.camera_info_topic, infos) or _infos_of(color, images[color], infos)
    if len({Calibration.of(infos[topic]) for topic in info}) > 1:
        _only(set(info), "camera_info", "--camera-info-topic")
    depth_info = [topic for topic in _infos_of(depth, images[depth], infos) if _kin(topic, depth) > _kin(topic, color)]
    return Topics(color, depth, min(info, default=None), min(depth_info, default=None))


def _is_depth(topic: str, message: Any) -> bool:
    encoding, named_so = encoding_of(message), "depth" in topic.lower()
    if encoding in ("mono16", "png", "tiff"):  # which may as well be a grey or colour picture
        return named_so
    return encoding in DEPTH_ENCODINGS


def _named(name: str | None, topics: dict[str, Any]) -> list[str]:
    """The topic that the user asked for, in whichever transports it was recorded."""
    if not name:
        return []
    exact = [topic for topic in topics if topic.strip("/") == name.strip("/")]
    if found := exact or [topic for topic in topics if _split(topic)[0].strip("/") == name.strip("/")]:
        return found
    raise NoImages(f"it has no messages of the right type on {name}; choose from: {', '.join(topics) or 'none'}")


def _prefer(candidates: Sequence[Candidate], *preferences: Callable[[Candidate], bool]) -> list[Candidate]:
    for preference in preferences:
        candidates = list(filter(preference, candidates)) or candidates
    return list(candidates)


def _only(candidates: set[str], role: str, option: str) -> str:
    if len(candidates) > 1:
        raise ValueError(f"it has several {role} topics; choose one with {option}: {', '.join(sorted(candidates))}")
    return min(candidates)


def _split(topic: str) -> tuple[str, str]:
    base, _, transport = topic.rpartition("/")
    return (base, transport) if transport in _TRANSPORTS else (topic, "")


def _best_transports(topics: list[str]) -> list[str]:
    worst_first = sorted(topics, key=lambda topic: -_TRANSPORTS.index(_split(topic)[1]))
    return list({_split(topic)[0]: topic for topic in worst_first}.values())


def _frame(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")


def _kin(one: str, other: str) -> int:
    """How many namespaces two topics share."""
    return len(PurePosixPath(commonpath([one.strip("/"), other.strip("/")])).parts)


def _infos_of(topic: str, image: Any, infos: dict[str, Any]) -> list[str]:
    """Those in the image's frame or its own namespace, and of these the nearest to it by name."""
    namespace = _split(topic)[0].rpartition("/")[0]
    fitting = [
        name
        for name, info in infos.items()
        if name.rpartition("/")[0] == namespace or _frame(info) in ("", _frame(image))
    ]
    return _prefer(fitting, lambda name: _kin(name, topic) == max(_kin(other, topic) for other in fitting))
