"""Running a recording through the tracker, storing the results, and comparing them."""
