"""Which rooms are trained on, and which weights have never seen a room."""

from pathlib import Path

# No other room is trained on.
FOLDS = {"a": ("classroom", "teddy"), "b": ("bag", "ball", "turn"), "c": ("clutter", "mug", "pitch")}
ALL = "all"  # the weights that leave no fold out, and are shipped


def fold_of(room: str) -> str:
    return next((fold for fold, rooms in FOLDS.items() if room in rooms), ALL)


def network_file(work: Path, fold: str) -> Path:
    return work / f"network-{fold}.npz"


def scorer_file(work: Path, fold: str) -> Path:
    return work / f"scorer-{fold}.npz"
