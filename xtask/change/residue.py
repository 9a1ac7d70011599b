"""The changes to code that no probe or mutant stands for: deletions, and declarations."""

import re
from collections.abc import Iterator, Mapping, Sequence

from tree_sitter import Node

from xtask.core.findings import Finding
from xtask.core.formats import TOP_LEVEL
from xtask.discovery.mutations import statements
from xtask.discovery.paths import is_test_code
from xtask.discovery.source import read_source
from xtask.history.diff import FileChange
from xtask.parsing.definitions import ANY, TOP, Definition
from xtask.parsing.groups import grouped
from xtask.proof.generated.changed import Changed, Version

# What has no behaviour of its own, or none that a test could tell from its use.
_INERT = re.compile(r"import|use_decl|type|interface|struct|enum|attribute|ambient|mod_item|string")
_GUARD = re.compile(
    r"raise\b|throw\b|return Err\(|(?:panic|bail)!|panic\(|return.*\b(?:errors\.New|fmt\.Errorf)\("
)


def findings(change: Changed, files: Mapping[str, FileChange]) -> Iterator[Finding]:
    versions = [comparison.new for comparison in change.comparisons.values()]
    kept = {name for version in versions for name in version.functions}
    bodies = {body for version in versions for body in _bodies(version).values()}
    loose = {s.key for version in versions for s in version.statements if s.function == TOP_LEVEL}
    for path, (old, new, alignment) in change.comparisons.items():
        file, nothing = files[path], range(0)
        report = _Reporter(file, old, new)
        gone = [
            name
            for name, body in _bodies(old).items()
            if name not in kept and body not in bodies and not _is_inner(name, old)
        ]
        replaced = {statement.site for statement in alignment.replaced.values()}
        unreplaced = [
            statement.site
            for statement in old.statements
            if statement.function == TOP_LEVEL
            if statement.key not in loose and statement.site not in replaced
        ]
        if gone:
            yield report.deleted(gone[0], old.functions[gone[0]])._replace(
                others=tuple((path, name) for name in gone[1:])
            )
        elif unreplaced:
            yield report.deleted("", (unreplaced[0].start, unreplaced[-1].end))
        elif file.new.exists and _loose_words(old) - _loose_words(new):
            message = "A declaration was changed, and no test can be shown to depend on it."
            yield Finding("unchecked", path, "", message, None, report.outside_functions())
        if unprobed := _unprobed(new, old):
            message = "This is code that gets no probe and no mutant."
            lines = new.lines((unprobed[0].start_byte, unprobed[0].end_byte))
            yield Finding(
                "unchecked", path, "", message, lines.start + 1, file.shown(nothing, lines)
            )


def of_imports(change: Changed, files: Mapping[str, FileChange]) -> Iterator[Finding]:
    """A name that now means something else changes all code that uses it."""
    for path, (old, new, _) in change.comparisons.items():
        before, now = (_bindings(version) for version in (old, new))
        for name, definition in ((n, d) for n, found in now.items() for d in found if d.link):
            assert definition.link
            module, known = definition.link.module, [each.link for each in before.get(name, ())]
            if definition.link in known:
                continue
            if is_test_code(f"{module.replace('.', '/')}/a"):
                message = "This code now imports test code, which gets no mutant."
            elif known and not _is_of_the_change(module, files):
                message = "A name that this file had is now imported from elsewhere."
            else:
                continue
            lines = new.lines(definition.span)
            olds = {line for each in before.get(name, ()) for line in old.lines(each.span)}
            yield Finding(
                "unchecked", path, "", message, lines.start + 1, files[path].shown(olds, lines)
            )


def of_guards(change: Changed, files: Mapping[str, FileChange]) -> Iterator[Finding]:
    """A function may be tested, and yet have lost a refusal that no test asks for."""
    compared = change.comparisons.items()
    olds = [
        (path, s) for path, each in compared for s in each.old.statements if _GUARD.match(s.key)
    ]
    news = [
        (path, s) for path, each in compared for s in each.new.statements if _GUARD.match(s.key)
    ]
    kept = {statement.key for _, statement in news}
    for path, guard in olds if len(news) < len(olds) else ():
        old, new, _ = change.comparisons[path]
        if guard.key not in kept and guard.function in new.functions:
            span = guard.site.start, guard.site.end
            yield _Reporter(files[path], old, new).deleted(guard.function, span)


