"""One folder a language, each known to `registry.py`."""
