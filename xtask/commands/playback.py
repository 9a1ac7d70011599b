"""`playback`: runs each cycle's evidence, and writes or checks its files."""

from collections.abc import Generator, Sequence
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from xtask.commands import diagnostics, headers
from xtask.commands.authoring import tie
from xtask.commands.choice import Choice, choose
from xtask.core import errors
from xtask.core.commands import command
from xtask.core.errors import InputError
from xtask.core.formats import NEWEST_FORMAT
from xtask.core.model import Playback, Problem
from xtask.core.outcome import Diagnostic, Outcome, attempt, warnings
from xtask.cycle import assessment, closed_record, pipeline, unanswered
from xtask.cycle.workspace import Workspace
from xtask.discovery.search import TestSearch
from xtask.evidence.session import Options, Session, open_session
from xtask.judge import entry_wording, steps
from xtask.judge.gate import Facts, Policy
from xtask.render import causes, changes
from xtask.store import failure_cache, records


class Played(NamedTuple):
    """One cycle's playback. `diff` is what a check found, and `written` the paths of a write.

    `like` names an earlier cycle that has shown all that changed in this one's evidence.
    """

    playback: Playback
    ran: bool
    diff: Sequence[str]
    written: Sequence[str]
    next_step: str
    like: str = ""


def playback(
    workspace: Workspace,
    choice: Choice,
    options: Options,
    *,
    check: bool = False,
    run: bool = True,
    require_gate: bool = False,
    allow_untied: bool = False,
    list_closed: bool = True,
) -> Generator[Outcome[Played], None, None]:
    """Without `list_closed`, a closed cycle among all has no value, unless something is wrong."""
    upgrade = workspace.loader.upgrade
    if upgrade and not run:
        raise InputError("An upgrade records what the tests lean on as they run. Drop `--no-run`.")
    names, unknown = choose(workspace.loader, choice)
    yield Outcome("", None, unknown)
    policy = Policy(allow_untied, among_many=choice.all)
    first_with: dict[causes.Cause, str] = {}

    def play(name: str, session: Session | None) -> Outcome[Played]:
        if choice.all and not list_closed and workspace.loader.is_settled(name):
            return Outcome(name)
        before = records.read_receipt_if_valid(workspace.root, name) if choice.all else None
        generated = pipeline.generate(workspace, workspace.cycle(name), session, write=not check)
        cycle, draft = generated.cycle, generated.draft
        judged = assessment.trusted(workspace, cycle, generated.playback)
        found = warnings(
            [*workspace.planner.warnings(cycle), *generated.warnings, *entry_wording.hints(judged)]
        )
        if generated.ran:
            setup = generated.setup_failure
            said = f"{setup.summary}\n{setup.output}".rstrip() if setup else ""
            failure_cache.keep(workspace.root, name, generated.receipt, said)
        found += _rename_notes(generated, check=check)
        if not (choice.all or check) and workspace.loader.is_merged(name):
            reopening = closed_record.how_to_reopen(workspace.root, name)
            found.append(Diagnostic(Problem(reopening), "note"))
        elif upgrade and cycle.format < NEWEST_FORMAT:
            message = f"A frozen cycle is not re-run, so it stays in format {cycle.format}."
            found.append(Diagnostic(Problem(message, cycle.scaffold.file), "note"))
        if upgrade:
            found += _proof_notes(generated)
        if cycle.state.is_run or not choice.all:
            found += diagnostics.failing_evidence(judged, generated.setup_failure, errors.FAILING)
        facts = Facts(judged, setup_failed=bool(generated.setup_failure))
        if check:
            found += diagnostics.out_of_date(draft)
            played = Played(judged, generated.ran, diagnostics.diff(draft), [], "")
        else:
            written = [update.new.path for update in draft.updates]
            found += warnings(headers.warnings(workspace.discovery, draft, found))
            hint = ""
            if len(names) == 1:
                found += tie.near_misses(workspace.planner, TestSearch(workspace.discovery), cycle)
                hint = steps.hint(facts, on_a_branch=bool(workspace.branch))
            played = Played(judged, generated.ran, [], written, hint)
        if require_gate and not workspace.loader.is_merged(name):
            facts = assessment.with_trust(workspace.loader, facts)
            found += diagnostics.unmet_gate(facts, policy, after_a_run=True)
        if before and draft.out_of_date:
            cause = causes.of(changes.between_receipts(before, generated.receipt))
            if cause and (first := first_with.setdefault(cause, name)) != name:
                played = played._replace(like=first)
        return Outcome(name, played, found)

    with open_session(workspace.discovery, options) if run else nullcontext() as session:
        if session:
            pipeline.read_ahead(workspace, names, session)
        for name in names:
            yield attempt(workspace.root, name, partial(play, name, session))
    if require_gate and choice.all:
        yield Outcome("", None, list(unanswered.find(workspace.loader)))
    idle = workspace.loader.idle_signers() if choice.all and choice.shard == (1, 1) else []
    yield Outcome("", None, warnings([*workspace.planner.lost_markers(), *idle]))


def _proof_notes(generated: pipeline.Processed) -> list[Diagnostic]:
    """A note if an upgrade took along a proof with the generated mutants of an older format."""
    proof, cycle = generated.playback.proof, generated.cycle
    is_moved = any(update.new.path == cycle.paths.proof for update in generated.draft.updates)
    if not (is_moved and proof and proof.generated):
        return []
    message = f"This format generates more mutants. Run `{command('prove', cycle.name)}` again."
    return [Diagnostic(Problem(message, cycle.paths.proof), "note")]


def _rename_notes(generated: pipeline.Processed, *, check: bool) -> list[Diagnostic]:
    notes = []
    for _, selector, text in generated.renames:
        change = f"`{selector.text}` {'would become' if check else 'is now'} `{text}`"
        message = f"a test was renamed, so the selector {change}."
        notes.append(
            Diagnostic(Problem(message, generated.cycle.scaffold.file, selector.line), "note")
        )
    return notes
