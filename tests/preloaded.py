"""Imported by the parent of the forks: compiles once what every command would compile again."""

import gc

from xtask.discovery.source import read_source
from xtask.render import page

page._template()
for name in ("a.js", "a.ts", "a.py", "a.rs"):
    read_source(name, b"")
# A collection in a fork would touch, and so copy, every page.
gc.freeze()
