"""The default tracker: a masked correlation filter, checked against a segmentation in colour and depth."""
