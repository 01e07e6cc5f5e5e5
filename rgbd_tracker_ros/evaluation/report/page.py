"""The report's sections."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

import numpy as np

from rgbd_tracker_ros.core import State
from rgbd_tracker_ros.evaluation.failures import TRACKER_COLOR, TRUTH_COLOR
from rgbd_tracker_ros.evaluation.report.charts import Line, plot, strip
from rgbd_tracker_ros.evaluation.report.markup import css_color, legend, tag
from rgbd_tracker_ros.evaluation.results import MEANINGS, Result, shown
from rgbd_tracker_ros.evaluation.runs import Clip
from rgbd_tracker_ros.evaluation.scores import DISTANCES, OVERLAPS, Outcome
from rgbd_tracker_ros.trackers import TRACKERS

MAX_FAILURES = 6  # pictures for each tracker
_PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")
_PRESENT, _ABSENT, _FAILED = "#55606e", "#dfe3e8", "#c4122f"
_STATE_COLORS = {
    State.VISIBLE: "#3cdc6e",
    State.PARTLY_OCCLUDED: "#ffcd28",
    State.OCCLUDED: "#ff8c3c",
    State.OUT_OF_VIEW: "#6eb9ff",
    State.LOST: "#ff5f69",
}


def write_report(path: Path, title: str, clips: Sequence[Clip], results: Sequence[Result]) -> None:
    plain = [result for result in results if result.config.swept is None]
    sections = [tag("h1", title), *_summary(clips, results)]
    if any(clip.is_scored for clip in clips):
        sections += [*_curves(plain), *_sweeps(results), *_by_sequence(clips, plain)]
    sections += [*_timelines(clips, plain), *_failures(plain)]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title}: rgbd_tracker evaluation"),
        tag("link", rel="icon", href="data:,"),
        tag("style", (files(__package__) / "style.css").read_text("utf-8")),
    )
    page = tostring(tag("html", head, tag("body", *sections), lang="en"), "unicode", "html")
    path.write_text(f"<!doctype html>\n{page}\n", "utf-8", "replace")


def _summary(clips: Sequence[Clip], results: Sequence[Result]) -> Iterator[Element]:
    labelled = sum(clip.is_scored for clip in clips)
    yield tag(
        "p",
        f"Sequences: {len(clips)}, of which {labelled} labelled. Frames: {sum(clip.length for clip in clips):,}. "
        "Each labelled sequence counts equally, and only its labelled frames after the first are scored.",
    )
    for tracker, parameters, swept in (result.config for result in results):
        if parameters and swept is None:
            yield tag("p", f"{tracker} ran with {', '.join(f'{key}={value:g}' for key, value in parameters.items())}.")
    rows = ([result.config.name, *map(shown, result.figures.values())] for result in results)
    yield _table([tag("th"), *(tag("th", name, title=meaning) for name, meaning in MEANINGS.items())], rows)
    terms = (part for name, meaning in MEANINGS.items() for part in (tag("dt", name), tag("dd", meaning)))
    yield tag("details", tag("summary", "What the figures mean"), tag("dl", *terms))


def _curves(results: Sequence[Result]) -> Iterator[Element]:
    success, precision, long_term = [], [], []
    for result in results:
        name, color, scores = result.config.name, _color(result.config.tracker), result.scores
        success.append(Line(f"{name} {shown(scores.area)}", color, OVERLAPS, scores.success_curve))
        precision.append(Line(f"{name} {shown(scores.precision)}", color, DISTANCES, scores.precision_curve))
        long_term.append(
            Line(f"{name} {shown(scores.f_score)}", color, scores.tracking_recall, scores.tracking_precision)
        )
    yield tag("h2", "Curves")
    yield tag(
        "div",
        plot("Success, with its area", "Overlap threshold", "Share of frames", success, (0, 1)),
        plot("Precision, with that at 20 px", "Centre error threshold, px", "Share of frames", precision, (0, 50)),
        plot("Long-term, with its F-score", "Tracking recall", "Tracking precision", long_term, (0, 1)),
        class_="plots",
    )


def _sweeps(results: Sequence[Result]) -> Iterator[Element]:
    points: dict[str, dict[str, list[tuple[float, float]]]] = {}
    for result in results:
        tracker, parameters, swept = result.config
        if swept is not None:
            points.setdefault(swept, {}).setdefault(tracker, []).append((parameters[swept], result.scores.success))
    plots = []
    for name, by_tracker in points.items():
        lines = [Line(tracker, _color(tracker), *np.transpose(pairs)) for tracker, pairs in by_tracker.items()]
        plots.append(plot(f"Success against {name}", name, "Success", lines, None))
    if plots:
        yield tag("h2", "Sweeps")
        yield tag("div", *plots, class_="plots")


def _by_sequence(clips: Sequence[Clip], results: Sequence[Result]) -> Iterator[Element]:
    names = ("success", "precision", "f_score")
    head = [tag("th", "sequence"), tag("th", "frames"), tag("th", "absent")]
    head += [tag("th", name, tag("small", result.config.name)) for name in names for result in results]
    rows = []
    for clip in clips:
        figures = [result.on(clip.name).figures for result in results]
        absent = str(list(clip.truth.values()).count(None)) if clip.is_scored else "-"
        rows.append([clip.name, str(clip.length), absent, *(shown(one[name]) for name in names for one in figures)])
    yield tag("h2", "By sequence")
    yield _table(head, rows)


def _timelines(clips: Sequence[Clip], results: Sequence[Result]) -> Iterator[Element]:
    states = [(state.value, color) for state, color in _STATE_COLORS.items()]
    yield tag("h2", "States against the truth")
    yield legend([("truth: visible", _PRESENT), ("truth: absent", _ABSENT), *states, ("failed frame", _FAILED)])
    for clip in clips:
        rows = [tag("h3", clip.name, tag("small", f" frames {clip.numbers.start} to {clip.numbers[-1]}"))]
        if clip.is_scored:
            labels = {number: _PRESENT if box else _ABSENT for number, box in clip.truth.items()}
            rows += [tag("span", "truth"), strip(map(labels.get, clip.numbers), "states")]
        for result in results:
            run = result.runs[clip.name]
            failed = {
                number: _FAILED for number, score in run.frame_scores.items() if score.outcome is not Outcome.SUCCESS
            }
            shades = {number: _STATE_COLORS[state] for number, state in run.states.items()}
            bars = tag(
                "div", strip(map(shades.get, clip.numbers), "states"), strip(map(failed.get, clip.numbers), "failed")
            )
            rows += [tag("span", result.config.name), bars]
        yield tag("section", *rows, class_="timeline")


def _failures(results: Sequence[Result]) -> Iterator[Element]:
    for result in results:
        found = [(name, run.failure) for name, run in result.runs.items() if run.failure]
        figures = []
        for name, (first, last, _, pictured, outcome, jpeg) in sorted(found, key=lambda one: -one[1].length):
            text = f" fails from frame {first} to {last}. Frame {pictured} is {outcome.value}."
            picture = tag("img", src=f"data:image/jpeg;base64,{b64encode(jpeg).decode()}", alt="colour and depth")
            figures.append(tag("figure", picture, tag("figcaption", tag("b", name), text)))
        if figures:
            yield tag("h2", f"The longest failures of {result.config.name}")
            yield legend([("truth", css_color(TRUTH_COLOR)), (result.config.name, css_color(TRACKER_COLOR))])
            yield tag("div", *figures[:MAX_FAILURES], class_="pictures")


def _table(head: Iterable[Element], rows: Iterable[Sequence[str]]) -> Element:
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows)
    return tag("div", tag("table", tag("thead", tag("tr", *head)), tag("tbody", *body)), class_="scrolls")


def _color(tracker: str) -> str:
    """The same in every report."""
    return _PALETTE[list(TRACKERS).index(tracker) % len(_PALETTE)]
