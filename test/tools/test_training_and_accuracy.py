"""What training and the accuracy benchmark do without PyTorch or real footage."""

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from rgbd_tracker_ros.simulation import Scene
from rgbd_tracker_ros.trackers.fusion import scorer
from rgbd_tracker_ros.trackers.fusion.cues import CUES
from rgbd_tracker_ros.vision.segmentation import network
from tools.accuracy.contenders import ablations
from tools.training.collection import collect
from tools.training.episodes import rendered_episodes


def test_examples_are_seeded_and_the_shipped_scorer_tells_their_labels_apart():
    def examples():
        random = np.random.default_rng(5)
        weights = (network.read_weights(module.WEIGHTS_FILE) for module in (network, scorer))
        return collect(random, rendered_episodes(random, 4, 12), *weights, 0.5)

    (windows, rows), (again, rows_again) = examples(), examples()
    assert np.array_equal(windows.planes, again.planes) and np.array_equal(rows, rows_again)
    scores = np.array([scorer.CandidateScorer().score(None, cues.copy()).log_odds for cues in rows[:, : len(CUES)]])
    assert np.mean((scores > 0) == (rows[:, len(CUES)] > 0.5)) > 0.8


def test_the_ablation_table_has_a_row_for_each_stage(tmp_path):
    scene, folder = Scene("occlusion", seed=11, size=(320, 240), rate=3), tmp_path / "crates"
    for number, shot in enumerate(scene, 1):
        mask = np.zeros((240, 320), bool) if shot.mask is None else shot.mask
        for kind, image in {"color": shot.frame.color, "depth": shot.frame.depth, "mask": mask.view(np.uint8)}.items():
            (folder / kind).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / kind / f"{number:08d}.png"), image)
    settings = {"room": "hall", "fps": 3, **scene.intrinsics._asdict()}
    (folder / "sequence").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
    command = [sys.executable, "-m", "tools.accuracy", "ablate", tmp_path, "--starts", "1"]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    rows = {cells[0]: cells[1:] for line in printed.splitlines()[5:] if (cells := line.strip("| ").split(" | "))}
    assert set(rows) == {"fusion", *(f"without {name}" for name, _ in ablations())}
    assert float(rows["fusion"][0]) > 0.85 and float(rows["fusion"][5]) > float(rows["without network"][5])
