"""Imports point one way, and only `ros` knows of ROS."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "rgbd_tracker_ros"
ORDER = ["core", "vision", "trackers", "targets", "camera", "messages", "drawing", "simulation"]
ORDER += ["recordings", "replay", "evaluation"]
LAYERS = {folder: level for level, folder in enumerate(ORDER)} | {"ros": len(ORDER), "cli": len(ORDER)}
LIBRARIES = {"av", "cv2", "mcap", "numba", "numpy", "PIL", "pyfftw", "rosbags", "tqdm"}  # setup.py's; none needs ROS
LIBRARIES |= {"apsw", "backports", "compression", "lz4", "ruamel"}  # which come with rosbags


def imports(folder):
    """Those inside functions too."""
    for path in sorted((PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((path.name, alias.name.split(".")) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from ((path.name, [*node.module.split("."), alias.name]) for alias in node.names)


def test_every_folder_has_its_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("folder", LAYERS)
def test_a_folder_imports_only_from_those_below_it(folder):
    allowed = {folder} | {other for other in LAYERS if LAYERS[other] < LAYERS[folder]}
    assert [(file, name) for file, name in imports(folder) if name[0] == PACKAGE.name and name[1] not in allowed] == []


@pytest.mark.parametrize("folder", sorted(set(LAYERS) - {"ros"}))
def test_outside_ros_only_the_declared_libraries_are_imported(folder):
    allowed = {PACKAGE.name, *LIBRARIES, *sys.stdlib_module_names}
    assert [(file, name) for file, name in imports(folder) if name[0] not in allowed] == []
