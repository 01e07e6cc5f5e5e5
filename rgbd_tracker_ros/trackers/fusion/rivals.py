"""The other things in the room that have been examined while the target was surely in sight."""

from __future__ import annotations

import math
from typing import NamedTuple

from rgbd_tracker_ros.trackers.fusion.appearance import Candidate
from rgbd_tracker_ros.trackers.fusion.views import Likeness, Signature

CAPACITY, SAME_THING = 8, 0.9  # signatures, and the Bhattacharyya coefficient from which a new one replaces an old
MEMORY = 15.0  # seconds
CLOSEST_COLORS, CLOSEST_TEXTURE = 2.0, 0.4


class Rivals(NamedTuple):
    """How well the best of them has matched the target, and how each looked."""

    colors: float = 1.0
    texture: float = 0.1
    signatures: tuple[Signature, ...] = ()

    def likeness(self, signature: Signature) -> Likeness:
        """With the rival whose colours are nearest."""
        return signature.likeness(max(self.signatures, key=signature.mixture_match)) if self.signatures else Likeness()

    def with_candidates(self, candidates: list[Candidate], elapsed: float) -> Rivals:
        """The best match is capped, or else an exact copy would leave the target itself no way to be good enough."""
        kept, signatures = math.exp(-elapsed / MEMORY), self.signatures
        colors, texture = kept * self.colors, kept * self.texture
        for one in candidates:
            if one.visibility.seen > 0.4:
                colors, texture = max(colors, one.match.colors), max(texture, one.match.texture)
                signatures = (
                    *(old for old in signatures if old.mixture_match(one.signature) < SAME_THING),
                    one.signature,
                )
        return Rivals(min(colors, CLOSEST_COLORS), min(texture, CLOSEST_TEXTURE), signatures[-CAPACITY:])
