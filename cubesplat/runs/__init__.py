"""Running a method on a sequence: reading, timing, and the run folder."""
