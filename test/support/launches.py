"""Looking into a running launch."""

from contextlib import suppress

import psutil


def trackers_of(launch):
    with suppress(psutil.NoSuchProcess):
        return [child for child in launch.children() if "tracker_node" in " ".join(child.cmdline())]
    return []
