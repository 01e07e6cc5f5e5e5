"""Scores, reports and drawing."""
