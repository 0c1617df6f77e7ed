"""Every decision about a run. No I/O, no clock, no randomness."""
