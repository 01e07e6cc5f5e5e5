"""Running `rgbd-tracker`, and reading what it wrote."""

import csv
import sys

from sample_recordings import shots

from rgbd_tracker_ros.cli.main import main

COMMAND = [sys.executable, "-m", "rgbd_tracker_ros.cli"]
BOX = ",".join(map(str, shots()[0].box))


def run(*arguments):
    return main([str(argument) for argument in arguments])


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
