"""The decisions over time, with the scores given."""

from types import SimpleNamespace

from cards import CAMERA, STATE, noise

from rgbd_tracker_ros.trackers.fusion.config import IdentityConfig
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.trackers.fusion.identity import Identity, Phase
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.scorer import Sighting
from rgbd_tracker_ros.trackers.fusion.views import Signature
from rgbd_tracker_ros.trackers.fusion.visibility import Visibility


def sighting(x, log_odds, looks=None, view=0):
    state = STATE._replace(x=x)
    candidate = SimpleNamespace(
        state=state,
        box=state.box(CAMERA),
        hypothesis=SimpleNamespace(patch=SimpleNamespace(window=state.window(CAMERA))),
        visibility=Visibility(1, 0, 0, 0, 0, 0),
        signature=Signature(None, None, None, noise(view, (9, 32, 32)), noise(0, (32, 32)), 0, 0),
        resemblance=SimpleNamespace(distractor=0.0),
    )
    return Sighting(candidate, log_odds, log_odds if looks is None else looks)


def step(identity, expected=None, *elsewhere):
    """The x of what is taken for the target."""
    identity.predict(0.1, (1, 1), EgoMotion())
    chosen = identity.decide(expected, list(elsewhere))
    if chosen:
        identity.target.motion.place(chosen.candidate.state)
        return chosen.candidate.state.x
    return None


def absent_for(seconds):
    identity = Identity(MotionModel(STATE, CAMERA, 0.25), 0.0, IdentityConfig())
    for _ in range(round(10 * seconds)):
        step(identity)
    return identity


def test_the_longer_the_absence_the_better_a_candidate_must_be():
    def is_taken(seconds, log_odds):
        identity = absent_for(seconds)
        return any(step(identity, None, sighting(40, log_odds)) for _ in range(100))

    assert is_taken(1, 1.2) and not is_taken(60, 1.2) and is_taken(60, 6)


def test_new_views_add_evidence_and_one_view_repeated_does_not():
    still, turning = absent_for(60), absent_for(60)
    assert not any(step(still, None, sighting(40, 1.5)) for _ in range(60))
    assert any(step(turning, None, sighting(40, 1.5, view=view)) for view in range(60))


def doubtfully_found():
    identity = absent_for(5)
    assert any(step(identity, None, sighting(40, 2.2)) for _ in range(10))
    return identity


def test_keeping_to_its_course_does_not_end_probation():
    identity = doubtfully_found()
    assert {step(identity, sighting(40, 9, looks=2.2)) for _ in range(300)} == {40}
    assert identity.phase is Phase.PROBATION and identity.belief < 3


def test_a_target_on_probation_is_given_up_when_it_stops_looking_right():
    identity = doubtfully_found()
    while step(identity, sighting(40, 9, looks=-3)):
        assert identity.target.frames < 50
    assert identity.was_mistaken and identity.phase is Phase.SEARCHING and identity.target.motion.state.x == STATE.x


def test_a_better_claimant_takes_over_and_what_was_learned_is_undone():
    identity = doubtfully_found()
    taken = [
        (step(identity, sighting(40, 9, looks=1), sighting(280, -2, looks=8)), identity.was_mistaken) for _ in "ab"
    ]
    assert taken == [(40, False), (280, True)]


def test_a_copy_that_was_seen_beside_the_target_stays_the_copy_when_the_target_turns_away():
    identity = absent_for(0)
    for looks in [5] * 10 + [-1] * 30:
        assert step(identity, sighting(160, 6, looks), sighting(40, -3, looks=5)) == 160
    assert identity.taken(STATE._replace(x=40)) > 0.8


def test_a_stranger_that_was_turned_down_is_not_taken_on_one_good_frame():
    unwarned, identity = absent_for(0), absent_for(0)
    for _ in range(3):
        assert step(identity, None, sighting(40, -4)) is None
    assert step(identity, None, sighting(40, 2)) is None
    assert step(unwarned, None, sighting(40, 2)) == 40
