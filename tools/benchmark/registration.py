"""The CPU time of registering 848x480 depth, on one thread: ./run python tools/benchmark/registration.py"""

import time
from statistics import median

import cv2
import numpy as np

from rgbd_tracker_ros.camera.calibration import Calibration
from rgbd_tracker_ros.camera.frames import Rig, make_frame
from rgbd_tracker_ros.core import Distortion, Intrinsics, Pose
from rgbd_tracker_ros.simulation import Scene

DEPTH = Calibration(Intrinsics(425, 425, 423.5, 239.5), 848, 480)  # a RealSense D435's lenses, and below a D455's
APART = Pose.checked((0.015, 0, 0, 0.002, -0.003, 0.001, 1))
RIGS = {
    "Already registered": Rig(DEPTH, DEPTH),
    "To 640x480 colour": Rig(Calibration(Intrinsics(610, 610, 320, 240), 640, 480), DEPTH, APART),
    "To 848x480 colour": Rig(Calibration(Intrinsics(610, 610, 424, 240), 848, 480), DEPTH, APART),
    "To 1280x720 colour": Rig(Calibration(Intrinsics(915, 915, 640, 360), 1280, 720), DEPTH, APART),
    "To 848x480 distorted colour": Rig(
        Calibration(Intrinsics(421, 421, 424, 240), 848, 480, Distortion.checked("plumb_bob", (-0.055, 0.065))),
        DEPTH,
        APART,
    ),
}


def main() -> None:
    cv2.setNumThreads(1)
    scene = Scene("people", size=(848, 480))
    depths = [scene[index].frame.depth for index in range(30)]
    for name, rig in RIGS.items():
        assert rig.color
        color, times = np.zeros((rig.color.rows, rig.color.columns, 3), np.uint8), []
        for depth in depths * 10:
            start = time.thread_time()
            make_frame(color, depth, 0.0, rig)
            times.append(time.thread_time() - start)
        print(f"| {name} | {1000 * median(times):.2f} ms |")


if __name__ == "__main__":
    main()
