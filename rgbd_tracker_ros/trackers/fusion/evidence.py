"""The case for a candidate: each cell where the target is expected is explained, and the findings are weighed."""

from __future__ import annotations

import math
from typing import NamedTuple

from rgbd_tracker_ros.trackers.fusion.body import CELLS
from rgbd_tracker_ros.trackers.fusion.layers import BEHIND, COVERED, HOLE, LEVEL, OUTSIDE
from rgbd_tracker_ros.vision.kernel import Grid, Stack, f32, kernel

W = dict(
    bias=-1.4,
    color=10,
    rel=0.5,
    ncc=6.5,
    contrast=3,
    behind=0.0,
    motion=1.05,
    other=5,
    nl=0.8,
    lo=-4.5,
    nr=0.25,
    free=0.8,
    far=0.8,
    exp=0.35,
    fr=0.6,
    fu=0.45,
    rt=5.0,
    cap=0.5,
    prob=0.4,
    pl=0.6,
    front=2.5,
    fresh=1.5,
    held=1,
    beat=2.0,
    gain=2.0,
    base=0.5,
    absent=0.3,
    flat=3.0,
    slack=0.5,
)


class Account(NamedTuple):
    """Shares of the expected shape."""

    seen: float
    hidden: float  # by something nearer
    outside: float  # the image
    seen_through: float
    holes: float
    contrast: float  # how much better the shape fits the target's colours and depth than its rim does

    @property
    def in_view(self) -> float:
        return max(1 - self.hidden - self.outside, 0.05)


class Evidence(NamedTuple):
    account: Account
    colors: float  # likeness, up to 1
    texture: float
    detached: float  # shares of the mask
    bystander: float
    dark: bool

    @property
    def likeness(self) -> float:
        """Log odds from appearance alone."""
        account = self.account
        return (
            W["color"] * (self.colors - 0.8)
            + W["ncc"] * (self.texture * math.sqrt(account.seen) - 0.3)
            + W["contrast"] * (account.contrast - 0.3)
            - W["behind"] * (account.seen_through / account.in_view - 0.1)
        )


class Judge:
    """Knows how like itself the target usually looks, and how like it other things have looked."""

    def __init__(self) -> None:
        self._usual, self._rival = 2.5, -4.0
        self._credit = math.inf
        self._contrast = 0.4

    def log_odds(self, evidence: Evidence, plausibility: float, exposed: float, unseen: float, front: float) -> float:
        """Either the target kept to its course, or it left it and is to be known by its looks."""
        likeness = evidence.likeness
        stayed = (
            W["bias"]
            + W["motion"] * plausibility
            + W["nl"] * max(likeness - W["rel"] * (self._usual - 2), W["lo"])
            - W["nr"] * self._rival
            + W["free"] * evidence.detached
            - W["front"] * front
        )
        returned = (
            W["far"]
            + math.log(0.02 + exposed / (exposed + W["exp"]))
            + likeness
            - W["fr"] * self._rival
            - W["fu"] * self._usual
        )
        returned = min(returned, likeness - self._rival - W["beat"])
        doubts = (W["other"] + W["fresh"] * math.exp(-unseen / 0.7)) * evidence.bystander
        if not evidence.dark:
            doubts += W["flat"] * min(max(0.3 * self._contrast - evidence.account.contrast, 0) / 0.15, 1)
        return min(
            math.log(math.exp(stayed) + math.exp(returned)) - doubts, max(likeness + self._credit, returned - doubts)
        )

    def note_sighting(self, evidence: Evidence, log_odds: float, absence: float, period: float) -> None:
        likeness = evidence.likeness
        if absence > W["absent"]:
            self._credit = log_odds - likeness + W["slack"]
        self._credit += min(period, 0.2) * W["gain"] * (W["base"] + max(likeness - self._rival - 1, 0))

    def note_target(self, evidence: Evidence, rate: float) -> None:
        self._contrast += rate * (evidence.account.contrast - self._contrast)
        self._usual += 0.5 * rate * (evidence.likeness - self._usual)

    def note_rivals(self, rivals: list[Evidence], elapsed: float) -> None:
        faded = self._rival + (-4 - self._rival) * min(elapsed / W["rt"], 1)
        self._rival = min(max([faded, *(rival.likeness for rival in rivals)]), W["cap"])


@kernel
def explain(mask: Grid, layers: Stack, shape: Grid, odds: Grid) -> tuple[float, float, float, float, float, float]:
    """The fields of an Account."""
    total, seen, covered, outside, behind, holes = f32(1e-3), f32(0), f32(0), f32(0), f32(0), f32(0)
    inner, outer, rim = f32(0), f32(0), f32(30)
    for row in range(CELLS):
        for column in range(CELLS):
            weight = shape[row, column] * shape[row, column]
            on_rim = f32(shape[row, column] < f32(0.2)) * f32(shape[row, column] > f32(0.01))
            fit = (
                (layers[LEVEL, row, column] + layers[HOLE, row, column])
                * odds[row, column]
                / (f32(1) + odds[row, column])
            )
            total += weight
            seen += weight * f32(mask[row, column] > f32(0.5))
            covered += weight * layers[COVERED, row, column]
            outside += weight * layers[OUTSIDE, row, column]
            behind += weight * layers[BEHIND, row, column]
            holes += weight * layers[HOLE, row, column]
            inner, outer = inner + weight * fit, outer + on_rim * fit
            rim += on_rim * (f32(1) - layers[COVERED, row, column])
    contrast = inner / max(total - covered, f32(1)) - outer / rim
    return (
        seen / total,
        max(covered - outside, f32(0)) / total,
        outside / total,
        behind / total,
        holes / total,
        contrast,
    )
