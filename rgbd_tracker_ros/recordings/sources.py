"""Telling what kind of recording a name stands for. Each kind loads compiled code, so only on demand."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rgbd_tracker_ros.recordings.bags import BAG_FILE, truth_beside
from rgbd_tracker_ros.recordings.folders.layouts import layout_reader
from rgbd_tracker_ros.recordings.listing import listing
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.recording import Recording
from rgbd_tracker_ros.recordings.text import read_lines


def open_recording(source: str | Path, **options: Any) -> Recording:
    """A bag, a folder of pictures, or the built-in `demo` or `scene:NAME`. The keywords are `SourceOptions`."""
    path, chosen = Path(source).expanduser(), SourceOptions(**options)
    if str(source).startswith("scene:") or (source == "demo" and not is_recording_folder(path)):
        from rgbd_tracker_ros.recordings.scene import Scene, SceneRecording

        situation = str(source).partition(":")[2] or "occlusion"
        return SceneRecording(Scene(situation, poses=bool(chosen.fixed_frame)), situation, chosen)
    if not path.exists():
        raise ValueError(f"{source} does not exist")
    if path.name.lower() in ("metadata.yaml", "frames.json"):
        path = path.parent
    if path.is_dir() and (read_layout := layout_reader(entries := listing(path))):
        from rgbd_tracker_ros.recordings.folders.recording import Folder

        return Folder(path, read_layout(entries), chosen)
    if path.is_file() or is_recording_folder(path):
        from rgbd_tracker_ros.recordings.bags.recording import Bag

        return Bag(path, chosen)
    raise ValueError(
        f"{source} is not a recording: it holds no bag, no frames.json (Princeton), no rgb.txt and depth.txt (TUM), "
        "no color and depth folders, and no pictures named for colour and depth"
    )


def is_recording_folder(path: Path) -> bool:
    entries = listing(path) if path.is_dir() else {}
    return bool(layout_reader(entries)) or any(map(BAG_FILE.fullmatch, entries))


def find_sequences(dataset: str | Path) -> list[Path]:
    """The path if it is one recording; else those in its list.txt, or the sequences and labelled bags below it."""
    root = Path(dataset).expanduser()
    if not root.exists():
        raise ValueError(f"{dataset} does not exist")
    if found := [root] if root.is_file() else _sequences_below(root, levels=4):
        return found
    if is_recording_folder(root):
        return [root]
    raise ValueError(f"{dataset} holds no sequence of pictures, and no bag with a groundtruth.txt")


def _sequences_below(folder: Path, levels: int) -> list[Path]:
    entries = listing(folder)
    bags = [path for name, path in entries.items() if BAG_FILE.fullmatch(name)]
    if layout_reader(entries) or (bags and truth_beside(folder)):
        return [folder]
    if "list.txt" in entries:
        listed = []
        for number, line in read_lines(entries["list.txt"]):
            if name := line.strip(' \t,;"').replace("\\", "/"):
                listed.append(entries.get(name.lower(), folder / name))
                if not listed[-1].exists():
                    raise ValueError(f"{entries['list.txt']}, line {number}: there is no folder or bag {name!r}")
        return listed
    inner = [path for path in entries.values() if levels and path.is_dir()]
    labelled = [path for path in bags if path.is_file() and truth_beside(path)]
    return labelled + [sequence for path in inner for sequence in _sequences_below(path, levels - 1)]
