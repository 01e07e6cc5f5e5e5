"""The segmentation network in PyTorch, and its training."""

from __future__ import annotations

import logging
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from rgbd_tracker_ros.vision.segmentation.network import DECODER, ENCODER, HEAD, PLANES, SKIPS, Weights
from tools.training.collection import STEPS
from tools.training.footage import Array, Random

BATCH, DECAY = 32, 0.03
Pool = tuple[Array, Array, Array]  # the three lists of a Windows, as arrays
LAYERS = (*ENCODER, *DECODER, HEAD)


def initial_weights(random: Random) -> Weights:
    weights, inputs = {}, PLANES
    for index, (size, _, channels) in enumerate(LAYERS):
        spread = (1.5 / (size * size * inputs)) ** 0.5
        weights[f"kernel{index}"] = random.normal(0, spread, (size, size * inputs, channels))
        weights[f"bias{index}"], inputs = np.zeros(channels), channels
    return {**weights, "quality": np.zeros((4, 4, ENCODER[-1][2])), "quality_bias": np.zeros(())}


def forward(weights: dict[str, torch.Tensor], planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The logits of masks and of qualities, for (batch, rows, columns, PLANES). Kernels are flattened to 2-D."""

    def layer(index: int, image: torch.Tensor) -> torch.Tensor:
        size, stride, channels = LAYERS[index]
        kernel = weights[f"kernel{index}"].T.reshape(channels, size, size, -1).permute(0, 3, 1, 2)
        return functional.conv2d(image, kernel, weights[f"bias{index}"], stride, int(size > 1))

    images = [planes.permute(0, 3, 1, 2)]
    for index in range(len(ENCODER)):
        images.append(layer(index, images[-1]).relu_())
    image = images[-1]
    quality = image.permute(0, 2, 3, 1).flatten(1) @ weights["quality"].flatten() + weights["quality_bias"]
    for index, skip in enumerate(SKIPS, len(ENCODER)):
        image = layer(index, images[skip + 1] + functional.interpolate(image, scale_factor=2)).relu_()
    return functional.pixel_shuffle(layer(len(LAYERS) - 1, image)[:, :4], 2)[:, 0], quality


def fit_network(random: Random, start: Weights, pools: Sequence[Pool], steps: int, rate: float) -> Weights:
    """Muon (Jordan et al. 2024) for the hidden kernels and Adam for the rest, with a rate that falls to zero."""
    weights = {name: torch.tensor(value).float() for name, value in start.items()}
    weights = {name: (one.flatten(0, 1) if "kernel" in name else one).requires_grad_() for name, one in weights.items()}
    hidden = {name: torch.zeros_like(weights[name]) for name in (f"kernel{index}" for index in range(len(LAYERS) - 1))}
    adam = torch.optim.Adam([one for name, one in weights.items() if name not in hidden], fused=True)
    sizes, losses = np.array([len(pool[0]) for pool in pools]), []
    for step in range(steps):
        planes, masks, facts = _batch(random, pools, sizes)
        loss = _loss(*forward(weights, planes), masks, *facts.T)
        loss.backward()
        pace = rate * min((step + 1) / 50, 1, 1.5 * (1 - step / steps))
        with torch.no_grad():
            for name, momentum in hidden.items():
                _muon_step(weights[name], momentum, pace)
        adam.param_groups[0]["lr"] = pace / 2
        adam.step()
        adam.zero_grad()
        losses.append(loss.item())
        if (step + 1) % 500 == 0:
            logging.info("step %d of %d: loss %.3f", step + 1, steps, np.mean(losses[-500:]))
    return {name: one.detach().numpy().reshape(start[name].shape).astype(np.float16) for name, one in weights.items()}


def _muon_step(kernel: torch.Tensor, momentum: torch.Tensor, rate: float) -> None:
    """PyTorch's own works in bfloat16, which is slower than the whole network on processors that lack it."""
    assert kernel.grad is not None
    update = kernel.grad.lerp(momentum.lerp_(kernel.grad, 0.05), 0.95)
    update /= update.norm() + 1e-7
    for _ in range(4):  # Newton-Schulz iterations, towards the nearest orthogonal matrix
        gram = update.T @ update
        update = 3.4445 * update + update @ (2.0315 * gram @ gram - 4.775 * gram)
    kernel.mul_(1 - DECAY * rate).sub_(update, alpha=0.2 * rate * len(kernel) ** 0.5)
    kernel.grad = None


def _batch(random: Random, pools: Sequence[Pool], sizes: Array) -> tuple[torch.Tensor, ...]:
    """Mirrored half of the time, with the opponent colours rotated and the contrast varied."""
    picks = [(pools[i], random.integers(sizes[i])) for i in random.choice(len(pools), BATCH, p=sizes / sizes.sum())]
    planes, masks, facts = (torch.from_numpy(np.stack([pool[part][i] for pool, i in picks])) for part in range(3))
    if random.random() < 0.5:
        planes, masks = planes.flip(2), masks.flip(2)
    mixing, angles = (
        np.tile(np.eye(PLANES), (BATCH, 1, 1)),
        random.uniform(0, 2 * np.pi, BATCH) * (random.random(BATCH) < 0.5),
    )
    mixing[:, 1:3, 1:3] = np.array([[np.cos(angles), -np.sin(angles)], [np.sin(angles), np.cos(angles)]]).T
    mixing[:, :3, :3] *= np.exp(random.normal(0, 0.2, (BATCH, 1, 1)))
    mixed = planes.float().flatten(1, 2) @ torch.from_numpy(mixing / STEPS).float()
    return mixed.view(planes.shape), masks / 255, facts.float()


def _loss(
    logits: torch.Tensor, quality: torch.Tensor, masks: torch.Tensor, weight: torch.Tensor, framed: torch.Tensor
) -> torch.Tensor:
    """Cross-entropy and soft IoU for the mask, and cross-entropy for the overlap that it reaches with the object.

    Its projections on both axes count too (Tian et al. 2021): a thin leg or a stray speck moves the box a long way.
    """
    chances, area = logits.sigmoid(), masks.sum((1, 2))
    entropy = functional.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((1, 2))
    common = (chances * masks).sum((1, 2))
    overlap = (common + 8) / (chances.sum((1, 2)) + area - common + 8)
    reached = (common / (chances.sum((1, 2)) + area / framed.clamp(0.01) - common + 1)).detach() * (framed > 0)
    judged = functional.binary_cross_entropy_with_logits(quality, reached)
    spans, wanted = (torch.cat([cells.amax(1), cells.amax(2)], 1) for cells in (logits, masks))
    extent = functional.binary_cross_entropy_with_logits(spans, wanted, reduction="none").mean(1)
    return (weight * (4 * entropy + (1 - overlap + extent) * (area > 4))).mean() + 0.6 * judged
