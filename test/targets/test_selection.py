from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.targets import NEAREST, Point, parse_selection


@pytest.mark.parametrize(
    "value",
    [
        "1,2,3,4",
        " 1, 2, 3.0, 4\r\n",
        "1 2\t3  4",
        "1;2;3;4",
        "[1, 2, 3, 4]",
        "(1,2,3,4)",
        "'1,2,3,4'",
        "1e0,2,3,4",
        [1, 2, 3, 4],
        ["1", "2", "3", "4"],
        array("d", [1, 2, 3, 4]),
    ],
)
def test_a_box_however_it_is_typed(value):
    assert parse_selection(value) == Box(1, 2, 3, 4)


def test_points_nearest_and_nothing():
    assert isinstance(parse_selection("5,6"), Point)
    assert parse_selection([5, 6]) == (5, 6)
    assert {parse_selection(value) for value in ("nearest", " Nearest ", ["nearest"])} == {NEAREST}
    assert {parse_selection(value) for value in ("", "  ", "[]", [], None)} == {None}


@pytest.mark.parametrize(
    "value",
    ["1", "1,2,3", "1,5;2,5", "1,5 2,5", "a,b", "nan,1", "1,2,inf,4", "1,,2", 7, True, [True, False], [b"1", b"2"]],
)
def test_anything_else_is_refused_with_the_forms(value):
    with pytest.raises(ValueError, match="x,y,w,h or x,y"):
        parse_selection(value)


def test_an_empty_box_is_refused():
    with pytest.raises(ValueError, match="is empty"):
        parse_selection("1,2,0,4")


@given(st.text("0123456789,;. -e[]nearst", max_size=20))
def test_any_text_gives_a_selection_or_a_refusal(text):
    try:
        selection = parse_selection(text)
    except ValueError as error:
        assert "x,y" in str(error) or "empty" in str(error)
    else:
        assert selection in (None, NEAREST) or parse_selection(",".join(map(repr, selection))) == selection
