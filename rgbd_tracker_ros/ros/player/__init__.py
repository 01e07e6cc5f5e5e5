"""The node that plays a recording as a camera would."""
