"""Chen et al. 2017: context learning, weighted by depth."""
