"""What the pointer's moves mean."""

from sample_recordings import shots

from rgbd_tracker_ros.drawing.picking import Picking


def test_a_live_picture_is_held_from_the_press_until_the_choices_are_cleared():
    first, second, third = (shot.frame for shot in shots()[:3])
    picking = Picking(first, lambda frame, choices: [])
    assert picking.offer(second)
    picking.press(150, 100)
    assert not picking.offer(third)
    picking.release(999, -5, add=False)
    assert not picking.offer(third)
    assert (picking.frame, picking.choices) == (second, [(150, 0, 10, 101)])
    picking.clear()
    assert picking.offer(third)


def test_a_choice_that_is_refused_keeps_the_last_and_says_why():
    def preview(frame, choices):
        if choices[-1] == (5, 5):
            raise ValueError("nothing is there")
        return []

    picking = Picking(shots()[0].frame, preview)
    for place in (30, 20, 5):
        picking.press(place, place)
        picking.release(place + 1, place, add=False)
    assert (picking.choices, picking.message) == ([(20, 20)], "nothing is there")
