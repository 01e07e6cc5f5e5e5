"""The calibration files that data sets and capture scripts leave beside their pictures."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.core import Distortion, Intrinsics
from rgbd_tracker_ros.recordings.listing import Entries, first_of, listing
from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.text import Row, Table, read_lines

_STEMS = (
    *("cam_k", "k", "intrinsics", "intrinsic", "intrinsic_color", "camera-intrinsics", "camera_intrinsics"),
    *("camera_intrinsic", "camera_info", "scene_camera", "cam_params"),
)
CALIBRATION_FILES = tuple(
    stem + suffix for stem in _STEMS for suffix in (".txt", ".csv", ".json", ".yaml", ".yml", ".npy")
)
_NUMBERS = ("fps", "depthscale", "ppx", "ppy", *Intrinsics._fields)  # that a text file may name
_IN_PARENT = ("camera-intrinsics.txt", "cam_params.json")  # 3DMatch's and Replica's, shared by several sequences


class Description(NamedTuple):
    """What a folder states of its camera."""

    calibration: Calibration | None = None
    depth_scale: float | None = None  # metres for each unit of integer depth
    rate: float | None = None  # frames a second


def describe(folder: Path, entries: Entries, needs_calibration: bool) -> Description:
    """From VOT's `sequence` file, and else from the first calibration file, which may be bad if it is not needed."""
    vot = _read(file) if (file := entries.get("sequence")) and file.is_file() else Description()
    scannet = entries.get("intrinsic")
    path = first_of((listing(scannet) if scannet and scannet.is_dir() else {}) | entries, CALIBRATION_FILES)
    inherited = (parent / name for parent in folder.resolve().parents[:2] for name in _IN_PARENT)
    if vot.calibration or not (path := path or next(filter(Path.is_file, inherited), None)):
        return vot
    try:
        stated = _read(path)
    except ValueError:
        if needs_calibration:
            raise
        return vot
    return stated._replace(rate=vot.rate or stated.rate)


def _read(path: Path) -> Description:
    suffix = path.suffix.lower()
    try:
        if suffix == ".npy":
            return _from_matrix(np.load(path, mmap_mode="r"))
        if suffix in (".json", ".yaml", ".yml"):
            text = path.read_text("utf-8-sig")
            data = json.loads(text) if suffix == ".json" else YAML(typ="safe").load(text)
            return _from_fields(data) if isinstance(data, dict) else _from_matrix(data or [])
        return _from_text(path)
    except (ValueError, KeyError, TypeError, AttributeError, EOFError, RecursionError, YAMLError) as error:
        cause = str(error).removeprefix(str(path)) if str(error).startswith(str(path)) else f": {error}"
        raise ValueError(f"{path}{cause}; it should hold fx, fy, cx, cy or a 3x3 camera matrix") from None


def _from_text(path: Path) -> Description:
    """`name=value` lines, a row under a header, or bare numbers."""
    table, fields = Table(path), {}
    for number, line in read_lines(path):
        key, _, value = (part.strip(' \t,;"').lower() for part in line.replace(":", "=").partition("="))
        if (key := key.replace("_", "")) in _NUMBERS:
            fields[key] = table.number(Row(number, []), value)
    if fields or path.name.lower() == "sequence":
        return _from_fields(fields) if fields.keys() - {"fps"} else Description(rate=_rate(fields))
    rows = [row for row in table.body() if any(row.cells)]
    for heading in table.headings():
        if "fx" in heading.cells and rows:
            cells = zip(heading.cells, rows[-1].cells, strict=False)
            return _from_fields({name: table.number(rows[-1], cell) for name, cell in cells if name in _NUMBERS})
    return _from_matrix([table.number(row, bare) for row in rows for cell in row.cells if (bare := cell.strip("[]"))])


def _from_fields(fields: dict[str, Any]) -> Description:
    """The forms of ROS's calibration files, Open3D, BOP, Replica and the RealSense SDK."""
    first = next(iter(fields.values()), None)
    if isinstance(first, dict) and "cam_K" in first:  # BOP has an entry for each frame, and a scale in millimetres
        return _from_matrix(first["cam_K"])._replace(depth_scale=float(first.get("depth_scale", 1)) / 1000)
    fields = {name.lower(): value for name, value in fields.get("camera", fields).items()}
    matrix = _field(fields, "camera_matrix", "intrinsic_matrix", "cam_k", "k")
    if matrix is None:
        matrix = [_field(fields, *names) for names in (("fx",), ("fy",), ("cx", "ppx"), ("cy", "ppy"))]
    model = str(_field(fields, "distortion_model") or "plumb_bob")
    calibration = Calibration(
        _intrinsics(matrix),
        int(_field(fields, "image_width", "width", "w") or 0),
        int(_field(fields, "image_height", "height", "h") or 0),
        Distortion.checked(model, _field(fields, "distortion_coefficients", "coeffs", "d") or ()),
    )
    scale = float(_field(fields, "depth_scale", "depthscale", "scale") or 0)  # metres a unit, or units a metre
    return Description(calibration, 1 / scale if scale > 1 else scale if scale < 1 else None, _rate(fields))


def _rate(fields: dict[str, Any]) -> float | None:
    return SourceOptions(rate=fields.get("fps")).rate


def _field(fields: dict[str, Any], *names: str) -> Any:
    value = next((fields[name] for name in names if name in fields), None)
    return value["data"] if isinstance(value, dict) else value


def _from_matrix(values: Any) -> Description:
    return Description(Calibration(_intrinsics(values)))


def _intrinsics(values: Any) -> Intrinsics:
    """From fx, fy, cx, cy, or a 3x3, 3x4 or 4x4 matrix. Open3D stores its 3x3 by columns."""
    if np.size(values) not in (4, 9, 12, 16):
        raise ValueError(f"it holds {np.size(values)} numbers")
    numbers = np.array(values, float).ravel()
    if len(numbers) == 4:
        return Intrinsics.checked(numbers.tolist())
    matrix = numbers.reshape(-1, 3 if len(numbers) == 9 else 4)[:3, :3]
    return Intrinsics.checked((matrix.T if matrix[2, :2].any() else matrix).ravel().tolist())
