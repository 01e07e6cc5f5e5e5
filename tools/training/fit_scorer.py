"""Fitting the two networks that score candidates."""

from __future__ import annotations

import numpy as np
import torch
from torch.nn import functional

from rgbd_tracker_ros.trackers.fusion.cues import CUES, IDENTITY_CUES, RIVAL_CUES
from rgbd_tracker_ros.trackers.fusion.views import Match
from rgbd_tracker_ros.vision.segmentation.network import Weights
from tools.training.footage import Array, Random

PRIOR_ODDS = 2.0  # the target counts this many times, since the clips hold far more impostors than ordinary footage
COPY_SECONDS = 2.0
MISTAKEN = 0.15  # what it counts for when its mask is mostly on other things, as that is the first step off it
FOLLOWED = 0.6  # what the target counts for in its looks while it is being followed, as it mostly is
MEMBERS, UNITS, STEPS, BATCH = 4, 20, 3000, 256
DECAY = 3e-5
# A score never falls with the first of these, and never rises with the second, in rooms unlike any that it has seen.
FOR = {*Match._fields, "seen", "quality", "peak", "recent_colors", "recent_texture", "log_likelihood", "same_room"}
FOR |= {"last_colors", "last_texture", "last_chroma", "is_followed"}
AGAINST = {"usual_colors", "usual_texture", "usual_chroma", *RIVAL_CUES, "change", "distractor", "taken", "crossing"}
AGAINST |= {"sigmas_across", "sizes_across", "sigmas_nearer", "sigmas_farther", "thicknesses_nearer"}


def fit_scorers(random: Random, rows: Array, chances: Array) -> Weights:
    """`rows` are as `collect` gives them, and `chances` says how often each is to be drawn.

    Only motion tells a copy from the target, so copies teach neither looks nor the search after a long absence.
    """
    cues, labels, is_copy = rows[:, :-2], rows[:, -2], rows[:, -1] > 0
    is_recent = cues[:, CUES.index("unseen")] < np.log1p(10 * COPY_SECONDS)
    distractor, is_followed = (cues[:, CUES.index(name)] for name in ("distractor", "is_followed"))
    worth = np.clip(1.3 - 2 * distractor, MISTAKEN, 1)
    tracking = chances * (is_recent | ~is_copy) * np.where(labels > 0, PRIOR_ODDS * worth, 1)
    identity = chances * ~is_copy * np.where(labels * is_followed, FOLLOWED, 1)
    return {
        "tracking": _fit(random, cues, labels, tracking),
        "identity": _fit(random, cues[:, : len(IDENTITY_CUES)], labels, identity),
    }


def _fit(random: Random, cues: Array, labels: Array, chances: Array) -> Array:
    """An ensemble, each member of which is a logistic regression plus a monotonic hidden layer (Sill 1997)."""
    mean, deviation = cues.mean(0), cues.std(0) + 0.03
    inputs, wanted = torch.tensor((cues - mean) / deviation).float(), torch.tensor(labels).float()
    signs = torch.tensor([(name in FOR) - (name in AGAINST) for name in CUES[: cues.shape[1]]])
    weights, biases, outputs = (
        torch.tensor(random.normal(middle, spread, (MEMBERS, *shape))).float().requires_grad_()
        for middle, spread, shape in ((0, 0.15, (UNITS, len(signs))), (0, 0.5, (UNITS, 1)), (0.3, 0, (UNITS, 1)))
    )
    optimiser = torch.optim.Adam([weights, biases, outputs], fused=True)
    noise = torch.Generator().manual_seed(0)
    for step, picks in enumerate(random.choice(len(cues), (STEPS, MEMBERS, BATCH), p=chances / chances.sum())):
        values = weights @ (inputs[picks] + 0.07 * torch.randn(BATCH, len(signs), generator=noise)).mT + biases
        log_odds = (outputs * torch.cat([values[:, :1], values[:, 1:] * (1 + values[:, 1:] ** 2).rsqrt()], 1)).sum(1)
        decay = DECAY / MEMBERS * (weights.square().sum() + outputs.square().sum())
        (functional.binary_cross_entropy_with_logits(log_odds, wanted[picks]) + decay).backward()
        optimiser.param_groups[0]["lr"] = 0.02 * (1 - step / STEPS)
        optimiser.step()
        optimiser.zero_grad()
        with torch.no_grad():
            weights *= weights * signs >= 0
            outputs.clamp_(min=0)
    scaled = weights.detach().numpy() / deviation
    return _merged(np.dstack([scaled, biases.detach().numpy()[..., 0] - scaled @ mean, outputs.detach() / MEMBERS]))


def _merged(members: Array) -> Array:
    """Their mean as one network, in the form that CandidateScorer reads: only its first unit is linear."""
    linear = np.append(members[:, 0, -1] @ members[:, 0, :-1], 1)
    return np.vstack([linear, *members[:, 1:]]).astype(np.float32)
