"""Which places are examined in a frame: never more than a few, however long the target has been lost."""

from typing import NamedTuple

from rgbd_tracker_ros.core import Box
from rgbd_tracker_ros.trackers.fusion.body import Body
from rgbd_tracker_ros.trackers.fusion.course import Course
from rgbd_tracker_ros.trackers.fusion.judge import Judge
from rgbd_tracker_ros.trackers.fusion.model import Candidate, Model
from rgbd_tracker_ros.trackers.fusion.proposals import propose
from rgbd_tracker_ros.trackers.fusion.survey import Survey

SURE = 3.0  # log odds at which no other place is examined
PROPOSALS = 2
NOTHING = -20.0  # log odds


class Search(NamedTuple):
    survey: Survey
    model: Model
    course: Course
    judge: Judge

    def for_target(self, turn: slice) -> tuple[Candidate | None, float]:
        """Look where it should be and, unless it is surely there, in the likeliest other places. Gives log odds.

        `turn` picks those of the proposals that this frame examines.
        """
        course = self.course
        best = self.model.examine(course.body, course.camera, course.spread, course.spread_z)
        most = self._log_odds(best)
        if most < SURE:
            unexplained, bar = 1 - 0.7 * self.survey.bystanders.labels, most + 0.5
            for body in propose(self.survey.picture, self.model.colors.overall, unexplained, course, PROPOSALS)[turn]:
                if best is None or not best.body.is_near(body, course.camera):
                    candidate = self._examine(body)
                    if (log_odds := self._log_odds(candidate)) > bar:
                        best, most, bar = candidate, log_odds, log_odds
        return best, most

    def for_rivals(self, target: Box, count: int, elapsed: float) -> None:
        """While the target is in sight, see how well the bystanders can pass for it."""
        survey, course = self.survey, self.course
        bodies = propose(survey.picture, self.model.colors.overall, survey.bystanders.labels, course, count, False)
        rivals = [rival.evidence for rival in map(self._examine, bodies) if rival and self._is_other(rival, target)]
        self.judge.note_rivals(rivals, elapsed)

    def _is_other(self, rival: Candidate, target: Box) -> bool:
        common, own = rival.box.intersection(target), self.course.body
        return common is None or common.area < 0.3 * rival.box.area or abs(rival.body.z - own.z) > 1.5 * own.thickness

    def _examine(self, body: Body) -> Candidate | None:
        return self.model.examine(body, self.course.camera, 0.3 * max(body.width, body.height), 0.0)

    def _log_odds(self, candidate: Candidate | None) -> float:
        return NOTHING if candidate is None else self.judge.log_odds(candidate.evidence, candidate.body, self.course)
