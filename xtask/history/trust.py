"""Reads the rules from the branch that is being merged into, where the author cannot edit them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from xtask.core import digest, model
from xtask.core.errors import InputError
from xtask.core.formats import Receipt
from xtask.core.model import DEFAULTS_FILE, REVOKED_FILE, SIGNERS_FILE, CycleFiles, Signers
from xtask.inputs import keys, yaml_nodes
from xtask.inputs.keys import CycleValues
from xtask.inputs.kinds import Reader
from xtask.inputs.repository import Repository
from xtask.inputs.scaffold import accounts, read_defaults, with_required_seats
from xtask.inputs.signers import as_text, read_signers
from xtask.inputs.statements import read_statement
from xtask.parsing.groups import grouped
from xtask.store import codec
from xtask.system import files, git
from xtask.system.files import TextFile


class Trust:
    """The files of the trusted commit, by their paths from the root. `name` is as it was given.

    A copy of the repository knows no names, and is given the `commit` too.
    """

    def __init__(self, repository: Repository, name: str, commit: str = "") -> None:
        root = repository.root
        self.name, self._root = name, root
        self.commit = commit or commit_of(root, name)
        self.blobs: dict[str, str] = {}
        self._statements: dict[str, list[model.SignedStatement]] = {}
        self._by_cycle: dict[str, list[str]] = {}
        for line in git.paths(root, "ls-tree", "-r", self.commit):
            facts, _, path = line.partition("\t")
            mode, kind, blob = facts.split()
            if path in ("docs", "docs/method", model.PLAYBACK_FOLDER) or (
                mode == git.SYMLINK_MODE and path in (SIGNERS_FILE, REVOKED_FILE, DEFAULTS_FILE)
            ):
                raise InputError(
                    f"At `{name}` this is a link, which `--trust` does not follow.", path
                )
            if kind == "blob":
                self.blobs[path] = blob
            if kind == "blob" and path.startswith(f"{model.PLAYBACK_FOLDER}/"):
                self._by_cycle.setdefault(path.split("/")[3], []).append(path)
        # All that is small and may be asked for, through one process.
        large = ("playback.md", "playback-receipt.json", "playback-proof.json")
        in_cycles = (path for paths in self._by_cycle.values() for path in paths)
        wanted = [path for path in in_cycles if path.endswith((".md", ".json", ".yaml", ".txt"))]
        small = [self.blobs[path] for path in wanted if not path.endswith(large)]
        self._contents = git.blobs(root, small)
        with self._reading():
            key_files = (as_text(path, self.read(path)) for path in (SIGNERS_FILE, REVOKED_FILE))
            signers = read_signers(*key_files)
            defaults = self.text(DEFAULTS_FILE)
            node = yaml_nodes.parse(defaults.path, defaults.text) if defaults else None
            self.defaults = read_defaults(DEFAULTS_FILE, node, repository.builtins)
        self.signers: Signers = signers._replace(accounts=accounts(self.defaults))
        if self.defaults.trunk or repository.trunk:
            self.signers = self._with_newcomers(repository.signers)

    @property
    def cycles(self) -> list[str]:
        return sorted(self._by_cycle)

    def read(self, path: str) -> bytes | None:
        if (blob := self.blobs.get(path)) and blob not in self._contents:
            self._contents |= git.blobs(self._root, [blob])
        return self._contents[blob] if blob else None

    def text(self, path: str) -> TextFile | None:
        data = self.read(path)
        return None if data is None else files.decode(path, data)

    def receipt(self, cycle: str) -> Receipt | None:
        """None also if it is damaged, which is not the branch's to mend."""
        with suppress(InputError):
            if file := self.text(CycleFiles.of(cycle).receipt):
                return codec.loads(Receipt, file, "")
        return None

    def has_the_same(self, path: str) -> bool:
        """True if the file is here as it is in the working tree, or is in neither."""
        data = self.read(path)
        in_tree = files.content_digest(self._root, path)
        return in_tree == ("" if data is None else digest.of_content([data]))

    def imposed(self, cycle: str, scaffold: model.Scaffold) -> model.Scaffold:
        """The scaffold, with all that the trusted defaults and the trusted scaffold require."""
        # A cycle that is new here may be any that has gone, under another name.
        names = [cycle] if cycle in self._by_cycle else self._departed
        for values in (self.defaults, *map(self._scaffold_values, names)):
            scaffold = with_required_seats(scaffold, values.required_sponsors)._replace(
                require_proof=scaffold.require_proof or values.require_proof,
                require_touch=(*scaffold.require_touch, *values.require_touch),
            )
        return scaffold

    def holds(self, commit: str) -> bool:
        """True if the commit is in the trusted one's history."""
        return git.is_ancestor(self._root, commit, self.commit)

    def names_of(self, cycle: str, statement_ids: set[str]) -> list[str]:
        """The cycle's name, and any that it had before a rename, as a shared statement shows.

        `statement_ids` are the ids of its statements.
        """
        others = {name for statement in statement_ids for name in self._holders.get(statement, ())}
        return [cycle, *sorted(name for name in others - {cycle} if self._became(name, cycle))]

    def other_owners(self, cycle: str, statement_ids: set[str]) -> dict[str, str]:
        """By id, the cycle that each statement belongs to here, where that is not this one."""
        names = set(self.names_of(cycle, statement_ids))
        return {
            statement: holders[0]
            for statement in statement_ids
            if (holders := self._holders.get(statement)) and names.isdisjoint(holders)
        }

    def statements(self, cycle: str) -> list[model.SignedStatement]:
        if cycle not in self._statements:
            paths = self.statement_files(cycle)
            self._statements[cycle] = [read_statement(p, self.read(p) or b"") for p in paths]
        return self._statements[cycle]

    def statement_files(self, cycle: str) -> list[str]:
        folder = f"{CycleFiles.of(cycle).approvals}/"
        paths = (path for path in self._by_cycle.get(cycle, ()) if path.startswith(folder))
        return [path for path in paths if not path.removeprefix(folder).startswith(".")]

    def _with_newcomers(self, branchs: Signers) -> Signers:
        """A seat that anyone can tick for loses nothing by the first key that a branch gives it."""
        listed = (signer.seat for signer in self.signers.allowed)
        reviewing = (seat for seat, _ in self.signers.accounts)
        guarded = set(map(str.casefold, (*listed, *reviewing, *self.defaults.require_touch)))
        new = (signer for signer in branchs.allowed if signer.seat.casefold() not in guarded)
        return self.signers._replace(allowed=(*self.signers.allowed, *new))

    def _became(self, old: str, new: str) -> bool:
        """True if the cycle may have been renamed so. A closed one takes its record along."""
        path = CycleFiles.of(old).closed
        if (record := self.read(path)) is None:
            # A scaffold may stand in the design, but a receipt never does.
            return old in self._departed and not (self._root / CycleFiles.of(old).receipt).exists()
        moved = files.content_digest(self._root, CycleFiles.of(new).closed)
        return moved == digest.of_content([record]) and not (self._root / path).exists()

    @cached_property
    def _holders(self) -> dict[str, list[str]]:
        """By id, the cycles that hold each statement. A folder that no gate judged holds none."""
        folders = {name: CycleFiles.of(name) for name in self.cycles}
        judged = (
            name
            for name, paths in folders.items()
            if not self.blobs.keys().isdisjoint((paths.scaffold, paths.receipt, paths.closed))
        )
        return grouped((each.id, name) for name in judged for each in self.statements(name))

    @cached_property
    def _departed(self) -> list[str]:
        scaffolds = ((name, self._root / CycleFiles.of(name).scaffold) for name in self.cycles)
        return [name for name, scaffold in scaffolds if not scaffold.exists()]

    def _scaffold_values(self, cycle: str) -> CycleValues:
        with self._reading():
            file = self.text(CycleFiles.of(cycle).scaffold)
            node = (
                yaml_nodes.parse(file.path, file.text) if file and "require" in file.raw else None
            )
        return keys.CYCLE.read_mapping(node, "the file", Reader("")) if node else CycleValues()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Says that an error is in the trusted file, and not in the one that the user sees."""
        try:
            yield
        except InputError as error:
            problems = (
                problem._replace(message=f"At `{self.name}`: {problem.message}")
                for problem in error.problems
            )
            raise InputError(problems) from None


def commit_of(root: Path, name: str) -> str:
    def resolved(revision: str) -> str:
        return git.lookup(root, "rev-parse", "--verify", "-q", "--end-of-options", revision)

    try:
        commit = git.commit_id(root, name)
    except git.GitError as error:
        raise InputError(f"`--trust` needs a git repository. {error}") from None
    if not commit:
        raise InputError(f"`--trust {name}` names no commit here. Correct it, or `git fetch` it.")
    # Git prefers a tag, and anyone who can push can make one.
    branches = (f"refs/heads/{name}", f"refs/remotes/{name}")
    for branch in branches if resolved(f"refs/tags/{name}") else ():
        if resolved(branch):
            raise InputError(f"`{name}` is both a tag and a branch. Give `--trust {branch}`.")
    return commit
