"""Python, with pytest."""
