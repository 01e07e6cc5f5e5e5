"""The node in whose window a running tracker's targets are chosen."""
