"""Which track is the target: a sequential test (Wald 1945) whose verdict can always be taken back."""

from __future__ import annotations

import math
from collections.abc import Iterator
from copy import copy
from enum import Enum, auto

from rgbd_tracker_ros.trackers.fusion.appearance import Candidate
from rgbd_tracker_ros.trackers.fusion.config import IdentityConfig
from rgbd_tracker_ros.trackers.fusion.ego_motion import EgoMotion
from rgbd_tracker_ros.trackers.fusion.motion import MotionModel
from rgbd_tracker_ros.trackers.fusion.scorer import Sighting
from rgbd_tracker_ros.trackers.fusion.tracks import FRESH, Track
from rgbd_tracker_ros.vision.segmentation.state import SPAN, TargetState

MOST_TRACKS, TRACK_LIFE = 6, 1.5  # other tracks, and the seconds for which one may go unseen
GATE = 0.2  # the least closeness at which a sighting continues a track
APART = 0.7  # thicknesses in depth, from which two things in line are not one


class Phase(Enum):
    SECURE = auto()  # followed since it was chosen, or proven since
    PROBATION = auto()  # found again and reported, while the test goes on
    SEARCHING = auto()  # unseen, so that whatever is found is tentative


class Identity:
    """`target` is the confirmed track, and `others` are look-alikes and tentative tracks.

    `was_mistaken` says that the last decision took back an earlier one, so what was learned since must be undone.
    """

    def __init__(self, motion: MotionModel, threshold: float, config: IdentityConfig) -> None:
        self.target, self.others, self.phase = Track(motion, config), list[Track](), Phase.SECURE
        self.was_mistaken, self._threshold, self._config = False, threshold, config
        self._bar, self._turned_down = 0.0, 0
        self._before: Track | None = None  # the target before the one on probation

    @property
    def belief(self) -> float:
        """The log odds that the confirmed track is the target, wherever it is now."""
        if self.phase is not Phase.PROBATION:
            return math.inf
        return self.target.evidence - self._bar - self._config.revoked

    @property
    def sureness(self) -> float:
        """From 0 to 1: how far other things may be ruled out for being in sight beside it."""
        return probability(min(self.belief - 2, self.target.looks + 3))

    def predict(self, period: float, zoom: tuple[float, float], ego_motion: EgoMotion) -> None:
        self.was_mistaken = False
        if self.target.motion.unseen > 0 and self.target.motion.unseen + period > self._config.grace:
            if self.belief < self._config.kept:
                self._revoke()
            self.phase = Phase.SEARCHING
        self.target.prior = min(self.target.prior, self.target.prior * math.exp(-period / self._config.prior_memory))
        self.others = [track for track in self.others if track.motion.unseen < max(TRACK_LIFE, 3 * period)]
        for track in (self.target, *self.others, *([self._before] if self._before else [])):
            track.motion.zoom(*zoom)
            track.motion.advance(period, ego_motion)
            track.exclusion *= math.exp(-period / self._config.exclusion_memory)

    def vouch(self, state: TargetState) -> None:
        """The user says that the target is here."""
        self.target.motion.place(state)
        self.phase, self._before, self._turned_down = Phase.SECURE, None, 0
        self.others = [track for track in self.others if track.closeness(state) < GATE]

    def taken(self, state: TargetState) -> float:
        """From 0 to 1: how well something that is known not to be the target accounts for this state."""
        known = (max(track.exclusion, track.beside is self.target) * track.claim(state) for track in self.others)
        return max(known, default=0.0)

    def passers(self) -> Iterator[MotionModel]:
        """Look-alikes that are surely not the target, and have just been seen nearer than it."""
        own = self.target.motion.state
        for track in self.others:
            is_known = track.exclusion > 0.5 and track.looks > 0 and track.motion.unseen < FRESH
            if is_known and own.z - track.motion.state.z > APART * own.thickness:
                yield track.motion

    def decide(self, expected: Sighting | None, elsewhere: list[Sighting]) -> Sighting | None:
        """The target, of what was seen in its predicted place and elsewhere, if any is."""
        sightings = [expected, *elsewhere] if expected else elsewhere
        # A jump from the predicted place must stand up as one frame alone.
        scored = [(one.log_odds - self._config.single_frame * (one is not expected), one) for one in sightings]
        log_odds, best = max(scored, key=lambda pair: pair[0], default=(-math.inf, None))
        is_direct = self.phase is not Phase.SEARCHING or not self._config.sequential_test
        if best is None or log_odds < self._threshold or not is_direct or self._is_another(best.candidate.state):
            return self._test(self._associate(sightings))
        if self.phase is Phase.SECURE and best.log_odds < self._config.doubtful:
            self._begin_probation()
        self.target.observe(best, is_confirmed=self.target.frames > 0 or self.phase is Phase.SECURE)
        rivals = self._associate([one for one in sightings if are_apart(one.candidate, best.candidate)])
        is_comparable = best.candidate.visibility.hidden < 0.3  # what is being hidden always looks the worse
        if self._config.rollback and is_comparable and (claim := self._better_claim(rivals)):
            self.was_mistaken = True
            claim[0].exclusion, claim[0].prior = 0.0, 0.0
            return self._confirm(*claim, bar=0.0)
        if self.belief < self._threshold and self._revoke():
            return None
        if self.belief > self._config.secure + 2 * self._bar:
            self.phase, self._before, self._turned_down = Phase.SECURE, None, 0
        for track, _ in rivals:
            track.exclusion = max(track.exclusion, self.sureness * probability(best.log_odds))
            track.beside = self.target
        return best

    def _begin_probation(self) -> None:
        """Identity is no surer than its weakest link, so from a doubtful sighting on, the track must prove itself."""
        self._before, self.target = self.target, Track(copy(self.target.motion), self._config)
        self.phase, self._bar = Phase.PROBATION, 0.0
        for track in self.others:
            if track.beside is self._before:
                track.beside = self.target

    def _is_another(self, state: TargetState) -> bool:
        """What goes on from another track is judged with that track's past, however well one frame of it matches."""
        own = self.target.closeness(state)
        return self._config.sequential_test and any(
            track.claim(state) > max(own if track.beside is self.target else 2 * own, GATE)
            for track in self.others
            if track.beside is self.target or track.was_turned_down
        )

    def _associate(self, sightings: list[Sighting]) -> list[tuple[Track, Sighting]]:
        """Each sighting continues the nearest track, or starts one. A second look at one thing is left out."""
        pairs: list[tuple[Track, Sighting]] = []
        for sighting in sorted(sightings, key=lambda one: -one.log_odds):
            state, visibility = sighting.candidate.state, sighting.candidate.visibility
            if not all(are_apart(sighting.candidate, other.candidate) for _, other in pairs):
                continue
            free = [track for track in self.others if track.motion.unseen > 0 and track.closeness(state) > GATE]
            track = max(free, key=lambda one: one.closeness(state), default=None)
            if track is None:
                track = Track(self.target.motion.started_at(state), self._config)
                self.others.append(track)
                self._turned_down += self.phase is Phase.SEARCHING
            track.motion.correct(state, state, visibility.seen, visibility.has_depth)
            track.observe(sighting, is_confirmed=False)
            pairs.append((track, sighting))
        self.others = sorted(self.others, key=lambda track: -track.looks)[:MOST_TRACKS]
        return pairs

    def _test(self, pairs: list[tuple[Track, Sighting]]) -> Sighting | None:
        passed = [
            (track, sighting, bar)
            for track, sighting in pairs  # a fragment matches by chance more easily, so its bar is higher
            for bar in [self._bar_for(sighting.candidate.state)]
            if min(track.evidence - bar * (1.7 - 0.8 * sighting.candidate.visibility.seen), sighting.log_odds)
            > self._threshold
        ]
        return self._confirm(*max(passed, key=lambda one: one[0].evidence)) if passed else None

    def _bar_for(self, state: TargetState) -> float:
        """The longer and the wider the search, the more chances an impostor has had, but for one likely place."""
        config, motion = self._config, self.target.motion
        effort = (1 + motion.unseen) * (1 + self._turned_down / MOST_TRACKS)
        bar = min(config.bar_growth * math.log(effort), config.highest_bar)
        return bar * probability(config.likely_place - motion.log_likelihood(state))

    def _better_claim(self, rivals: list[tuple[Track, Sighting]]) -> tuple[Track, Sighting] | None:
        config = self._config
        for track, sighting in rivals:
            exclusion = max(track.exclusion, sighting.candidate.resemblance.distractor)
            margin = config.switch_margin + config.exclusion_margin * exclusion
            if track.frames > 1 and track.looks > max(self.target.looks + margin, config.claimant_looks):
                return track, sighting
        return None

    def _revoke(self) -> bool:
        if not (self._config.rollback and self._before):
            return False
        self.others.append(self.target)
        self.target, self._before, self.phase, self.was_mistaken = self._before, None, Phase.SEARCHING, True
        return True

    def _confirm(self, track: Track, sighting: Sighting, bar: float) -> Sighting:
        self.others = [other for other in self.others if other is not track]
        self._before, self.target = self._before or self.target, track
        self.phase, self._bar = Phase.PROBATION, bar
        return sighting._replace(log_odds=max(sighting.log_odds, self.belief))


def are_apart(one: Candidate, other: Candidate) -> bool:
    """Whether they are two things, and not two looks at one."""
    window, own = other.hypothesis.patch.window, other.state
    cells = max(abs(one.state.x - own.x) / window.step_x, abs(one.state.y - own.y) / window.step_y)
    is_beside = cells > 0.8 * SPAN and one.box.overlap(other.box) < 0.2
    return is_beside or abs(one.state.z - own.z) > APART * own.thickness


def probability(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
