"""ROS 1 and ROS 2 bags, read and written without ROS."""

import re

BAG_FILE = re.compile(r"(.*)\.(mcap|db3|bag)(\.zstd|\.active)?", re.IGNORECASE)
