from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import BYSTANDER, on, square, toy_frame, walk, walker

from rgbd_tracker_ros.core import Box, Frame, State
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.targets import MAX_TARGETS, NEAREST, PRIMARY, Point, Targets
from rgbd_tracker_ros.targets.history import MAX_BYTES, MAX_FRAMES, History
from rgbd_tracker_ros.trackers import TRACKERS


def boxes(report):
    return {sighting.id: sighting.estimate.box for sighting in report.sightings}


def play(targets, indices):
    return [targets.update(walk(index)) for index in indices][-1]


def following():
    targets = Targets()
    targets.select(PRIMARY, walker(0))
    return targets


@pytest.mark.parametrize(
    ("selection", "truth"), [(walker(0), walker(9)), (Point(40, 120), walker(9)), (NEAREST, BYSTANDER)]
)
def test_each_way_of_selecting(selection, truth):
    targets = Targets()
    targets.select(PRIMARY, selection)
    assert on(boxes(play(targets, range(10)))[PRIMARY], truth)


def test_nearest_waits_until_something_is_there():
    targets = Targets()
    targets.select(PRIMARY, NEAREST)
    blind = Frame(walk(0).color, np.zeros((240, 320), np.uint16), 99.0)
    report = targets.update(blind)
    assert not report.sightings and "cannot start 'primary'" in report.refusals[0]
    assert on(boxes(play(targets, [0]))[PRIMARY], BYSTANDER)


def test_a_refused_selection_leaves_the_old_target():
    targets = following()
    play(targets, range(3))
    targets.select(PRIMARY, Box(900, 0, 10, 10))
    report = play(targets, [3])
    assert "outside the 320x240 image" in report.refusals[0]
    assert on(boxes(report)[PRIMARY], walker(3))
    assert not play(targets, [4]).refusals


def test_labels_stay_with_their_ids_up_to_the_limit():
    scene, targets = Scene("sixteen"), Targets()
    for number, truth in enumerate(scene[0].objects):
        targets.select(f"id{number}", truth.box)
    with pytest.raises(ValueError, match=f"{MAX_TARGETS} targets is the limit"):
        targets.select("one too many", square(0))
    targets.update(scene[0].frame)
    targets.remove("id3")
    targets.select("id5", scene[1].objects[5].box)
    for index in range(1, 10):
        report = targets.update(scene[index].frame)
    assert [(one.id, one.label) for one in report.sightings] == [(f"id{n}", n + 1) for n in range(16) if n != 3]
    assert all(on(one.estimate.box, scene[9].objects[one.label - 1].box) for one in report.sightings)
    targets.reset()
    assert targets.update(scene[10].frame) == ([], [])


def test_an_object_keeps_its_id_unless_it_is_made_primary():
    targets = Targets()
    targets.select("first", walker(0))
    targets.select("second", walker(0)._replace(x=22))
    report = play(targets, [0])
    assert list(boxes(report)) == ["first"] and "already followed as 'first'" in report.refusals[0]
    targets.select(PRIMARY, walker(1))
    assert list(boxes(play(targets, [1]))) == [PRIMARY]


def test_two_ids_can_swap_objects_in_one_frame():
    targets = following()
    targets.select("other", BYSTANDER)
    play(targets, [0])
    targets.select("other", walker(1))
    targets.select(PRIMARY, BYSTANDER)
    report = play(targets, [1])
    assert on(boxes(report)["other"], walker(1)) and on(boxes(report)[PRIMARY], BYSTANDER) and not report.refusals


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_twin_that_walks_over_a_target_does_not_carry_off_its_id(tracker):
    targets, still = Targets(tracker), square(140)
    targets.select(PRIMARY, still)
    targets.select("twin", walker(10))
    for index in range(10, 75):
        found = boxes(targets.update(toy_frame((still, 1, 2.0), (walker(index), 1, 1.8), stamp=index / 30)))
        assert None in found.values() or found[PRIMARY].overlap(found["twin"]) < 0.5
    assert on(found["twin"], walker(74))
    assert found[PRIMARY] is None or on(found[PRIMARY], still)


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_target_that_vanishes_never_settles_on_its_twin(tracker):
    targets, twin = Targets(tracker), square(142)
    targets.select(PRIMARY, square(100))
    targets.select("twin", twin)
    for index in range(60):
        things = [(twin, 1, 2.0)] + [(square(100), 1, 2.0)] * (index < 5)
        found = boxes(targets.update(toy_frame(*things, stamp=index / 30)))
        assert index < 5 or (on(found["twin"], twin) and not on(found[PRIMARY], twin))


