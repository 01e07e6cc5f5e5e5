"""Finding a bag's colour, depth and camera_info topics from the first message on each."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any, NamedTuple, TypeVar

from rgbd_tracker_ros.camera.calibration import Calibration, is_rectified
from rgbd_tracker_ros.camera.decoding import DEPTH_ENCODINGS, encoding_of, frame_id_of
from rgbd_tracker_ros.recordings.bags.storage import BagFiles
from rgbd_tracker_ros.recordings.bags.types import CAMERA_INFO, CLOUD, IMAGES, TRANSFORMS
from rgbd_tracker_ros.recordings.options import SourceOptions

Candidate = TypeVar("Candidate")

_BY_PRODUCT = re.compile(r"(^|[/_])(ir|infra\w*|confidence|mask|labels|overlay)($|[/_\d])", re.IGNORECASE)
_REGISTERED = re.compile(r"aligned|registered|depth_to_(rgb|color)", re.IGNORECASE)
_TRANSPORTS = ("", "zstd", "compressedDepth", "compressed", "ffmpeg", "foxglove")  # best first
_IMAGE_PROC = ("image_raw", "image", "image_color", "image_rect_color", "image_rect_raw", "image_rect")  # likewise


class Topics(NamedTuple):
    """The topics that a bag's frames are made from."""

    color: str
    depth: str  # of images, or of organised point clouds
    camera_info: str | None
    depth_camera_info: str | None


def choose_topics(files: BagFiles, options: SourceOptions) -> Topics:
    images, infos = (files.first_messages(files.topics_of(*types)) for types in (IMAGES, [CAMERA_INFO]))
    depths = [topic for topic, message in images.items() if _is_depth(topic, message)]
    colors = _named(options.color_topic, images) or _colors(images, depths)
    depths = [topic for topic in depths if not _BY_PRODUCT.search(topic)]
    if options.depth_topic or not depths:
        clouds = files.first_messages(files.topics_of(CLOUD))
        images |= clouds
        depths = _named(options.depth_topic, images) or _prefer(list(clouds), lambda topic: clouds[topic].height > 1)
    for role, found in (("colour", colors), ("depth", depths)):
        if not found:
            foreign = "".join(
                f"; {topic} is {kind}, not a ROS message" for topic, kind in list(files.foreign.items())[:3]
            )
            raise ValueError(f"it has no {role} topic; its image topics are: {', '.join(images) or 'none'}{foreign}")
    pairs = _prefer(
        [(color, depth) for color in _best_transports(colors) for depth in _best_transports(depths)],
        lambda pair: frame_id_of(images[pair[0]]) == frame_id_of(images[pair[1]]),
        lambda pair: bool(_REGISTERED.search(pair[1])),
        lambda pair: is_rectified(pair[0]) == is_rectified(pair[1]),
    )
    color = _only(_one_of_a_kind({color for color, _ in pairs}), "colour", "--color-topic")
    depth = _only(_one_of_a_kind({depth for one, depth in pairs if one == color}), "depth", "--depth-topic")
    if color == depth:
        raise ValueError(f"{color} cannot be both colour and depth")
    info = _named(options.camera_info_topic, infos) or _infos_of(color, images[color], infos)
    if len({Calibration.of(infos[topic]) for topic in info}) > 1:
        _only(set(info), "camera_info", "--camera-info-topic")
    depth_info = _named(options.depth_camera_info_topic, infos) or [
        topic
        for topic in _infos_of(depth, images[depth], infos)
        if _shared_namespaces(topic, depth) > _shared_namespaces(topic, color)
    ]
    return Topics(color, depth, min(info, default=None), min(depth_info, default=None))


def tf_topics(files: BagFiles, color_topic: str) -> list[str]:
    """Those in the camera's namespace or above it, if any: two robots may use the same frame ids."""
    topics = _prefer(files.topics_of(*TRANSFORMS), lambda topic: topic.rpartition("/")[2] in ("tf", "tf_static"))
    return _prefer(topics, lambda topic: f"/{color_topic.lstrip('/')}".startswith(f"{topic.rpartition('/')[0]}/"))


def _is_depth(topic: str, message: Any) -> bool:
    encoding, named_so = encoding_of(message), "depth" in topic.lower()
    if encoding in ("mono16", "png", "tiff"):  # which may as well be a grey or colour picture
        return named_so
    return encoding in DEPTH_ENCODINGS


def _colors(images: dict[str, Any], depths: list[str]) -> list[str]:
    """Recording every topic also records each image through the transports that cannot carry it."""
    depth_bases = {_split(topic)[0] for topic in depths}
    return _prefer(
        [topic for topic in images if _split(topic)[0] not in depth_bases and _split(topic)[1] != "compressedDepth"],
        lambda topic: not _BY_PRODUCT.search(topic),
        lambda topic: "depth" not in topic.lower(),
        lambda topic: not encoding_of(images[topic]).startswith(("mono", "8UC1")),
    )


def _one_of_a_kind(topics: set[str]) -> set[str]:
    """Topics with image_proc's names in one namespace are forms of one camera's image."""
    paths = {topic: PurePosixPath(_split(topic)[0]) for topic in topics}
    if len({path.parent for path in paths.values()}) > 1 or any(
        path.name not in _IMAGE_PROC for path in paths.values()
    ):
        return topics
    return {min(topics, key=lambda topic: _IMAGE_PROC.index(paths[topic].name))}


def _named(name: str | None, topics: dict[str, Any]) -> list[str]:
    """The topic that the user asked for, in whichever transports it was recorded."""
    if not name:
        return []
    exact = [topic for topic in topics if topic.strip("/") == name.strip("/")]
    if found := exact or [topic for topic in topics if _split(topic)[0].strip("/") == name.strip("/")]:
        return found
    raise ValueError(f"it has no messages of the right type on {name}; choose from: {', '.join(topics) or 'none'}")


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


def _shared_namespaces(one: str, other: str) -> int:
    return len(PurePosixPath(commonpath([one.strip("/"), other.strip("/")])).parts)


def _infos_of(topic: str, image: Any, infos: dict[str, Any]) -> list[str]:
    """Those in the image's frame or its own namespace, and of these the nearest to it by name."""
    namespace = _split(topic)[0].rpartition("/")[0]
    fitting = [
        name
        for name, info in infos.items()
        if name.rpartition("/")[0] == namespace or frame_id_of(info) in ("", frame_id_of(image))
    ]
    most = max((_shared_namespaces(name, topic) for name in fitting), default=0)
    return [name for name in fitting if _shared_namespaces(name, topic) == most]
