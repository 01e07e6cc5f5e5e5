"""Whether a candidate is the target. Likenesses, weights and results here are all log odds."""

import math

from rgbd_tracker_ros.trackers.fusion.body import Body
from rgbd_tracker_ros.trackers.fusion.course import Course
from rgbd_tracker_ros.trackers.fusion.evidence import Evidence

STAYED, RETURNED = -1.4, 0.8  # the starting odds of the two ways in which a candidate can be the target
BYSTANDER = 5.5  # against one that is wholly known to be something else
IN_FRONT = 2.5  # against one that may have just stepped before the target
FLAT = 3.0  # against one that does not stand out as the target did
DETACHED = 1.2  # for one that stands clear, at the target's size
MARGIN = 1.8  # by which one found off course must outdo the best impostor
NO_RIVAL, CLOSEST_RIVAL = -4.0, 0.5  # beyond the second, looks cannot settle the matter anyway
RIVAL_MEMORY = 5.0  # seconds
ABSENCE = 0.3  # seconds unseen, after which a sighting starts on probation


class Judge:
    """Knows how like itself the target usually looks, and how like it other things have looked."""

    def __init__(self) -> None:
        self.exposed = 0.0  # seconds for which the target's place has been in view, and empty
        self.trust = 1.0  # falls while it is unseen; what the tracker concludes from a sighting counts by this much
        self._usual, self._rival, self._contrast = 2.5, NO_RIVAL, 0.4
        self._credit = math.inf  # the most that keeping to its course can add to its likeness

    def log_odds(self, evidence: Evidence, body: Body, course: Course) -> float:
        """Either the target kept to its course, or it left it and must be known by its looks."""
        likeness, usual, rival = evidence.likeness, self._usual, self._rival
        looks = 0.8 * (likeness - 0.5 * (usual - 2)) - 0.25 * rival + DETACHED * evidence.detached
        stayed = STAYED + looks + course.plausibility(body) - IN_FRONT * course.in_front(body)
        has_left = math.log(0.02 + self.exposed / (self.exposed + 0.35))
        returned = likeness - max(0.6 * rival + 0.45 * usual - RETURNED - has_left, rival + MARGIN)
        doubts = BYSTANDER * evidence.bystander
        if evidence.colors is not None:
            doubts += FLAT * min(max(0.3 * self._contrast - evidence.account.contrast, 0) / 0.15, 1)
        either = math.log(math.exp(stayed) + math.exp(returned))
        return min(either - doubts, max(likeness + self._credit, returned - doubts))

    def is_alone(self, evidence: Evidence) -> bool:
        """Nothing is in front of the target, and nothing like it is about, so bystanders need no close watch."""
        return evidence.account.hidden < 0.03 and self._rival < 0

    def note_miss(self, period: float, covered: float) -> None:
        """`covered` is the share of the target's place that cannot be seen."""
        self.exposed += period * max(1 - covered, 0.1)
        self.trust *= math.exp(-period / 0.5)

    def note_sighting(self, evidence: Evidence, log_odds: float, absence: float, period: float) -> None:
        """An impostor keeps to its own course too, so after a doubtful return only looks can earn credit back."""
        if absence > ABSENCE:
            self._credit = log_odds - evidence.likeness + 0.5
        self._credit += min(period, 0.2) * (1 + 2 * max(evidence.likeness - self._rival - 1, 0))
        self.exposed, self.trust = 0.0, min(self.trust + period / 0.4 * probability(log_odds) ** 2, 1.0)

    def learn(self, evidence: Evidence, rate: float) -> None:
        if evidence.colors is not None:
            self._contrast += rate * (evidence.account.contrast - self._contrast)
            self._usual += 0.5 * rate * (evidence.likeness - self._usual)

    def note_rivals(self, rivals: list[Evidence], elapsed: float) -> None:
        faded = self._rival + (NO_RIVAL - self._rival) * min(elapsed / RIVAL_MEMORY, 1)
        self._rival = min(max([faded, *(rival.likeness for rival in rivals)]), CLOSEST_RIVAL)


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))
