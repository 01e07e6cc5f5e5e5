"""Telling what kind of recording a name stands for. Bags and scenes load compiled code, so only on demand."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from rgbd_tracker_ros.recordings.bags import BAG_FILE
from rgbd_tracker_ros.recordings.folders import Folder, holds_pictures
from rgbd_tracker_ros.recordings.recording import Recording, SourceOptions, listing
from rgbd_tracker_ros.recordings.text import read_lines


def open_recording(source: str | Path, **options: Any) -> Recording:
    """A bag, a folder of pictures, or the built-in `demo` or `scene:NAME`. The keywords are `SourceOptions`."""
    path = Path(source).expanduser()
    if str(source).startswith("scene:") or (source == "demo" and not _is_recording(path)):
        from rgbd_tracker_ros.recordings.scene import Scene, SceneRecording

        situation = str(source).partition(":")[2] or "occlusion"
        return SceneRecording(Scene(situation), situation)
    if not path.exists():
        raise ValueError(f"{source} does not exist")
    if path.name.lower() in ("metadata.yaml", "frames.json"):
        path = path.parent
    if path.is_dir() and holds_pictures(listing(path)):
        return Folder(path, SourceOptions(**options))
    if path.is_file() or _is_recording(path):
        from rgbd_tracker_ros.recordings.bags.recording import Bag

        return Bag(path, SourceOptions(**options))
    raise ValueError(
        f"{source} is not a recording: it holds no bag, no frames.json (Princeton), no rgb.txt and depth.txt (TUM), "
        "and no color and depth folders"
    )


def find_sequences(dataset: str | Path) -> list[Path]:
    """The folder itself if it is one sequence; else those in its list.txt, or all that lie below it."""
    root = Path(dataset).expanduser()
    if not root.is_dir():
        raise ValueError(f"{dataset} is not a folder")
    if found := _sequences_below(root, levels=4):
        return found
    raise ValueError(f"{dataset} holds no sequence in the Princeton, VOT or TUM layout")


def _sequences_below(folder: Path, levels: int) -> list[Path]:
    entries = listing(folder)
    if holds_pictures(entries):
        return [folder]
    if "list.txt" in entries:
        listed = []
        for number, line in read_lines(entries["list.txt"]):
            if name := line.strip(' \t,;"').replace("\\", "/"):
                listed.append(entries.get(name.lower(), folder / name))
                if not listed[-1].is_dir():
                    raise ValueError(f"{entries['list.txt']}, line {number}: there is no folder {name!r}")
        return listed
    inner = [path for path in entries.values() if levels and path.is_dir()]
    return [sequence for path in inner for sequence in _sequences_below(path, levels - 1)]


def _is_recording(path: Path) -> bool:
    entries = listing(path) if path.is_dir() else {}
    return holds_pictures(entries) or any(map(BAG_FILE.fullmatch, entries))
