"""The node that has Nav2 follow the target."""
