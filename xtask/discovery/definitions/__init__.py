"""Splits a source file into the definitions that a test may lean on. One module a language."""
