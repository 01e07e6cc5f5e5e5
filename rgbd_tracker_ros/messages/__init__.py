"""From an Estimate to ROS messages, for the node and for bags alike."""
