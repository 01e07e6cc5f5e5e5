"""The `rgbd-tracker` command."""
