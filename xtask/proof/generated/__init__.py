"""Mutants that are made from the change itself: which there are, who runs them, and their fates."""
