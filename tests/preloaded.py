"""Imported by the parent of the forks: compiles once what every command would compile again."""

from xtask.discovery.source import read_source
from xtask.document import page

page._template()
for name in ("a.js", "a.ts", "a.py", "a.rs"):
    read_source(name, b"")
