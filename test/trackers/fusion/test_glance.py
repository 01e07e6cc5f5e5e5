"""Frames of video on which a calm target is not examined."""

import pytest
from cards import CAMERA, CARD, quick, room, texture
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros import Box, Frame
from rgbd_tracker_ros.trackers.fusion.config import FusionConfig, SearchConfig
from rgbd_tracker_ros.trackers.fusion.parameters import FusionParameters
from rgbd_tracker_ros.trackers.fusion.scorer import CandidateScorer
from rgbd_tracker_ros.trackers.fusion.tracker import Fusion

FACE = texture(1, (64, 64))


class Watched(CandidateScorer):
    """A tracker that has examined its card once, with a count of the examinations since."""

    def __init__(self):
        super().__init__()
        self.tracker = Fusion(FusionParameters(), FusionConfig(search=SearchConfig(look_alikes=False)), scorer=self)
        self.stamp, self.looks = 0.0, 0
        self.tracker.start(self.frame((CARD, FACE, 2.0)), CARD)
        self.first, self.looks = self.show((CARD, FACE, 2.0)), 0

    def score(self, candidate, cues):
        self.looks += 1
        return super().score(candidate, cues)

    def frame(self, *cards):
        picture, self.stamp = room(*cards), self.stamp + 1 / 30
        return Frame(picture.color, picture.depth, self.stamp, CAMERA)

    def show(self, *cards):
        return self.tracker.update(self.frame(*cards))


@quick
@given(st.integers(-8, 8), st.integers(-8, 8))
def test_a_target_that_only_moves_is_followed_to_a_pixel_without_an_examination(right, down):
    watched = Watched()
    estimate, (x, y, w, h) = watched.show((CARD._replace(x=128 + right, y=88 + down), FACE, 2.0)), watched.first.box
    assert watched.looks == 0 and estimate.box == pytest.approx((x + right, y + down, w, h), abs=1)
    assert estimate.position[0] - watched.first.position[0] == pytest.approx(right / 160, abs=0.01)


@pytest.mark.parametrize(
    "cards",
    [
        [],
        [(CARD, texture(2, (64, 64)), 2.0)],
        [(CARD, FACE, 1.5)],
        [(CARD, FACE, 4.0)],
        [(CARD, FACE, 2.0), (Box(100, 60, 20, 120), (90, 90, 90), 1.0)],
    ],
    ids=["gone", "another face", "a copy in front", "a copy behind", "something comes near"],
)
def test_any_other_change_is_examined_at_once(cards):
    watched = Watched()
    estimate = watched.show(*cards)
    assert watched.looks > 0 or estimate.box is None


def test_even_a_still_target_is_examined_several_times_a_second():
    watched = Watched()
    assert all(watched.show((CARD, FACE, 2.0)).box for _ in range(30))
    assert 5 <= watched.looks <= 10
