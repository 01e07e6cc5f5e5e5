"""Recordings kept as picture files, as data sets ship them."""
