"""Finds the tests in source files, and selects among them. Runs nothing."""
