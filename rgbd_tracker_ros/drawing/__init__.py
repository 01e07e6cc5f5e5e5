"""Overlays and video."""
