"""Where recorded frames come from: bags, data sets and the built-in scenes."""

from rgbd_tracker_ros.recordings.options import SourceOptions
from rgbd_tracker_ros.recordings.recording import Capture, Recording
from rgbd_tracker_ros.recordings.sources import find_sequences, open_recording

__all__ = ["Capture", "Recording", "SourceOptions", "find_sequences", "open_recording"]
