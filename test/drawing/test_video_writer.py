"""Video files."""

import av
import numpy as np
import pytest

from rgbd_tracker_ros.drawing.video import VideoWriter


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.webm", "vp8")])
def test_video_is_in_a_browsers_format_whatever_the_sizes(tmp_path, name, codec):
    with VideoWriter(tmp_path / name, 7.5) as video:
        for size in ((45, 61), (45, 61), (90, 120)):
            video.write(np.full((*size, 3), (200, 100, 30), np.uint8))
    with av.open(str(tmp_path / name)) as file:
        frames = list(file.decode(video=0))
        assert (file.streams[0].codec_context.name, frames[0].format.name) == (codec, "yuv420p")
    assert [frame.time for frame in frames] == pytest.approx([0, 1 / 7.5, 2 / 7.5], abs=1e-3)
    np.testing.assert_allclose(frames[2].to_ndarray(format="bgr24").mean((0, 1)), (200, 100, 30), atol=6)
