"""A detector's boxes: starting by class, corrections, stable ids, and catching up."""

from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest
from toys import BYSTANDER, on, square, toy_frame, walk, walker

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.targets import MAX_TARGETS, PERSON, PRIMARY, ByClass, Candidate, Targets, parse_selection
from rgbd_tracker_ros.targets.requests import CATCH_UP_STEPS
from rgbd_tracker_ros.targets.target import Target
from rgbd_tracker_ros.trackers import TRACKERS


@cache
def people():
    return list(Scene("people", size=(320, 240), rate=15))


def by_id(report):
    return {sighting.id: sighting for sighting in report.sightings}


@pytest.mark.parametrize(
    ("text", "selection"),
    [(" Person ", PERSON), ("class:cell phone", ByClass("cell phone")), ("'Class: 0'", ByClass("0"))],
)
def test_words_are_read_and_written_back(text, selection):
    assert parse_selection(text) == parse_selection([str(selection)]) == selection


def test_a_class_waits_for_a_late_detector_and_takes_the_candidate_in_front():
    targets = Targets(history=2.0)
    targets.select(PRIMARY, ByClass("Cup"))
    for index in range(50):
        if index == 30:
            targets.offer([Candidate(walker(20), "dog")], walk(20).stamp)
        report = targets.update(walk(index))
        assert not report.sightings and "class 'Cup'" in report.refusals[0]
    targets.offer([Candidate(BYSTANDER, "cup", 0.9), Candidate(walker(38), "cup", 0.5)], walk(38).stamp)
    (sighting,) = targets.update(walk(50)).sightings
    assert on(sighting.estimate.box, walker(50)) and sighting.class_name == "Cup"


def test_person_uses_a_detector_if_there_is_one_and_depth_if_not():
    guided, unaided = Targets(), Targets()
    for targets in (guided, unaided):
        targets.select(PRIMARY, PERSON)
        assert "no upright person" in targets.update(walk(0)).refusals[0]
    guided.offer([Candidate(walker(1), "person")])
    assert on(guided.update(walk(1)).sightings[0].estimate.box, walker(1))
    (sighting,) = unaided.update(people()[0].frame).sightings
    assert sighting.class_name == "person" and any(on(one.box, sighting.estimate.box) for one in people()[0].objects)


@pytest.mark.parametrize(("every", "delay"), [(1, 0), (3, 4), (15, 8)])
def test_five_people_stay_five_ids(every, delay):
    targets, shots, random = Targets(history=2.0), people(), np.random.default_rng(0)
    targets.track_classes = ["person"]
    owners = defaultdict(Counter)
    for index, shot in enumerate(shots):
        if index >= delay and (index - delay) % every == 0:
            old = shots[index - delay]
            boxes = [one.box for one in old.objects if one.occluded_fraction < 0.5 and one.box.w > 12]
            noisy = [Box(*(box + random.normal(0, 0.02 * box.w, 4))) for box in boxes]
            targets.offer([Candidate(box, "person", random.random()) for box in noisy], old.frame.stamp)
        for one in targets.update(shot.frame).sightings:
            owners[one.id].update(
                truth.label for truth in shot.objects if truth.box and on(one.estimate.box, truth.box)
            )
    assert sorted(owners) == [f"person_{number}" for number in range(1, 6)]
    assert len({counts.most_common(1)[0][0] for counts in owners.values()}) == 5
    assert sum(counts.most_common(1)[0][1] for counts in owners.values()) > 0.95 * sum(
        map(Counter.total, owners.values())
    )


def test_an_object_that_is_long_gone_is_dropped_and_its_id_is_not_used_again():
    targets, seen = Targets(), []
    targets.track_classes = ["toy"]
    for second in range(12):
        things = [] if 2 <= second < 10 else [(square(100), 1, 2.0)]
        targets.offer([Candidate(box, "toy") for box, _, _ in things] + [Candidate(BYSTANDER, "chair")])
        seen.append(list(by_id(targets.update(toy_frame(*things, stamp=second)))))
    assert seen == [["toy_1"]] * 7 + [[]] * 3 + [["toy_2"]] * 2


def test_boxes_that_make_no_sense_are_ignored_and_a_crowd_leaves_room_for_the_primary_target():
    targets, shot = Targets(), Scene("sixteen", size=(320, 240))[0]
    targets.track_classes = ["thing"]
    bad = [Box(np.nan, 0, 5, 5), Box(0, 0, -5, 5), Box(1e9, 0, 5, 5), Box(0, 0, np.inf, 5)]
    targets.offer([Candidate(box, "thing") for box in bad + [one.box for one in shot.objects] * 2])
    assert len(targets.update(shot.frame).sightings) == MAX_TARGETS - 1
    targets.select(PRIMARY, ByClass("thing"))
    targets.offer([Candidate(shot.box, "thing")])
    assert on(by_id(targets.update(shot.frame))[PRIMARY].estimate.box, shot.box)


@pytest.mark.parametrize("tracker", TRACKERS)
def test_a_box_sent_again_keeps_the_velocity(tracker):
    targets = Targets(tracker, history=1.0)
    targets.select(PRIMARY, walker(0))
    for index in range(40):
        if index % 5 == 4:
            targets.select(PRIMARY, walker(index - 3)._replace(w=38), walk(index - 3).stamp)
        estimate = targets.update(walk(index)).sightings[0].estimate
        assert on(estimate.box, walker(index))
        assert index < 10 or estimate.velocity[0] == pytest.approx(0.69, abs=0.2)


def test_a_box_sent_again_corrects_one_that_was_off():
    targets = Targets("depth_context", history=1.0)
    targets.select(PRIMARY, walker(0))
    targets.update(walk(0))
    wider = walker(1)._replace(w=64)
    targets.select(PRIMARY, wider)
    assert targets.update(walk(1)).sightings[0].estimate.box.overlap(wider) > 0.9


def test_fifteen_late_boxes_catch_up_over_several_frames(monkeypatch):
    shots, targets = list(Scene("sixteen", size=(320, 240)))[:80], Targets(history=2.0)
    for shot in shots[:58]:
        targets.update(shot.frame)
    for number, truth in enumerate(shots[0].objects[:15]):
        targets.select(str(number), truth.box, shots[0].frame.stamp)
    steps, advance = Counter(), Target.advance
    monkeypatch.setattr(Target, "advance", lambda *arguments: (steps.update([index]), advance(*arguments)))
    for index in range(58, 80):
        report = targets.update(shots[index].frame)
        assert not report.refusals
    assert max(steps.values()) <= CATCH_UP_STEPS + 15
    assert [on(by_id(report)[str(n)].estimate.box, shots[79].objects[n].box) for n in range(15)] == [True] * 15