def test_seconds_unseen_count_on_through_a_clock_step():
    targets = following()
    play(targets, range(5))
    screen = (Box(0, 0, 320, 240), 7, 0.8)
    stamps = [100 + 5 / 30, 100 + 6 / 30, 3.0, 3.0 + 1 / 30]
    unseen = [targets.update(toy_frame(screen, stamp=stamp)).sightings[0].seconds_unseen for stamp in stamps]
    assert unseen == pytest.approx([1 / 30, 2 / 30, 3 / 30, 4 / 30])


def test_a_box_stamped_in_the_past_catches_up_to_the_same_result():
    late, prompt = Targets(history=2.0), Targets()
    play(late, range(40))
    late.select(PRIMARY, walker(10), walk(10).stamp + 0.004)
    prompt.select(PRIMARY, walker(10))
    assert boxes(play(late, [40])) == boxes(play(prompt, range(10, 41)))


def test_a_box_older_than_the_history_is_refused():
    targets = Targets(history=0.5)
    play(targets, range(40))
    targets.select(PRIMARY, walker(5), walk(5).stamp)
    report = play(targets, [40])
    assert not report.sightings and "1.17 s old" in report.refusals[0]


def test_a_box_from_before_a_clock_step_starts_on_its_own_frame():
    targets = Targets(history=2.0)
    for index in range(30):
        targets.update(walk(index, stamp=(100 if index < 15 else 50) + index / 30))
    targets.select(PRIMARY, walker(5), 100 + 5 / 30)
    assert on(boxes(targets.update(walk(30, stamp=51.0)))[PRIMARY], walker(30))


