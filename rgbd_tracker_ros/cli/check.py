"""`rgbd-tracker check`."""

from __future__ import annotations

import argparse
import logging
import re
import time
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from rgbd_tracker_ros.cli.options import add_source, add_tracking, replay_settings

if TYPE_CHECKING:
    from rgbd_tracker_ros.replay.bags import StoredBag
    from rgbd_tracker_ros.replay.run import Settings
    from rgbd_tracker_ros.replay.tables import StoredResult

DIFFERS = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 0 if the replay matches, 1 if it differs, and 2 on bad input."
    add_source(parser)
    group = parser.add_argument_group(
        "comparison",
        "Every frame must have the same targets in the same states. A result from another processor or other "
        "libraries is compared more loosely, unless a tolerance is given.",
    )
    group.add_argument("--against", required=True, type=Path, metavar="FILE", help="a result from `track --out`")
    group.add_argument("--pixels", type=tolerance, metavar="N", help="for each edge of a box (default: 2)")
    group.add_argument("--metres", type=tolerance, metavar="N", help="for a position (default: 0.02)")
    group.add_argument("--junit", type=Path, metavar="FILE", help="write the outcome as JUnit XML")
    add_tracking(parser, default="as stored, like all other settings")


def tolerance(text: str) -> float:
    if not float(text) >= 0:
        raise ValueError(text)
    return float(text)


def run(args: argparse.Namespace) -> int:
    from rgbd_tracker_ros.cli.running import check_outputs

    check_outputs([args.junit], args.source, args.against)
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
    from rgbd_tracker_ros.replay.comparison import OTHER_MACHINE, SAME_MACHINE, compare, this_machine
    from rgbd_tracker_ros.replay.run import replay

    stored = _open_result(args.against)
    settings = replay_settings(args, stored.settings or _settings_from_first_frame(stored))
    if not settings.starts:
        raise ValueError(f"{args.against} has no settings and no box in frame 0: give --box, --point or --nearest")
    steps = replay(with_progress(open_recording(args.source, **vars(settings.options))), settings)
    given = {name: value for name in ("pixels", "metres") if (value := getattr(args, name)) is not None}
    from_elsewhere = not given and settings.machine not in ("", this_machine())
    tolerances = OTHER_MACHINE if from_elsewhere else SAME_MACHINE._replace(**given)
    matches, count, first = compare(steps, stored, tolerances)
    result = f"{args.against}{' (from another machine)' * from_elsewhere}"
    if matches:
        return True, f"{args.source} matches {result}, to {tolerances}"
    heading = f"{args.source} differs from {result} in {count} frame{'s' * (count > 1)}, starting with:"
    return False, "\n  ".join([heading, *first])


def _open_result(path: Path) -> StoredResult | StoredBag:
    from rgbd_tracker_ros.recordings.bags import BAG_FILE
    from rgbd_tracker_ros.replay.tables import StoredResult

    if not (path.is_dir() or BAG_FILE.fullmatch(path.name)):
        return StoredResult(path)
    from rgbd_tracker_ros.replay.bags import StoredBag

    return StoredBag(path)


def _settings_from_first_frame(stored: StoredResult | StoredBag) -> Settings:
    from rgbd_tracker_ros.replay.run import Settings

    logging.getLogger("rgbd_tracker").warning(
        "%s has lost its settings; using its first boxes and the defaults, where no option says otherwise", stored.path
    )
    return Settings([entry.box for entry in takewhile(lambda entry: entry.frame == 0, stored) if entry.box])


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
