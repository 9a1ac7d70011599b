"""Finds the test code that a test leans on."""
