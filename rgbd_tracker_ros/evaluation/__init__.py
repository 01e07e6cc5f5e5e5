"""Scoring trackers against ground truth, and reporting the scores."""
