"""Masks from a small network: for a tracker's window, for a user's box, and for a click."""
