"""Li et al. 2019: a correlation filter constrained by a depth mask."""
