"""Colour as video packets."""

from types import SimpleNamespace

import av
import numpy as np
import pytest
from sample_recordings import PERIOD, ROS2, header

from rgbd_tracker_ros.camera.decoding import decode_color, frame_id_of
from rgbd_tracker_ros.camera.stamps import nanoseconds
from rgbd_tracker_ros.camera.video import VideoDecoder, is_video


def shade(number):
    return 30 + 10 * number, 120, 200


def packets(encoder="libx264", name="libx264", kind="ffmpeg", **options):
    """Twelve frames, with a key frame in every four."""
    codec = av.CodecContext.create(encoder, "w")
    codec.width, codec.height, codec.pix_fmt, codec.gop_size, codec.options = 64, 48, "yuv420p", 4, options
    pictures = [av.VideoFrame.from_ndarray(np.full((48, 64, 3), shade(n), np.uint8), "bgr24") for n in range(12)]
    for number, picture in enumerate(pictures):
        picture.pts = number
    for packet in (packet for picture in [*pictures, None] for packet in codec.encode(picture)):
        stamped = header(packet.pts * PERIOD, "optical", ROS2)
        fields = {
            "ffmpeg": {"header": stamped, "encoding": name, "pts": packet.pts},
            "foxglove": {"timestamp": stamped.stamp, "frame_id": "optical", "format": name},
            "compressed": {"header": stamped, "format": name},
        }
        yield SimpleNamespace(data=bytes(packet), **fields[kind])


def decoded(messages):
    """The numbers of the frames that come out, each of which must show its own picture."""
    decoder, images = VideoDecoder(), []
    for message in messages:
        assert is_video(message)
        try:
            images += decoder.decode(message)
        except ValueError as error:
            assert "packet" in str(error)
    images += decoder.flush()
    numbers = [nanoseconds(image.header.stamp) // PERIOD for image in images]
    for number, image in zip(numbers, images, strict=True):
        assert frame_id_of(image) == "optical"
        np.testing.assert_allclose(decode_color(image, None).mean((0, 1)), shade(number), atol=5)
    return numbers


@pytest.mark.parametrize(
    "arguments",
    [
        {"tune": "zerolatency"},
        {"name": "h264;yuv420p;bgr8;bgr8", "bf": "2"},
        {"name": "h264", "kind": "foxglove"},
        {"name": "h264", "kind": "compressed"},
        {"encoder": "libx265", "name": "hevc_nvenc", "x265-params": "log-level=none"},
    ],
)
def test_each_picture_keeps_its_own_stamp_even_when_packets_are_reordered(arguments):
    assert decoded(packets(**arguments)) == list(range(12))


def test_a_stream_that_is_joined_late_or_damaged_goes_on_from_a_key_frame():
    messages = list(packets(tune="zerolatency", sc_threshold="0"))
    assert decoded(messages[2:]) == list(range(4, 12))
    messages[0].data, messages[1].data = b"", b"\xff" * 50
    assert decoded(messages) == list(range(4, 12))


def test_another_codec_is_refused():
    with pytest.raises(ValueError, match="'prores' is none of"):
        VideoDecoder().decode(next(packets(name="prores")))
