"""Imports point one way, with no circle, and only `ros` knows of ROS."""

import ast
import re
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "rgbd_tracker_ros"
ORDER = ["core", "vision", "trackers", "targets", "camera", "messages", "drawing", "simulation"]
ORDER += ["recordings", "replay", "evaluation"]
LAYERS = {folder: level for level, folder in enumerate(ORDER)} | {"ros": len(ORDER), "cli": len(ORDER)}
# What setup.py declares, and Numba's own llvmlite. None needs ROS.
LIBRARIES = {"av", "cv2", "llvmlite", "mcap", "numba", "numpy", "PIL", "pyfftw", "rosbags", "tqdm"}
LIBRARIES |= {"apsw", "backports", "compression", "lz4", "ruamel"}  # which come with rosbags


def imported(path):
    """The parts of each dotted name that a file imports, inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


def imports(folder):
    return [(path.name, name) for path in sorted((PACKAGE / folder).rglob("*.py")) for name in imported(path)]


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


def test_no_modules_import_each_other_in_a_circle():
    """A package counts as its `__init__`, which may gather its own modules. Imports inside functions count too."""
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
        for path in PACKAGE.rglob("*.py")
    }
    graph = {
        module: {".".join(name if ".".join(name) in paths else name[:-1]) for name in imported(path)} & set(paths)
        for module, path in paths.items()
    }
    assert f"{PACKAGE.name}.core.box" in graph[f"{PACKAGE.name}.core"]
    TopologicalSorter(graph).prepare()  # raises a CycleError that lists the circle


def test_all_that_is_imported_is_declared_for_pip_and_for_a_robot():
    provided_by = {"cv2": "opencv", "PIL": "pil", "compression": "zstd", "backports": "zstd", "llvmlite": "numba"}

    def undeclared(folders, *files):
        text = "".join((PACKAGE.parent / file).read_text(encoding="utf-8") for file in files)
        names = {name[0] for folder in folders for _, name in imports(folder)} - {
            PACKAGE.name,
            *sys.stdlib_module_names,
        }
        return [name for name in names if not re.search(rf'(\n|"|>|3-|\.|"py){provided_by.get(name, name)}', text)]

    assert undeclared(set(LAYERS) - {"ros"}, "setup.py") == []
    assert undeclared(LAYERS, "package.xml", "requirements-ros.txt") == []
