"""Runs setup, tests and witnesses, and turns what they did into a receipt."""
