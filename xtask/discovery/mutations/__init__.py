"""Finds the small faults that can be put into source code. One module a language."""
