"""Processes, signals, git and files."""
