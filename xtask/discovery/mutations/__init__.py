"""Finds the small faults that can be put into source code. Each language has its `Mutator`."""