@pytest.mark.parametrize("shape", [(8, 8), (1080, 1920)])
def test_the_history_is_bounded_in_frames_and_bytes(shape):
    history, color, depth = History(60.0), np.zeros((*shape, 3), np.uint8), np.zeros(shape, np.uint16)
    for index in range(300):
        history.add(Frame(color, depth, index / 2000))
    assert len(history.since(0.0)) == min(MAX_FRAMES, MAX_BYTES // (color.nbytes + depth.nbytes))


@pytest.mark.parametrize("first", [0, 3, 40])
def test_a_recording_that_starts_over_restarts_the_target_even_without_its_first_frames(first):
    targets = following()
    first_pass = [boxes(play(targets, [index])) for index in range(60)]
    for _ in range(2):
        again = [boxes(play(targets, [index])) for index in range(first, 60)]
        assert all(on(found[PRIMARY], walker(index)) for index, found in enumerate(again, first))
        assert first or again == first_pass


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_target_that_was_lost_starts_over_with_the_recording(tracker):
    screen = (Box(0, 0, 320, 240), 3, 0.8)
    frames = [walk(index) if index < 5 else toy_frame(screen, stamp=100 + index / 30) for index in range(40)]
    targets = Targets(tracker)
    targets.select(PRIMARY, walker(0))
    first_pass = [targets.update(frame).sightings[0] for frame in frames]
    again = [targets.update(frame).sightings[0] for frame in frames]
    assert first_pass[-1].estimate.box is None and again[0].seconds_unseen == 0
    assert [one.estimate.box for one in again] == [one.estimate.box for one in first_pass]


@pytest.mark.parametrize("selection", [walker(0), Point(40, 120)])
def test_a_configured_target_finds_the_first_frame_of_a_loop_that_was_joined_late(selection):
    def shot(index):
        """Something else takes the walker's first place."""
        return toy_frame((walker(index), 1, 2.0), *[(walker(0), 5, 2.5)] * (index >= 15), stamp=100 + index / 30)

    late, prompt = Targets(), Targets()
    for targets in (late, prompt):
        targets.select(PRIMARY, selection)
    assert on([boxes(late.update(shot(index))) for index in range(15, 40)][-1][PRIMARY], walker(0))
    second, third = ([boxes(late.update(shot(index))) for index in range(40)] for _ in range(2))
    assert not any(on(found[PRIMARY], walker(0)) for found in second[15:])
    assert third == [boxes(prompt.update(shot(index))) for index in range(40)]


def pointed_at_nothing():
    """The walker has left the configured point by the first frame."""
    targets = Targets()
    targets.select(PRIMARY, Point(40, 120))
    assert "cannot start" in targets.update(walk(25)).refusals[0]
    assert play(targets, range(26, 40)) == ([], [])
    return targets


def test_a_configured_point_that_found_nothing_in_mid_loop_starts_with_the_recording():
    late, prompt = pointed_at_nothing(), Targets()
    prompt.select(PRIMARY, Point(40, 120))
    assert on(boxes(play(late, range(40)))[PRIMARY], walker(39))
    assert all(boxes(play(late, [index])) == boxes(play(prompt, [index])) for index in range(40))


def test_a_configured_point_that_found_nothing_is_not_tried_again_after_a_clock_step():
    targets = pointed_at_nothing()
    for index in range(40):
        assert targets.update(toy_frame((Box(10, 20, 200, 200), 5, 2.0), stamp=walk(index).stamp)) == ([], [])


@pytest.mark.parametrize("stamp", [100.0, 40.0, 5000.0])
def test_a_clock_step_never_puts_the_old_box_on_what_is_there_now(stamp):
    """Not even a step to the very stamp that the target began on."""
    targets = following()
    play(targets, range(50))
    for index in range(50, 60):
        frame = toy_frame((walker(index), 1, 2.0), (walker(0), 5, 2.0), stamp=stamp + (index - 50) / 30)
        assert on(boxes(targets.update(frame))[PRIMARY], walker(index))


def test_a_loop_does_not_bring_back_a_target_that_was_replaced():
    targets = following()
    play(targets, range(10))
    targets.select(PRIMARY, BYSTANDER)
    play(targets, range(10, 20))
    assert all(on(boxes(play(targets, [index]))[PRIMARY], BYSTANDER) for index in range(20))


def test_a_new_tracker_takes_over_only_in_plain_view():
    targets, fresh = following(), Targets("depth_context")
    play(targets, range(5))
    with pytest.raises(ValueError, match="unknown tracker"):
        targets.use("guess", {})
    targets.use("depth_context", {})
    hidden = targets.update(toy_frame((Box(0, 0, 320, 240), 7, 0.8), stamp=100 + 5 / 30))
    assert boxes(hidden) == {PRIMARY: None}
    for index in range(6, 30):
        estimate = play(targets, [index]).sightings[0].estimate
        if estimate.state is State.VISIBLE:
            break
    fresh.select(PRIMARY, estimate.box)
    assert on(estimate.box, walker(index))
    assert boxes(play(targets, range(index + 1, 40))) == boxes(play(fresh, range(index, 40)))


IDS = st.sampled_from([PRIMARY, "a", "b"])
SELECTIONS = st.sampled_from([walker(0), walker(3), BYSTANDER, Point(160, 40), Point(-5, 1e9), NEAREST, square(999)])
STEPS = st.one_of(
    st.tuples(st.just("select"), IDS, SELECTIONS, st.none() | st.floats(95, 105)),
    st.tuples(st.just("remove"), IDS),
    st.tuples(st.just("update"), st.integers(0, 6).map(walk)),
)


@settings(max_examples=40)
@given(st.lists(STEPS, min_size=5, max_size=25))
def test_any_order_of_events_keeps_ids_labels_and_objects_apart(steps):
    targets = Targets(history=1.0)
    for name, *arguments in steps:
        if report := getattr(targets, name)(*arguments):
            assert len({one.label for one in report.sightings}) == len(boxes(report)) == len(report.sightings)
            for one, other in combinations([one.estimate for one in report.sightings if one.estimate.box], 2):
                assert (one.mask & other.mask).sum() <= (one.mask | other.mask).sum() / 2
