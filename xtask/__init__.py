"""Generates METHOD playback documents. The public Python surface is `xtask.cli.main`."""

__version__ = "0.3.0"
