"""A tracker config's figures, written as a table, as JSON or as Princeton's text files."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from rgbd_tracker_ros.evaluation.configs import TrackerConfig
from rgbd_tracker_ros.evaluation.runs import Run
from rgbd_tracker_ros.evaluation.scores import Scores
from rgbd_tracker_ros.trackers import checked_parameters

FORMAT = "rgbd_tracker evaluation", 1

MEANINGS = {
    "success": "The share of frames with an overlap of 0.5 or more, or rightly without a box",
    "type_1": "The share of frames with a badly placed box",
    "type_2": "The share of frames with a box while the target is absent",
    "type_3": "The share of frames with no box while the target is visible",
    "success_by_frame": "Success, with each frame counting equally instead of each sequence",
    "precision": "The share of frames that show the target in which the box's centre is within 20 pixels",
    "area": "The area under the success curve",
    "f_score": "VOT's long-term F-score, at the best threshold on confidence",
    "mean_ms": "The mean processor time to track a frame, on one thread and without decoding",
    "p99_ms": "Its 99th percentile",
}


@dataclass(frozen=True)
class Result:
    """One tracker config's runs over a data set."""

    config: TrackerConfig
    runs: dict[str, Run]  # by sequence

    @cached_property
    def scores(self) -> Scores:
        return Scores.of([list(run.frame_scores.values()) for run in self.runs.values()])

    @cached_property
    def figures(self) -> dict[str, float]:
        """Those in MEANINGS."""
        times = 1000 * np.array([seconds for run in self.runs.values() for seconds in run.seconds] or [math.nan])
        speed = {"mean_ms": float(times.mean()), "p99_ms": float(np.percentile(times, 99))}
        return {name: speed[name] if name in speed else getattr(self.scores, name) for name in MEANINGS}

    def on(self, sequence: str) -> Result:
        return Result(self.config, {sequence: self.runs[sequence]})


def shown(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"


def as_text(results: Sequence[Result]) -> str:
    """Success by sequence, without the sweeps, and then every config's figures."""
    plain = [result for result in results if result.config.swept is None]
    by_sequence = [["success", *(result.config.name for result in plain)]] + [
        [name, *(shown(result.on(name).scores.success) for result in plain)] for name in plain[0].runs
    ]
    overall = [["", *MEANINGS]] + [[result.config.name, *map(shown, result.figures.values())] for result in results]
    return f"{_aligned(by_sequence)}\n\n{_aligned(overall)}"


def write_json(path: Path, results: Iterable[Result]) -> None:
    def known(figures: dict[str, float]) -> dict[str, float | None]:
        return {name: None if math.isnan(value) else value for name, value in figures.items()}

    entries = [
        {
            "name": result.config.name,
            "tracker": result.config.tracker,
            "parameters": asdict(checked_parameters(result.config.tracker, **result.config.parameters)),
            "swept": result.config.swept,
            "overall": known(result.figures),
            "sequences": {name: known(result.on(name).figures) for name in result.runs},
        }
        for result in results
    ]
    path.write_text(json.dumps({"format": FORMAT[0], "version": FORMAT[1], "results": entries}, indent=1), "utf-8")


def write_submission(folder: Path, results: Iterable[Result]) -> None:
    """A folder for each config, a file for each sequence, and a line of left, top, right, bottom for each frame."""
    for result in results:
        for name, run in result.runs.items():
            path = folder / result.config.name.replace(" ", "-") / f"{name}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            lines = (
                f"{box.x:.2f},{box.y:.2f},{box.x + box.w:.2f},{box.y + box.h:.2f}\n" if box else "NaN,NaN,NaN,NaN\n"
                for box in map(run.boxes.get, run.numbers)
            )
            path.write_text("".join(lines), "ascii")


def _aligned(rows: list[list[str]]) -> str:
    rows = [["".join(letter if letter.isprintable() else "?" for letter in cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows)
