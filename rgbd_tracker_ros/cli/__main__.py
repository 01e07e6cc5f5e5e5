"""`python -m rgbd_tracker_ros.cli` is `rgbd-tracker`."""

from rgbd_tracker_ros.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
