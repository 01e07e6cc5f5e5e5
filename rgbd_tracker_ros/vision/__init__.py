"""Building blocks of the trackers: sampling, features, Fourier plans, filters and segmentation."""
