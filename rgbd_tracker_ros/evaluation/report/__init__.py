"""One self-contained HTML page about an evaluation."""

from rgbd_tracker_ros.evaluation.report.page import write_report

__all__ = ["write_report"]
