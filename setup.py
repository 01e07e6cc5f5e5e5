"""Installs with colcon and with pip. The version and the description are those of package.xml."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "rgbd_tracker"
manifest = ElementTree.parse("package.xml")


def shared(folder: str, pattern: str) -> tuple[str, list[str]]:
    return f"share/{NAME}/{folder}", sorted(map(str, Path(folder).glob(pattern)))


setup(
    name=NAME,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    license=manifest.findtext("license"),
    python_requires=">=3.10",
    packages=find_packages(include=["rgbd_tracker_ros*"]),
    package_data={"": ["py.typed", "*.html", "*.css", "*.json", "*.npz"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        shared("launch", "*.launch.py"),
        shared("config", "*.*"),
        shared("resource", "*.dsv"),  # colcon.pkg names this hook, which puts rgbd-tracker on the PATH
    ],
    install_requires=[
        "av",
        "backports.zstd; python_version < '3.14'",
        "lz4",
        "mcap",
        "numba>=0.57,!=0.58.0",  # which claims to run on NumPy 1.21, and refuses to
        "numpy>=1.21",
        "opencv-python-headless>=4.5.4",
        "pillow",
        "pyfftw>=0.13",
        "pyyaml",
        "rosbags>=0.11.7",
        "rosbags-image",
        "ruamel.yaml",
        "tqdm",
    ],
    extras_require={"test": ["hypothesis", "pytest"]},
    entry_points={
        "console_scripts": [
            "tracker_node = rgbd_tracker_ros.ros.tracker.__main__:main",
            "player_node = rgbd_tracker_ros.ros.player.__main__:main",
            "picker_node = rgbd_tracker_ros.ros.picker.__main__:main",
            "follow_node = rgbd_tracker_ros.ros.follower.__main__:main",
            "rgbd-tracker = rgbd_tracker_ros.cli.main:main",
        ]
    },
)
