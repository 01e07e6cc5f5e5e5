"""From a camera's colour, depth and calibration to a Frame: the one path for the node and for every recording."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rgbd_tracker_ros.camera.calibration import Calibration, same_shape
from rgbd_tracker_ros.camera.clouds import cloud_depth, decode_cloud, is_cloud, own_axes
from rgbd_tracker_ros.camera.decoding import RawReader, decode_color, decode_depth, frame_id_of
from rgbd_tracker_ros.camera.registration import register, resized, same_view
from rgbd_tracker_ros.camera.stamps import nanoseconds, seconds
from rgbd_tracker_ros.camera.transforms import TransformError, TransformTree
from rgbd_tracker_ros.camera.units import in_usual_unit, unit_warning, usual_unit
from rgbd_tracker_ros.core import IDENTITY, OPTICAL_IN_BODY, Frame, Pose
from rgbd_tracker_ros.core.frame import checked_color, checked_depth

SAME_VIEW = 0.003  # radians, or about a pixel and a half: depth that is this close to colour is left as it is
SAME_LENS = 0.025  # radians; a Kinect's two lenses, the most alike of any camera's, differ by 0.05


class UnregisteredDepth(ValueError):
    """Depth does not line up with colour, and too little is known to register it."""

    def __init__(self, evidence: str, missing: str, can_be_overruled: bool = True) -> None:
        super().__init__(
            f"depth is not registered to colour: {evidence}, and it cannot be registered here: {missing}. "
            "Provide that, or turn on the driver's depth registration (alignment) and use the registered topic"
            + ("; if the images do line up, set assume_registered" if can_be_overruled else "")
        )


@dataclass(frozen=True)
class Rig:
    """What is known of a colour camera and its depth camera."""

    color: Calibration | None = None
    depth: Calibration | None = None
    depth_to_color: Pose | None = None  # the depth camera's frame in the colour camera's; if None, TF is asked
    depth_scale: float = 0.0  # metres for each unit; 0 is millimetres for integers and metres for floats
    assume_registered: bool = False  # both images are from one viewpoint, whatever their frame ids say
    x_forward: bool = False  # the frame ids name frames with x forward and z up, not optical frames

    def __post_init__(self) -> None:
        if self.depth_scale and not 1e-6 <= self.depth_scale <= 10:
            raise ValueError(f"depth_scale is the metres in one unit, from 1e-6 to 10, or 0; got {self.depth_scale}")

    def mount(self, calibration: Calibration | None) -> Pose:
        """A camera's pinhole in the frame that its images name."""
        mount = calibration.mount if calibration else IDENTITY
        return OPTICAL_IN_BODY @ mount if self.x_forward else mount


class Assembled(NamedTuple):
    """A frame, and why it gives no positions although the camera is calibrated; the warning is empty if it does."""

    frame: Frame
    warning: str


class _Link(NamedTuple):
    """How the two images' frames are related."""

    pose: Pose | None = None  # depth's frame in colour's
    difference: str = ""  # if the frame ids differ, a phrase that says so
    missing: str = "the transform between the two cameras is not known"


def make_frame(
    color: NDArray[np.uint8], depth: NDArray[Any], stamp: float | None, rig: Rig, pose: Pose | None = None
) -> Assembled:
    """From decoded images. `stamp` is in seconds, and `pose` is the colour camera's frame in a fixed frame."""
    return _from_images(checked_color(color), checked_depth(depth), stamp, rig, _Link(rig.depth_to_color), pose)


def frame_from_messages(
    color: Any,
    depth: Any,
    rig: Rig,
    read_raw: RawReader,
    transforms: TransformTree | None = None,
    pose: Pose | None = None,
) -> Assembled:
    """From a colour message and a depth image or organised point cloud. A ValueError says why they cannot be used."""
    pixels, stamp = decode_color(color, read_raw), seconds(nanoseconds(color.header.stamp))
    link = _link(color, depth, rig, transforms)
    if not is_cloud(depth):
        return _from_images(pixels, decode_depth(depth, read_raw), stamp, rig, link, pose)

    cloud, (camera, warning) = decode_cloud(depth), _color_camera(rig, pixels)
    if link.difference and link.pose:
        placement = rig.mount(camera).inverse() @ link.pose
    elif link.difference and not rig.assume_registered:
        raise UnregisteredDepth(link.difference, link.missing)
    else:
        placement = own_axes(cloud)
    if camera is None and not (same_shape(pixels.shape[:2], cloud[0].shape) and max(map(abs, placement[:3])) < 1e-3):
        raise UnregisteredDepth("the point cloud has another view", warning or "colour has no camera_info", False)
    image, unit = cloud_depth(cloud, placement, rig.depth_scale or 1.0, camera)
    image = resized(in_usual_unit(image, unit), pixels.shape[1], pixels.shape[0])
    return _assemble(pixels, image, stamp, rig, camera, warning or unit_warning(image, usual_unit(image)), pose)


