"""More objects than the sequences label: SAM 2.1 (Ravi et al. 2024) outlines everything in stills of each room."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from transformers import Sam2Config, Sam2Model

from tools.training.footage import Array, Clip, Shot

MODEL, SIDE = "facebook/sam2.1-hiera-tiny", 512
PROMPTS = 7  # points along each side of a still
STILLS = {"classroom": 30, "pitch": 20, "bag": 14, "clutter": 12}  # of the rooms in which much changes
FEWEST_STILLS = 6
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def label_stills(clips: Sequence[Clip]) -> Iterator[Clip]:
    """Clips of one shot each. Objects that the sequences label keep those labels."""
    model, random = _load(), np.random.default_rng(0)
    rooms: dict[str, dict[bytes, list[tuple[Clip, Shot]]]] = defaultdict(lambda: defaultdict(list))
    for clip in clips:
        for shot in clip.shots:
            rooms[clip.room][shot.depth[::16, ::16].tobytes()].append((clip, shot))  # sequences share their frames
    for room, frames in rooms.items():
        groups = list(frames.values())
        for index in _most_varied([group[0][1].color for group in groups], STILLS.get(room, FEWEST_STILLS)):
            clip, shot = groups[index][0]
            known = [other.labels > 0 for _, other in groups[index] if other.labels.any()]
            labels = np.zeros(shot.depth.shape, np.uint8)
            for mask in [*known, *_masks(model, shot.color, random)]:
                if np.mean(labels[mask] > 0) < 0.15:
                    labels[mask & (labels == 0)] = labels.max() + 1
            yield Clip([shot._replace(labels=labels)], clip.camera, range(1, int(labels.max()) + 1), room)


def _load() -> Any:
    config: Any = Sam2Config.from_pretrained(MODEL)
    config.prompt_encoder_config.image_size = SIDE
    config.vision_config.backbone_config.image_size = [SIDE, SIDE]
    config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
    return Sam2Model.from_pretrained(MODEL, config=config).eval()


def _most_varied(pictures: list[Array], count: int) -> list[int]:
    """Farthest-point sampling of thumbnails."""
    small = np.array([cv2.resize(one, (16, 12), interpolation=cv2.INTER_AREA).ravel() for one in pictures], float)
    chosen, distance = [0], np.full(len(small), np.inf)
    while len(chosen) < count:
        distance = np.minimum(distance, np.abs(small - small[chosen[-1]]).sum(1))
        chosen.append(int(distance.argmax()))
    return chosen


def _masks(model: Any, color: Array, random: np.random.Generator) -> Iterator[Array]:
    """The confident, stable and compact masks, largest first, so that wholes come before their parts."""
    rows, columns = color.shape[:2]
    pixels = (cv2.resize(color[..., ::-1], (SIDE, SIDE)) / 255 - IMAGENET_MEAN) / IMAGENET_DEVIATION
    points = (np.indices((PROMPTS, PROMPTS)).reshape(2, -1).T + random.uniform(0.1, 0.9, (PROMPTS**2, 2))) / PROMPTS
    with torch.inference_mode():
        answer = model(
            pixel_values=torch.tensor(pixels).float().permute(2, 0, 1)[None],
            input_points=torch.tensor(points * SIDE).float()[None, :, None],
        )
    logits, scores = answer.pred_masks[0].flatten(0, 1).numpy(), answer.iou_scores.flatten().numpy()
    areas = (logits > 0).mean((1, 2))
    stability = (logits > 1).sum((1, 2)) / np.maximum((logits > -1).sum((1, 2)), 1)
    for index in np.argsort(-areas):
        if scores[index] > 0.7 and stability[index] > 0.8 and 0.001 < areas[index] < 0.15:
            mask = cv2.resize(logits[index], (columns, rows)) > 0
            x, y, w, h = cv2.boundingRect(mask.view(np.uint8))
            edges = (x < 3) + (y < 3) + (x + w > columns - 3) + (y + h > rows - 3)
            if edges < 2 and mask.sum() > 0.35 * w * h and max(w, h) < 6 * min(w, h):
                yield mask
