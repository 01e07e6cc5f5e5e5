"""From a driver's bytes to a Frame: decoding, calibration, registration and pairing."""
