"""Lists a file's mutations, and writes the file with one of them, or with probes."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from xtask.core import digest
from xtask.core.model import Operator
from xtask.discovery.mutations.walk import Context, MutableFile, mutator_of
from xtask.languages.registry import language_of
from xtask.parsing import syntax
from xtask.parsing.operators import Edit, Site, Splice


class Mutation(NamedTuple):
    """One fault in one file: `text` in place of a range of bytes.

    `key` is what it changes, whatever the layout. `before` and `after` are its line for a reader.
    Of a line's mutations, the lowest `rank` is tried first. It runs only if its `site` does.
    """

    id: str
    file: str
    function: str
    operator: Operator
    key: str
    start: int
    end: int
    text: str
    line: int
    before: str
    after: str
    rank: int
    site: Site
    switchable: bool


def find(code: MutableFile) -> list[Mutation]:
    """The mutations that the operators make, in source order."""
    seen: Counter[tuple[str, str]] = Counter()
    found, spans = [], set()
    edits = ((edit, where) for node, where in code.nodes for edit in code.mutator.edits(node))
    for edit, where in edits:
        start, end = edit.node.start_byte + edit.kept, edit.node.end_byte
        known_by = edit.context or edit.node
        if where.site is None or (start, end, edit.text) in spans:
            continue
        spans.add((start, end, edit.text))
        parts = ((known_by.start_byte, start), (start, end), (end, known_by.end_byte))
        key = digest.of_value([edit.text, *(code.canonical.between(*part) for part in parts)])
        seen[where.function, key] += 1
        shown = "" if edit.operator == "delete a statement" else edit.text
        found.append(
            Mutation(
                id=id_of(code.path, where.function, key, seen[where.function, key]),
                file=code.path,
                function=where.function,
                operator=edit.operator,
                key=key,
                start=start,
                end=end,
                text=edit.text,
                line=(edit.node.end_point if edit.kept else edit.node.start_point).row + 1,
                before=code.shown(start, end),
                after=code.shown(start, end, shown),
                rank=_rank(edit, where),
                site=where.site,
                switchable=where.switchable,
            )
        )
    return sorted(found, key=lambda mutation: (mutation.line, mutation.rank))


def id_of(path: str, function: str, key: str, number: int) -> str:
    """The id of a function's `number`th mutation with this key."""
    return digest.of_value([path, function, key, number])[:12]


def applied(mutation: Mutation, data: bytes) -> bytes:
    """The file with the fault in it."""
    language = language_of(mutation.file)
    # Doc tests are known by their lines, so those stay where a newline is only layout.
    lost = data.count(b"\n", mutation.start, mutation.end) if language.has_inline_tests else 0
    fault = Splice(mutation.start, mutation.end, mutation.text.encode() + b"\n" * lost)
    mutator, parts, position = mutator_of(mutation.file), [], 0
    for start, end, text in mutator.buildable(mutation.operator, fault, mutation.site, data):
        parts += [data[position:start], text]
        position = end
    return mutator.lenient(mutation.file, _joined([*parts, data[position:]]))


def probed(path: str, data: bytes, markers: Mapping[Site, str], loaded: str) -> bytes:
    """The file with a probe at each site, which makes the folder that is its marker."""
    mutator = mutator_of(path)
    insertions = []
    for site, marker in markers.items():
        opening = site.opening.replace("{}", mutator.probe(marker))
        # At one offset, closings come first, the innermost leading; then openings, the outermost.
        insertions += [
            (site.start, 1, -site.end, opening),
            (site.end, 0, -site.start, site.closing),
        ]
    parts, position = [], 0
    for offset, _, _, text in sorted(insertions):
        parts += [data[position:offset], text.encode()]
        position = offset
    whole = _joined([*parts, data[position:]])
    return mutator.lenient(path, mutator.with_probes(path, whole, loaded))


def _joined(parts: Sequence[bytes]) -> bytes:
    """The parts, with a space where two words would fuse, as `return` and `None` would."""
    whole = bytearray()
    for part in parts:
        whole += b" " + part if re.fullmatch(rb"\w\w", whole[-1:] + part[:1]) else part
    return bytes(whole)


def _rank(edit: Edit, where: Context) -> int:
    """The operators in their order. An endless loop shows nothing, so what makes one is last."""
    target = re.findall(r"\w+", syntax.text(edit.context or edit.node).partition("=")[0])
    stalls = edit.operator in ("delete a statement", "swap an operator")
    is_last = stalls and not where.counters.isdisjoint(target)
    operators = get_args(Operator)
    return operators.index(edit.operator) + len(operators) * is_last
