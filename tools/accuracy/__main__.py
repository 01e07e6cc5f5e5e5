"""Scores the trackers on labelled sequences, side by side on one thread, and prints Markdown tables."""

from __future__ import annotations

import argparse
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from rgbd_tracker_ros.core import Tracker
from rgbd_tracker_ros.trackers import TRACKERS, create_tracker
from tools.accuracy.contenders import Contender, FusionFor, ablations
from tools.accuracy.passes import COLUMNS, ON_TARGET, Passes, by_room, room_successes
from tools.accuracy.sequences import Sequence, is_as_recorded, rooms_by_folder
from tools.accuracy.trials import trials
from tools.benchmark.peers import peers
from tools.benchmark.tables import row, table


def compare(options: argparse.Namespace) -> None:
    others = {name: partial(create_tracker, name) for name in TRACKERS if name != "fusion"} | peers(options.nano)
    contenders = {name: _anywhere(create) for name, create in others.items() if name in options.against}
    results = _scored(options, {"fusion": FusionFor(options.folds), **contenders})
    if nano := results.get("Nano"):
        best = max(np.arange(0, 1, 0.05), key=lambda least: by_room([a.from_confidence(least) for a in nano.answers]))
        row(f"Nano, absent under {best:.2f}", *nano.figures(best))
    answers = results["fusion"].answers
    table("fusion by room", "Room", "Success")
    for room, success in room_successes(answers).items():
        row(room, f"{success:.3f}")
    table("fusion's confidence", "Confidence", "Boxes", "Mean confidence", "On the target")
    for low, high in pairwise((0.5, 0.7, 0.9, 0.99, 1)):
        if boxes := [answer for answer in answers if low < answer.confidence <= high]:
            means = fmean(box.confidence for box in boxes), fmean(box.overlap >= ON_TARGET for box in boxes)
            row(f"{low} to {high}", len(boxes), *(f"{mean:.3f}" for mean in means))


def ablate(options: argparse.Namespace) -> None:
    without = {f"without {name}": FusionFor(options.folds, config) for name, config in ablations()}
    _scored(options, {"fusion": FusionFor(options.folds), **without})


def run_trials(options: argparse.Namespace) -> None:
    folders = {folder: room for folder, room in rooms_by_folder(options.data).items() if is_as_recorded(folder)}
    rooms, figures = (
        [*map(Sequence.read, {room: folder for folder, room in folders.items()}.values())],
        defaultdict(list),
    )
    for folder in folders:
        for name, value in trials(FusionFor(options.folds), Sequence.read(folder), rooms):
            figures[name].append(value)
    table("Trials", "Figure", "fusion")
    for name, values in figures.items():
        row(name, f"{fmean(values):.3f}")


def _anywhere(create: Callable[[], Tracker]) -> Contender:
    return lambda _: create()


def _scored(options: argparse.Namespace, contenders: dict[str, Contender]) -> dict[str, Passes]:
    results = {name: Passes() for name in contenders}
    for sequence in map(Sequence.read, rooms_by_folder(options.data)):
        for name, contender in contenders.items():
            for seed in range(options.starts):
                results[name].run(contender(sequence.room), sequence, seed)
    table("Accuracy", "Tracker", *COLUMNS)
    for name, passes in results.items():
        row(name, *passes.figures())
    return results


def main() -> None:
    parts = {"compare": compare, "ablate": ablate, "trials": run_trials}
    parser = argparse.ArgumentParser(prog="python -m tools.accuracy", description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("data", type=Path, help="sequences in the VOT layout, with masks")
    parser.add_argument(
        "--folds", type=Path, help="training's work folder: score each room by weights that never saw it"
    )
    parser.add_argument("--starts", type=int, default=3, help="passes through each sequence")
    parser.add_argument("--against", nargs="*", default=[], help="other trackers of ours, or KCF, CSRT, MOSSE and Nano")
    parser.add_argument("--nano", type=Path, help="the folder of TrackerNano's two ONNX files")
    options = parser.parse_args()
    if unknown := set(options.against) - {*TRACKERS, *peers(options.nano)}:
        parser.error(f"no tracker is called {unknown.pop()}; OpenCV's need its contrib modules, and Nano needs --nano")
    if not rooms_by_folder(options.data):
        parser.error(f"{options.data} holds no sequences")
    cv2.setNumThreads(1)
    parts[options.part](options)


if __name__ == "__main__":
    main()
