"""ROS 1 and ROS 2 bags, read and written without ROS."""

from __future__ import annotations

import re
from pathlib import Path

from rgbd_tracker_ros.recordings.listing import first_of, listing
from rgbd_tracker_ros.recordings.truth import TRUTH_FILES

BAG_FILE = re.compile(r"(.*)\.(mcap|db3|bag)(\.zstd|\.active)?", re.IGNORECASE)
SIGNATURES = {b"\x89MCAP": "mcap", b"SQLit": "sqlite", b"#ROSB": "ros1"}
ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"


def signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(5)


def truth_beside(bag: Path) -> Path | None:
    """groundtruth.txt in a bag's folder; for a file, NAME.groundtruth.txt, or groundtruth.txt if it is the only bag."""
    if bag.is_dir():
        return first_of(listing(bag), TRUTH_FILES)
    entries, stem = listing(bag.parent), BAG_FILE.sub(r"\1", bag.name.lower())
    alone = sum(bool(BAG_FILE.fullmatch(name)) for name in entries) == 1
    return first_of(entries, [*(f"{stem}.{name}" for name in TRUTH_FILES), *TRUTH_FILES * alone])
