"""What the pointer's moves mean."""

from itertools import pairwise

from sample_recordings import shots
from toys import walk

from rgbd_tracker_ros.drawing.picking import MAX_LATER_FRAMES, Picking


def test_a_live_picture_is_held_from_the_press_until_the_choices_are_cleared():
    first, second, third = (shot.frame for shot in shots()[:3])
    picking = Picking(first, lambda frames, choices: [])
    assert picking.offer(second)
    picking.press(150, 100)
    assert not picking.offer(third)
    picking.release(999, -5, add=False)
    assert not picking.offer(third)
    assert (picking.frame, picking.choices) == (second, [(150, 0, 10, 101)])
    picking.clear()
    assert picking.offer(third)


def test_a_choice_that_is_refused_keeps_the_last_and_says_why():
    def preview(frames, choices):
        if choices[-1] == (5, 5):
            raise ValueError("nothing is there")
        return []

    picking = Picking(shots()[0].frame, preview)
    for place in (30, 20, 5):
        picking.press(place, place)
        picking.release(place + 1, place, add=False)
    assert (picking.choices, picking.message) == ([(20, 20)], "nothing is there")


def test_however_long_a_frame_is_held_a_bounded_and_even_trail_leads_to_the_newest():
    picking = Picking(walk(0), lambda frames, choices: [])
    picking.press(5, 5)
    for index in range(1, 400):
        picking.offer(frame := walk(0, stamp=index))
        picking.offer(frame)
        stamps = [0, *(later.stamp for later in picking.later)]
        assert stamps[-1] == index and len(stamps) <= MAX_LATER_FRAMES
        assert all(0 < after - before <= 1 + 3 * index / MAX_LATER_FRAMES for before, after in pairwise(stamps))
