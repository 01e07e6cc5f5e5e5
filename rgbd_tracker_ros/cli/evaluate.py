"""`rgbd-tracker evaluate`."""

from __future__ import annotations

import argparse
import logging
from contextlib import ExitStack
from pathlib import Path

from rgbd_tracker_ros.cli.options import add_source_options, add_tracker_parameters, source_options, tracker_parameters
from rgbd_tracker_ros.trackers import DEFAULT_TRACKER, TRACKERS

MAX_SWEEP_VALUES = 200  # in one sweep


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset",
        metavar="DATASET",
        help="a folder of labelled sequences or bags, or one of them; or the built-in scene:all or scene:NAME",
    )
    parser.add_argument(
        "--tracker",
        action="extend",
        nargs="+",
        type=str.lower,
        choices=TRACKERS,
        metavar="NAME",
        help=f"any of {', '.join(TRACKERS)} (default: {DEFAULT_TRACKER})",
    )
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="NAME=VALUES",
        help="also run with each of A,B,C or FIRST:LAST:STEP for a parameter; several are swept one at a time",
    )
    parser.add_argument("--jobs", type=int, metavar="N", help="processes to run (default: one for each core)")
    parser.add_argument("--truth", type=Path, metavar="FILE", help="the boxes of a single bag or sequence")
    add_source_options(parser)
    group = parser.add_argument_group("outputs", "The figures are always printed.")
    group.add_argument("--report", type=Path, metavar="FILE", help="a self-contained .html page")
    group.add_argument("--json", type=Path, metavar="FILE", help="every figure, overall and by sequence, as .json")
    group.add_argument("--submission", type=Path, metavar="FOLDER", help="the boxes, in Princeton's format")
    add_tracker_parameters(parser)


def run(args: argparse.Namespace) -> int:
    from rgbd_tracker_ros.cli.outputs import check_outputs
    from rgbd_tracker_ros.core.files import finished
    from rgbd_tracker_ros.evaluation.configs import tracker_configs
    from rgbd_tracker_ros.evaluation.experiment import evaluate, list_sources
    from rgbd_tracker_ros.evaluation.report import write_report
    from rgbd_tracker_ros.evaluation.results import as_text, write_json, write_submission

    if args.jobs is not None and args.jobs < 1:
        raise ValueError(f"--jobs must be 1 or more; got {args.jobs}")
    for option, path, suffixes in (("--report", args.report, (".html", ".htm")), ("--json", args.json, (".json",))):
        if path and path.suffix.lower() not in suffixes:
            raise ValueError(f"{option} must end in {suffixes[0]}; got {path.name}")
    if args.submission and args.submission.is_file():
        raise ValueError(f"--submission must name a folder, but {args.submission} is a file")
    configs = tracker_configs(args.tracker or [DEFAULT_TRACKER], tracker_parameters(args), _sweeps(args.sweep))
    sources, outputs = list_sources(args.dataset), [args.report, args.json, args.submission]
    if args.truth and len(sources) > 1:
        raise ValueError(f"--truth is for one recording, but {args.dataset} holds {len(sources)}")
    check_outputs(outputs, args.truth, *sources.values())

    with ExitStack() as stack:
        # Claimed before the run, so that a place that cannot be written is known at once.
        report, figures, submission = (path and stack.enter_context(finished(path)) for path in outputs)
        clips, results = evaluate(sources, configs, source_options(args), args.jobs)
        print(as_text(results), flush=True)
        if report:
            write_report(report, Path(args.dataset).resolve().name, clips, results)
        if figures:
            write_json(figures, results)
        if submission:
            write_submission(submission, results)
    if unlabelled := sum(not clip.is_scored for clip in clips):
        message = "%d of %d sequences have only a start box, so they were tracked but not scored"
        logging.getLogger("rgbd_tracker").warning(message, unlabelled, len(clips))
    return 0


def _sweeps(texts: list[str]) -> dict[str, list[float]]:
    sweeps: dict[str, list[float]] = {}
    for text in texts:
        name, _, listed = text.partition("=")
        try:
            values = _values(listed)
        except (ValueError, ArithmeticError):
            values = []
        if not 1 <= len(values) <= MAX_SWEEP_VALUES:
            raise ValueError(
                f"a sweep is NAME=A,B,C or NAME=FIRST:LAST:STEP, of 1 to {MAX_SWEEP_VALUES} values; got {text!r}"
            )
        sweeps.setdefault(name.strip().lower().replace("-", "_"), []).extend(values)
    return sweeps


def _values(text: str) -> list[float]:
    if ":" not in text:
        return [float(value) for value in text.split(",")]
    first, last, step = map(float, text.split(":"))
    count = min(int((last - first) / step + 1 + 1e-9), MAX_SWEEP_VALUES + 1)
    return [float(f"{first + index * step:.12g}") for index in range(count)]
