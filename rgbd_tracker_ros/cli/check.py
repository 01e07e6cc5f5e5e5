"""`rgbd-tracker check`."""

from __future__ import annotations

import argparse
import logging
import re
import time
from collections.abc import Generator, Iterable
from contextlib import closing, nullcontext
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from rgbd_tracker_ros.cli.options import add_source, add_tracking, replay_settings

if TYPE_CHECKING:
    from rgbd_tracker_ros.replay.comparison import FrameComparison
    from rgbd_tracker_ros.replay.entries import StoredResult
    from rgbd_tracker_ros.replay.run import Settings

DIFFERS = 1
_TOLERANCES = {
    "pixels": "for each edge of a box (default: 2)",
    "metres": "for positions and sizes, and for velocities in each second (default: 0.02)",
    "fraction": "for confidence, the occluded fraction, and the share of a mask (default: 0.02)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 if the replay matches, 1 if it differs, and 2 on bad input."
    add_source(parser)
    group = parser.add_argument_group("comparison", "Everything that the result holds is compared, in every frame.")
    group.add_argument("--against", required=True, type=Path, metavar="FILE", help="a result from `track --out`")
    for name, meaning in _TOLERANCES.items():
        group.add_argument(f"--{name}", type=tolerance, metavar="N", help=meaning)
    group.add_argument(
        "--loose",
        action="store_true",
        help="for a result from another machine: in 90%% of frames, boxes must overlap by 0.5 and positions lie "
        "within 0.2 m",
    )
    group.add_argument("--junit", type=Path, metavar="FILE", help="write the outcome as JUnit XML")
    group.add_argument("--video", type=Path, metavar="FILE", help="the stored and the new result, as .mp4 or .webm")
    add_tracking(parser, default="as stored, like all other settings")


def tolerance(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(text)
    return float(text)


def run(args: argparse.Namespace) -> int:
    from rgbd_tracker_ros.cli.outputs import check_outputs

    check_outputs([args.junit, args.video], args.source, args.against)
    began = time.perf_counter()
    try:
        matches, outcome = _compare(args)
    except (ValueError, OSError) as error:
        _write_junit(args, began, "error", str(error))
        raise
    _write_junit(args, began, "failure", "" if matches else outcome)
    print(outcome)
    return 0 if matches else DIFFERS


def _compare(args: argparse.Namespace) -> tuple[bool, str]:
    from rgbd_tracker_ros.cli.running import with_progress
    from rgbd_tracker_ros.recordings import open_recording
    from rgbd_tracker_ros.replay.comparison import LOOSE, STRICT, compare, this_machine, verdict
    from rgbd_tracker_ros.replay.run import replay

    stored = open_result(args.against)
    settings = replay_settings(args, stored.settings or _settings_from_first_frame(stored))
    if not settings.starts:
        raise ValueError(
            f"{args.against} has no settings and no box in its first frame: give --box, --point or --nearest"
        )
    recording = open_recording(args.source, **vars(settings.options))
    given = {name: value for name in _TOLERANCES if (value := getattr(args, name)) is not None}
    tolerances = (LOOSE if args.loose else STRICT)._replace(**given)
    comparisons = compare(replay(with_progress(recording), settings), stored, tolerances)
    with (
        closing(_filmed(comparisons, args.video, recording.rate)) if args.video else nullcontext(comparisons) as frames
    ):
        matches, count, first = verdict(frames, tolerances)
    if matches:
        return True, f"{args.source} matches {args.against}, to {tolerances}"
    lines = [f"{args.source} differs from {args.against} in {count} frame{'s' * (count > 1)}, starting with:", *first]
    if settings.machine not in ("", this_machine()) and not args.loose:
        lines.append("It was stored with another processor or other libraries; --loose allows for their rounding.")
    return False, "\n  ".join(lines)


def _filmed(comparisons: Iterable[FrameComparison], path: Path, rate: float) -> Generator[FrameComparison, None, None]:
    from rgbd_tracker_ros.drawing.differences import draw_stored
    from rgbd_tracker_ros.drawing.overlay import draw_overlay
    from rgbd_tracker_ros.drawing.video import VideoWriter

    with VideoWriter(path, rate) as video:
        for one in comparisons:
            if one.step:
                image = draw_overlay(one.step.capture.frame, one.step.sightings, one.number)
                draw_stored(image, {entry.id: entry.box for entry in one.stored if entry.box}, bool(one.differences))
                video.write(image)
            yield one


def open_result(path: Path) -> StoredResult:
    from rgbd_tracker_ros.recordings.bags import BAG_FILE
    from rgbd_tracker_ros.replay.tables import StoredTable

    if not (path.is_dir() or BAG_FILE.fullmatch(path.name)):
        return StoredTable(path)
    from rgbd_tracker_ros.replay.bags import StoredBag

    return StoredBag(path)


def _settings_from_first_frame(stored: StoredResult) -> Settings:
    from rgbd_tracker_ros.replay.run import Settings

    logging.getLogger("rgbd_tracker").warning(
        "%s has lost its settings; using its first boxes and the defaults, where no option says otherwise", stored.path
    )
    first = next(iter(stored)).frame
    return Settings([entry.box for entry in takewhile(lambda entry: entry.frame == first, stored) if entry.box])


def _write_junit(args: argparse.Namespace, began: float, kind: str, text: str) -> None:
    """One test case, which has a `failure` or an `error` if there is any text."""
    from rgbd_tracker_ros.core.files import finished

    if args.junit is None:
        return
    # XML has no way to write control characters, which a file's name may have.
    name, text = (re.sub(r"[\0-\10\13-\37\ud800-\udfff\ufffe\uffff]", "?", part) for part in (args.source, text))
    seconds = f"{time.perf_counter() - began:.3f}"
    counts = {"tests": "1", "failures": "0", "errors": "0"} | ({f"{kind}s": "1"} if text else {})
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", counts, name="rgbd-tracker", time=seconds)
    case = ElementTree.SubElement(suite, "testcase", classname="rgbd_tracker.check", name=name, time=seconds)
    if text:
        ElementTree.SubElement(case, kind, message=text.partition("\n")[0]).text = text
    with finished(args.junit) as draft:
        ElementTree.ElementTree(suites).write(draft, encoding="utf-8", xml_declaration=True)