def _bindings(version: Version) -> dict[str, list[Definition]]:
    code = read_source(version.code.path, version.code.data).code
    outermost = (each for each in code.definitions if each.scope == TOP and not each.test_only)
    return grouped((name, each) for each in outermost for name in each.names if name != ANY)


def _is_of_the_change(module: str, files: Mapping[str, FileChange]) -> bool:
    """True if the module is new, so that its own code is judged."""
    new = (path for path, file in files.items() if not file.old.exists)
    words = {word for path in new for word in re.split(r"[/.]", path.rpartition(".")[0])[-1:]}
    return not words.isdisjoint(re.split(r"\W+", module))


def is_only_layout(old: Version, new: Version) -> bool:
    """True if the two differ in comments, docstrings, layout and tests alone."""
    before, now = (_without(each, [*each.prose, *_tests(each)]) for each in (old, new))
    return before.replace(";}", "}") == now.replace(";}", "}")


class _Reporter:
    def __init__(self, file: FileChange, old: Version, new: Version) -> None:
        self._file, self._old, self._new = file, old, new

    def deleted(self, name: str, span: statements.Range) -> Finding:
        diff = self._file.shown(self._old.lines(span), range(0))
        message = "This was deleted, and no test that runs misses it."
        return Finding("unchecked", self._file.path, name, message, None, diff)

    def outside_functions(self) -> list[str]:
        inside = [
            {line for span in version.functions.values() for line in version.lines(span)}
            for version in (self._old, self._new)
        ]
        hunks = [
            hunk
            for hunk in self._file.hunks
            if hunk.removed
            and not (set(hunk.removed) <= inside[0] and set(hunk.added) <= inside[1])
        ]
        return self._file._replace(hunks=hunks).shown()


def _bodies(version: Version) -> dict[str, tuple[str, ...]]:
    """By function, its statements: a function that was only renamed has the same."""
    bodies: dict[str, tuple[str, ...]] = dict.fromkeys(version.functions, ())
    for statement in (s for s in version.statements if s.function in bodies):
        bodies[statement.function] += (statement.key,)
    return bodies


def _is_inner(name: str, version: Version) -> bool:
    """True of a function within another, whose change stands for it."""
    start, end = version.functions[name]
    return any(a < start and end <= b for a, b in version.functions.values())


def _loose_words(version: Version) -> set[str]:
    """The words that stand in no function, no probed statement, no test and nothing inert."""
    code = version.code
    nodes = [node for node, _ in code.nodes if node.type in code.mutator.FUNCTIONS]
    nodes += [node for node in code.skipped if _INERT.search(node.type)]
    nodes += [
        node
        for node, _ in code.nodes
        if code.mutator.site(node, code.data) and _is_wiring(version, node)
    ]
    holes = [(node.start_byte, node.end_byte) for node in nodes]
    holes += [(s.site.start, s.site.end) for s in version.statements]
    text = _without(version, [*holes, *version.functions.values(), *_tests(version)])
    return set(re.findall(r"\w+|[-+*/<>!]", text)) - set(
        re.findall(r"\w+", " ".join(version.functions))
    )


def _is_wiring(version: Version, node: Node) -> bool:
    line = version.code.shown(node.start_byte, node.start_byte)
    return bool(re.match(version.code.mutator.WIRING, line))


def _unprobed(new: Version, old: Version) -> list[Node]:
    """The new functions and macros that are left alone, such as a `const fn`."""

    def texts(version: Version) -> dict[str, Node]:
        code, tests = version.code, _tests(version)
        return {
            code.canonical.between(node.start_byte, node.end_byte): node
            for node in code.skipped
            if node.type in code.mutator.FUNCTIONS or node.type.startswith("macro_def")
            if not any(start <= node.start_byte < end for start, end in tests)
        }

    known = texts(old)
    return [node for text, node in texts(new).items() if text not in known]


def _tests(version: Version) -> list[statements.Range]:
    code = read_source(version.code.path, version.code.data).code
    marked = [definition for definition in code.definitions if definition.test_only]
    return [definition.span for definition in (*marked, *code.tests)]


def _without(version: Version, holes: Sequence[statements.Range]) -> str:
    parts = statements.outside(
        sorted(holes, key=lambda h: (h[0], -h[1])), 0, len(version.code.data) + 1
    )
    return " ".join(filter(None, (version.code.canonical.between(*part) for part in parts)))
