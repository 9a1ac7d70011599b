"""The invariants of the code map that can be read off the source."""

import ast
import re

from support import PROJECT

PACKAGE = PROJECT / "xtask"


def layers():
    """As the manual's code map lists them, from the top down."""
    page = (PROJECT / "docs/method/code-map.md").read_text()
    return re.findall(r"^\| `(\w+)(?:/|\.py)` \|", page, re.M)


def modules():
    for path in sorted(PACKAGE.rglob("*.py")):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not layer.startswith("__"):
            yield path, layer, ast.parse(path.read_text())


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "imports are absolute"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(tree):
    return {name.split(".")[1] for name in imports(tree) if name.startswith("xtask.")} - {
        "__version__"
    }


def test_imports_point_down():
    order = layers()
    assert {layer for _, layer, _ in modules()} == set(order)
    upward = [
        (path.name, other)
        for path, layer, tree in modules()
        for other in own_imports(tree)
        if order.index(other) < order.index(layer)
    ]
    assert upward == []


def test_document_imports_only_model_and_digest():
    used = {
        other for _, layer, tree in modules() if layer == "document" for other in own_imports(tree)
    }
    assert used == {"document", "model", "digest"}


def test_one_module_starts_processes_and_one_locks():
    def users(library):
        return {layer for _, layer, tree in modules() if library in imports(tree)}

    assert (users("subprocess"), users("fcntl")) == ({"process"}, {"store"})
