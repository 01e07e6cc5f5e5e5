import numpy as np
import pytest

from rgbd_tracker_ros.core import Frame
from rgbd_tracker_ros.vision.timeline import USUAL_PERIOD, Timeline


def frame(stamp, shape=(4, 8)):
    return Frame(np.zeros(shape, np.uint8), np.zeros(shape, np.uint16), stamp)


@pytest.mark.parametrize(
    ("stamps", "period"),
    [
        ([None, None], USUAL_PERIOD),
        ([5.0, 5.25], 0.25),
        ([5.0, 5.25, 5.25], 0.25),
        ([5.0, 5.25, None], 0.25),
        ([5.0, 5.25, 1.0], 0.25),
        ([5.0, 5.25, 1.0, 1.5], 0.5),
        ([0.0, 1.7e9], 60),
    ],
)
def test_only_a_step_forward_changes_the_period(stamps, period):
    timeline = Timeline(frame(stamps[0]))
    for stamp in stamps[1:]:
        timeline.advance(frame(stamp))
    assert timeline.period == period


def test_zoom_lasts_for_the_frame_on_which_the_resolution_changes():
    timeline = Timeline(frame(0))
    timeline.advance(frame(1, (2, 16)))
    assert timeline.zoom == (2, 0.5)
    timeline.advance(frame(2, (2, 16)))
    assert timeline.zoom == (1, 1)
