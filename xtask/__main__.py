import os
import sys

# `python -m` puts the working folder first on the path, where a repository's own `yaml.py` would
# be imported in place of our library. Only declared commands may run code from the repository.
if not sys.flags.safe_path and sys.path and sys.path[0] == os.getcwd():
    del sys.path[0]

from xtask.cli import program

program()
