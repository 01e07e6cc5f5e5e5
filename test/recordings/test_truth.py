"""Truth files, as people really save them."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_tracker_ros.recordings.text import spreadsheet_safe
from rgbd_tracker_ros.recordings.truth import read_truth

STAMPS = [100 * 10**9, 101 * 10**9, 102 * 10**9]
TRUTH = {0: (10.5, 20, 30, 40), 1: None, 2: (1011, 21, 31, 41.25)}


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\nnan,nan,nan,nan\n1011,21,31,41.25",
        "\ufeff10.5\t20\t30\t40\r\n\r\nNaN\tNaN\tNaN\tNaN\r\n1011\t21\t31\t41.25\r\n\r\n",
        " 10.5   20  30 40 \r-nan(ind) NAN 1.#QNAN nan\r1011 21 31 41.25\r",
        "10,5;20;30;40\n#N/A;#N/A;#N/A;#N/A\n1011;21;31;41,25\n;;;\n",
        "10,5 20 30 40\nnan nan nan nan\n1011 21 31 41,25\n",
        '"10,5",20,30,40\n,,,\n"1.011,0",21,31,"41,25"\n',
        '10.5, 20, 30, 40,,\nNA, NA, NA, NA,,\n"1,011", 21, 31, 41.25,,\n',
        "Labels of 3 May, 2024\nframe,X,Y,Width,Height\n1,10.5,20,30,40\n2,0,0,0,0\n3,1011,21,31,41.25\n",
        "10,5;20;;30;40\nnan\n1.011;21;;31;41,25\n",
        "xmin,ymin,xmax,ymax\n10.5,20,40.5,60\nnan\n1011,21,1042,62.25\n",
        "# x1 y1 x2 y2\n10.5 20 40.5 60\nnan\n1011 21 1042 62.25\n",
        "x0,y0,x1,y1\n10.5,20,40.5,60\nnan\n1011,21,1042,62.25\n",
        "Top (px);Left (px);Bottom (px);Right (px)\n20;10,5;60;40,5\nnan\n21;1011;62,25;1042\n",
        "cx,cy,w,h\n25.5,40,30,40\nnan\n1026.5,41.625,31,41.25\n",
        "class,bbox_x_center,bbox_y_center,width,height\nmug,25.5,40,30,40\nmug,,,,\nmug,1026.5,41.625,31,41.25\n",
        "frame,x,y,w,h\n2,1011,21,31,41.25\n0,10.5,20,30,40\n1,nan,nan,nan,nan\n",
        '"10.5 20 30 40"\nnan,\n1011 21 31 41.25,\n',
        "sep=;\n1.05e1;20;30;40\nnan\n1011;21;31;41.25\n",
        "10.5,20,40.5,20,40.5,60,10.5,60\nnan\n1011,21,1042,21,1042,62.25,1011,62.25\n",
    ],
)
def test_truth_as_people_save_it(tmp_path, text):
    (path := tmp_path / "truth.txt").write_bytes(text.encode())
    assert read_truth(path, STAMPS) == TRUTH


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"1,2,3,4\n\n1,2O,3,4\n", "line 3: '2O' is not a number"),
        (b"1,2O,3,4\n1,2,3,4\n", "line 1: '2O' is not a number"),
        (b"xmin,ymin,across,down\n1,2,3,4\n", "line 1: head the box's columns"),
        (b"cx,cy,w,h\n0.5,0.5,0.1,0.2\n", "fractions of the image"),
        (b"frame,x,y,w,h\n0,1,2,3,4\n7,1,2,3,4\n", "line 3: .* frames 0 to 2, not 7"),
        (b"frame,x,y,w,h\n0,1,2,3,4\n0,5,2,3,4\n", "line 3: frame 0 already has another box"),
        (b"stamp,x,y,w,h\n7,1,2,3,4\n", "line 2: no frame has this stamp"),
        (b"frame,x,y,w,h\n#REF!,1,2,3,4\n1,1,2,3,4\n", "line 2: '#REF!' is not a number"),
        (b"1.5,5;2;3;4\n", "line 1: '1.5,5' is not a number"),
        (b"1,2,3\n", "line 1: expected x, y, w, h"),
        (b"1,nan,3,4\n", "line 1: expected x, y, w, h"),
        (b"1,2,-3,4\n", "line 1: .* negative"),
        (b"1,011;2;3;4\n", "line 1: the comma in '1,011' may mark decimals or thousands"),
        (b"10,5,20,30,40\n10,5,20,30,40\n10,5,20,30,40\n", "line 1: expected x, y, w, h"),
        (b"0,1,2,30,40\n1,1,2,30,38\n2,1,2,30,45\n", "line 1: expected x, y, w, h"),
        (b"1,2,3,4\n" * 2, "2 lines of boxes for 3 frames"),
        ("1,2,3,4\n".encode("utf-16"), "line 1: .*UTF-8"),
        (b"1" * 10**6, "line 1: .*limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_truth_names_the_file_line_and_cause(tmp_path, data, cause):
    (path := tmp_path / "truth.txt").write_bytes(data)
    with pytest.raises(ValueError, match=rf"truth\.txt.*{cause}"):
        read_truth(path, STAMPS)


@given(
    st.lists(st.sampled_from([*"0123456789,,,;.\t \n\r\"'-#xe\xff", "nan", "inf", "x,y,w,h\n", "1e308"]), max_size=40)
)
def test_any_text_gives_boxes_or_a_refusal(tmp_path_factory, pieces):
    (path := tmp_path_factory.getbasetemp() / "fuzzed.txt").write_text("".join(pieces), "latin-1")
    with suppress(ValueError):
        for box in filter(None, read_truth(path, STAMPS).values()):
            assert np.isfinite(box).all() and min(box.w, box.h) > 0


@pytest.mark.parametrize(
    "text",
    [
        "10.5,20,30,40\n0\n1011,21,31,41.25\n",
        "x;y;w;h\n10,5;20;30;40\n0;;;\n1011;21;31;41,25\n",
        "frame,x,y,w,h\n0,10.5,20,30,40\n2,1011,21,31,41.25\n",
        "timestamp,x,y,w,h\n100.01,10.5,20,30,40\n101.99,1011,21,31,41.25\n",
    ],
)
def test_truth_for_some_frames(tmp_path, text):
    (path := tmp_path / "truth.txt").write_text(text)
    assert read_truth(path, STAMPS) == {0: TRUTH[0], 2: TRUTH[2]}


def test_formulas_stay_text():
    assert [spreadsheet_safe(text) for text in ("=1+1", " @x", "-a", "mug")] == ["'=1+1", "' @x", "'-a", "mug"]
