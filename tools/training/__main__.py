"""Trains the segmentation network and the candidate scorers, and puts their weights in the package."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

os.environ |= {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENCV_FOR_THREADS_NUM": "1",
}  # steps repeat exactly


from rgbd_tracker_ros.trackers.fusion import scorer
from rgbd_tracker_ros.vision.segmentation import network
from tools.accuracy.folds import ALL, FOLDS, network_file, scorer_file
from tools.training import steps

Step = Callable[[steps.Job], None]
EACH, EVERY = tuple(FOLDS), (*FOLDS, ALL)
# The steps of one stage run side by side.
STAGES: tuple[dict[Step, tuple[str, ...]], ...] = (
    {steps.imitate: EACH},
    {steps.bootstrap: (ALL,)},
    {steps.explore_rendered: EACH},
    {steps.pretrain: (ALL,), steps.label: EACH},
    {steps.explore_real: EACH},
    {steps.fine_tune: EVERY},
    {steps.audition: EACH},
    {steps.fit_scorer: EVERY},
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.training", description=__doc__)
    parser.add_argument("data", type=Path, help="the benchmark's sequences, in the VOT layout with masks")
    parser.add_argument("work", type=Path, help="a folder for about 7 GB of examples, and for each fold's weights")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    if not any(options.data.glob("*/sequence")):
        parser.error(f"{options.data} holds no sequences")
    options.work.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(options.workers, get_context("spawn")) as pool:
        for stage in STAGES:
            jobs: list[Future[None]] = [
                pool.submit(steps.run, step, options.data, options.work, options.seed, fold)
                for step in stage
                for fold in stage[step]
            ]
            for job in jobs:
                job.result()
    shutil.copy(network_file(options.work, ALL), network.WEIGHTS_FILE)
    shutil.copy(scorer_file(options.work, ALL), scorer.WEIGHTS_FILE)


if __name__ == "__main__":
    main()
