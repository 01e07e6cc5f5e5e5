"""The steps of training. Each reads the files of earlier ones from the work folder, and writes its own."""

from __future__ import annotations

import logging
import pickle
import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from rgbd_tracker_ros.vision.segmentation.network import Weights, read_weights
from tools.accuracy.folds import FOLDS, network_file, scorer_file
from tools.training.collection import Windows, collect
from tools.training.episodes import real_episodes, recorded_episodes, rendered_episodes
from tools.training.fit_network import Pool, fit_network, initial_weights
from tools.training.fit_scorer import fit_scorers
from tools.training.following import followed_clip
from tools.training.footage import Clip, Random, read_clips

SHARES = {"recorded": 0.3, "refilmed": 0.3, "rendered": 0.25, "followed": 0.15}  # of what the scorers are fitted to


class Job(NamedTuple):
    """A step's own folders and random numbers. `fold` is the one that it works on, or leaves out."""

    data: Path
    work: Path
    random: Random
    fold: str


def run(step: Callable[[Job], None], data: Path, work: Path, seed: int, fold: str) -> None:
    """A step that an earlier run finished is passed over."""
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    name, began = f"{step.__name__} {fold}", time.process_time()
    if not (done := work / f"{name}.done").exists():
        step(Job(data, work, np.random.default_rng([seed, zlib.crc32(name.encode())]), fold))
        done.touch()
        logging.info("%s took %.0f s of CPU time", name, time.process_time() - began)


def label(job: Job) -> None:
    from tools.training.teacher import label_stills

    stills = list(label_stills([*read_clips(job.data, FOLDS[job.fold])]))
    (job.work / f"stills-{job.fold}.pickle").write_bytes(pickle.dumps(stills))


def imitate(job: Job) -> None:
    """There is no network yet, so the truth stands in for it."""
    windows, _ = collect(job.random, rendered_episodes(job.random, 70, 14), None, None, 1.0)
    _save(job, f"imitated-{job.fold}", windows)


def bootstrap(job: Job) -> None:
    pools = [_load(job, f"imitated-{fold}") for fold in FOLDS]
    _write(job.work / "bootstrapped.npz", fit_network(job.random, initial_weights(job.random), pools, 3000, 0.006))


def explore_rendered(job: Job) -> None:
    """The network's own mistakes lead to windows that the truth never does (DAgger: Ross et al. 2011)."""
    network = read_weights(job.work / "bootstrapped.npz")
    windows, _ = collect(job.random, rendered_episodes(job.random, 190, 16), network, None, 1.0)
    _save(job, f"rendered-{job.fold}", windows)


def pretrain(job: Job) -> None:
    """A network and scorers that know no real room. The scorers only steer the runs that follow."""
    pools, start = [_load(job, f"rendered-{fold}") for fold in FOLDS], read_weights(job.work / "bootstrapped.npz")
    _write(job.work / "pretrained.npz", fit_network(job.random, start, pools, 11000, 0.004))
    _, rows = collect(job.random, rendered_episodes(job.random, 70, 28), _pretrained(job), None, 0)
    _write(job.work / "policy.npz", fit_scorers(job.random, rows, np.ones(len(rows))))


def explore_real(job: Job) -> None:
    windows, _ = collect(job.random, real_episodes(job.random, _footage(job), 190, 14), _pretrained(job), None, 0.9)
    _save(job, f"real-{job.fold}", windows)


def fine_tune(job: Job) -> None:
    pools = [_load(job, f"rendered-{fold}") for fold in FOLDS]
    pools += [_load(job, f"real-{fold}") for fold in FOLDS if fold != job.fold]
    _write(network_file(job.work, job.fold), fit_network(job.random, _pretrained(job), pools, 3000, 0.002))


def audition(job: Job) -> None:
    """Candidates from a network that has never seen their rooms, so the scorers learn how far to trust it there."""
    weights = read_weights(network_file(job.work, job.fold)), read_weights(job.work / "policy.npz")
    episodes = {
        "recorded": recorded_episodes(job.random, read_clips(job.data, FOLDS[job.fold], with_effects=True), 3, 60),
        "refilmed": real_episodes(job.random, _footage(job), 170, 26),
        "rendered": rendered_episodes(job.random, 90, 30),
        "followed": (followed_clip(job.random) for _ in range(30)),
    }
    for source, clips in episodes.items():
        np.save(job.work / f"rows-{source}-{job.fold}.npy", collect(job.random, clips, *weights, 0)[1])


def fit_scorer(job: Job) -> None:
    rows, chances = [], []
    for source, share in SHARES.items():
        folds = [fold for fold in FOLDS if fold != job.fold or source in ("rendered", "followed")]
        for fold in folds:
            rows.append(np.load(job.work / f"rows-{source}-{fold}.npy"))
            chances.append(np.full(len(rows[-1]), share / len(folds) / len(rows[-1])))
    _write(scorer_file(job.work, job.fold), fit_scorers(job.random, np.concatenate(rows), np.concatenate(chances)))


def _write(path: Path, weights: Weights) -> None:
    np.savez(path, **cast(dict[str, Any], weights))


def _pretrained(job: Job) -> Weights:
    return read_weights(job.work / "pretrained.npz")


def _footage(job: Job) -> list[Clip]:
    return [
        *read_clips(job.data, FOLDS[job.fold]),
        *pickle.loads((job.work / f"stills-{job.fold}.pickle").read_bytes()),
    ]


def _save(job: Job, name: str, windows: Windows) -> None:
    for part, values in vars(windows).items():
        np.save(job.work / f"{name}-{part}.npy", np.array(values))


def _load(job: Job, name: str) -> Pool:
    planes, masks, facts = (np.load(job.work / f"{name}-{part}.npy") for part in ("planes", "masks", "facts"))
    return planes, masks, facts
