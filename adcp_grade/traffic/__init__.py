"""Traffic that the grader did not make: recordings in HAR, and calls that pass through a proxy."""
