"""Every config on every sequence of a data set, on all cores."""

from __future__ import annotations

import logging
import math
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from pathlib import Path

import cv2
from tqdm import tqdm

from rgbd_tracker_ros.evaluation.configs import TrackerConfig
from rgbd_tracker_ros.evaluation.results import Result
from rgbd_tracker_ros.evaluation.runs import Clip, Run, run_all
from rgbd_tracker_ros.recordings import SourceOptions, find_sequences
from rgbd_tracker_ros.trackers import create_tracker

ALL_SCENES = "scene:all"
_MAX_CONFIGS_PER_PASS = 16  # configs in one pass over a sequence; each holds on to two frames


def list_sources(dataset: str) -> dict[str, str | Path]:
    """By name. Where two folders have the same one, all are named by their paths."""
    if dataset.startswith("scene:") or (dataset == "demo" and not Path(dataset).is_dir()):
        from rgbd_tracker_ros.simulation import SITUATIONS

        names = SITUATIONS if dataset == ALL_SCENES else [dataset.partition(":")[2] or "occlusion"]
        return {name: f"scene:{name}" for name in names}
    folders = list(dict.fromkeys(Path(os.path.abspath(folder)) for folder in find_sequences(dataset)))  # noqa: PTH100
    if len({folder.name for folder in folders}) == len(folders):
        return {folder.name: folder for folder in folders}
    return {folder.relative_to(os.path.commonpath(folders)).as_posix(): folder for folder in folders}


def evaluate(
    sources: dict[str, str | Path], configs: Sequence[TrackerConfig], options: SourceOptions, jobs: int | None = None
) -> tuple[list[Clip], list[Result]]:
    """All labels are read before any tracking, so that a bad file does not end a long run."""
    jobs = jobs or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
    for tracker in {config.tracker for config in configs}:
        create_tracker(tracker)  # compiled once, here, and not by every worker
    passes = min(max(math.ceil(jobs / len(sources)), math.ceil(len(configs) / _MAX_CONFIGS_PER_PASS)), len(configs))
    runs: dict[tuple[str, str], Run] = {}
    with _workers(min(jobs, passes * len(sources))) as workers:
        # Not `map`: it cancels its tasks on an error, and the executor then trips over them as the workers stop.
        reading = [workers.submit(Clip.read, name, source, options) for name, source in sources.items()]
        clips = [task.result() for task in reading]
        tasks = {
            workers.submit(run_all, clip, configs[turn::passes]): (clip, configs[turn::passes])
            for clip in sorted(clips, key=lambda clip: -clip.length)  # so that no core ends alone on a long one
            for turn in range(passes)
        }
        with tqdm(total=passes * sum(clip.length for clip in clips), unit="frame", disable=None, leave=False) as bar:
            for task in as_completed(tasks):
                clip, group = tasks[task]
                runs.update({(config.name, clip.name): run for config, run in zip(group, task.result(), strict=True)})
                bar.update(clip.length)
    return clips, [Result(config, {clip.name: runs[config.name, clip.name] for clip in clips}) for config in configs]


@contextmanager
def _workers(count: int) -> Iterator[ProcessPoolExecutor]:
    """After an error or Ctrl-C they stop at once, where the executor would let each finish its sequence."""
    earlier_children = set(multiprocessing.active_children())
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker) as workers:
        try:
            yield workers
        except BrokenProcessPool:
            raise ChildProcessError("a worker process died; if memory ran out, try fewer --jobs") from None
        except BaseException:
            for worker in set(multiprocessing.active_children()) - earlier_children:
                worker.terminate()
            raise


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    cv2.setNumThreads(1)
    logging.basicConfig(format="rgbd-tracker: %(message)s")
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A parent that is killed cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