def _link(color: Any, depth: Any, rig: Rig, transforms: TransformTree | None) -> _Link:
    color_id, depth_id = frame_id_of(color), frame_id_of(depth)
    differ = color_id and depth_id and color_id != depth_id
    link = _Link(rig.depth_to_color, f"colour is in the frame {color_id!r} but depth in {depth_id!r}" if differ else "")
    if link.pose or not (color_id and depth_id):
        return link
    try:
        return link._replace(pose=(transforms or TransformTree()).lookup_rigid(color_id, depth_id))
    except TransformError as error:
        return link._replace(missing=str(error))


def _color_camera(rig: Rig, color: NDArray[np.uint8]) -> tuple[Calibration | None, str]:
    """The calibration that fits the image, or why the given one does not."""
    if rig.color and rig.color.off_centre:
        return None, (
            "camera_info's principal point is far from the centre of the size that it states, so its matrices are for "
            "another resolution; a crop must be stated in its roi"
        )
    try:
        return rig.color and rig.color.fitted(color.shape[1], color.shape[0]), ""
    except ValueError as error:
        return None, str(error)


def _from_images(
    color: NDArray[np.uint8], depth: NDArray[Any], stamp: float | None, rig: Rig, link: _Link, pose: Pose | None
) -> Assembled:
    if not (color.size and depth.size):
        raise ValueError("an image is empty")
    camera, warning = _color_camera(rig, color)
    unit, source = rig.depth_scale or usual_unit(depth), None
    with suppress(ValueError):
        source = rig.depth and rig.depth.fitted(depth.shape[1], depth.shape[0])
    fits = same_shape(color.shape[:2], depth.shape)
    evidence = link.difference
    if not fits:
        evidence = f"colour is {color.shape[1]}x{color.shape[0]} but depth is {depth.shape[1]}x{depth.shape[0]}"

    between = None
    if rig.assume_registered and fits:
        pass
    elif camera and source:
        between = _depth_in_color(rig, link, camera, source, evidence, fits)
    elif evidence or link.pose not in (None, IDENTITY):
        missing = warning or f"{'depth' if camera else 'colour'} has no camera_info that fits its image"
        raise UnregisteredDepth(evidence or "the cameras are apart", missing, fits)

    if camera and source and between:
        registered = register(depth, unit, source, camera, between)
    else:
        registered = resized(in_usual_unit(depth, unit), color.shape[1], color.shape[0])
    return _assemble(color, registered, stamp, rig, camera, warning or unit_warning(depth, rig.depth_scale), pose)


def _depth_in_color(
    rig: Rig, link: _Link, color: Calibration, depth: Calibration, evidence: str, fits: bool
) -> Pose | None:
    """The depth pinhole in the colour pinhole's frame, or None if the images line up already."""
    pose = IDENTITY if rig.assume_registered else link.pose
    if pose is None:
        if not evidence and same_view(color, depth, SAME_LENS):
            return None
        focal = depth.intrinsics.fx * color.columns / depth.columns
        lenses = f"colour has a focal length of {color.intrinsics.fx:.0f} pixels but depth of {focal:.0f}"
        raise UnregisteredDepth(evidence or lenses, link.missing)
    if pose == IDENTITY and depth.mount != color.mount:  # stereo drivers leave their baseline in registered depth's P
        depth = depth._replace(mount=Pose(0.0, 0.0, 0.0, *depth.mount[3:]))
    between = rig.mount(color).inverse() @ pose @ rig.mount(depth)
    coincide = max(map(abs, between[:6])) < 5e-4  # half a millimetre, and a milliradian
    return None if coincide and fits and same_view(color, depth, SAME_VIEW) else between


def _assemble(
    color: NDArray[np.uint8],
    depth: NDArray[Any],
    stamp: float | None,
    rig: Rig,
    camera: Calibration | None,
    warning: str,
    pose: Pose | None,
) -> Assembled:
    mount = rig.mount(camera)
    intrinsics, distortion = (None, None) if warning or not camera else (camera.intrinsics, camera.distortion)
    frame = Frame(color, depth, stamp, intrinsics, pose and pose @ mount, distortion=distortion, mount=mount)
    return Assembled(frame, warning)
