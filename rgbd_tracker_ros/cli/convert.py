"""`rgbd-tracker convert`."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from rgbd_tracker_ros.cli.options import add_source, source_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument("bag", type=Path, metavar="BAG", help="a new folder, or a bare .mcap or .db3 file")


def run(args: argparse.Namespace) -> int:
    from rgbd_tracker_ros.cli.outputs import check_outputs
    from rgbd_tracker_ros.cli.running import with_progress
    from rgbd_tracker_ros.recordings import open_recording
    from rgbd_tracker_ros.recordings.bags.writer import camera_bag_writer

    check_outputs([args.bag], args.source)
    recording = open_recording(args.source, **vars(source_options(args)))
    target = ",".join(f"{value:g}" for value in recording.start) if recording.start else "X,Y,W,H"
    frames = shift = 0
    with camera_bag_writer(args.bag, args.fixed_frame or "") as write:
        for frames, capture in enumerate(with_progress(recording), 1):
            if frames == 1 and capture.stamp == 0:  # which ROS would take for no stamp at all
                shift = 10**9
            write(capture._replace(stamp=capture.stamp + shift))
    print(f"Wrote {frames} frames. To play them through the node:")
    target += f" fixed_frame:={shlex.quote(args.fixed_frame)}" if args.fixed_frame else ""
    print(f"ros2 launch rgbd_tracker playback.launch.py bag:={shlex.quote(str(args.bag))} target:={target}")
    return 0
