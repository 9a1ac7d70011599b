"""Records a sponsor's decision, on the evidence that they were shown and no other."""

from collections.abc import Sequence
from typing import NamedTuple

from xtask.core import digest
from xtask.core.errors import InputError, Unmet, did_you_mean
from xtask.core.model import Answer, Playback, Problem, Question, Receipt, Scaffold
from xtask.cycles import publish, store
from xtask.cycles.publish import Draft
from xtask.cycles.workspace import Cycle, command
from xtask.document import render
from xtask.inputs import signoff_edits
from xtask.inputs.signoffs import is_a_name
from xtask.system.files import TextFile


class Decision(NamedTuple):
    """An approval of `evidence`, or with an `objection` its reason."""

    question_id: str
    evidence: str
    objection: str = ""


def find_seat(scaffold: Scaffold, name: str) -> str:
    for seat in scaffold.sponsors:
        if seat.casefold() == digest.one_line(name).casefold():
            return seat
    listed = ", ".join(scaffold.sponsors)
    raise InputError(f"There is no seat `{name}`. Give `--as` one of: {listed}.", scaffold.file)


def find_question(scaffold: Scaffold, question_id: str, seat: str) -> Question:
    for question in scaffold.questions:
        if question.question_id.casefold() == question_id.casefold():
            if seat not in question.sponsors:
                seats = " and ".join(question.sponsors)
                message = (
                    f"{question.question_id} is for {seats} to sign, not {seat}. Leave it out."
                )
                raise InputError(message, scaffold.file, question.line)
            return question
    ids = [each.question_id for each in scaffold.questions]
    hint = did_you_mean(question_id, ids) or f" The ids are {', '.join(ids[:30])}."
    raise InputError(f"There is no question `{question_id}`.{hint}", scaffold.file)


def check_name(name: str) -> str:
    if not name:
        raise InputError("Nobody is named. Give `--name`, or set `git config user.name`.")
    if digest.visible(name) != name or not is_a_name(name):
        raise InputError(f"`{digest.visible(name)}` is not a name. Give yours with `--name`.")
    return digest.one_line(name).strip(",; ")


def reviewable(cycle: Cycle, receipt: Receipt) -> Playback:
    return cycle.judged(receipt, cycle.signoffs()[1], store.read_proof(cycle.root, cycle.name))


def obstacle(cycle: Cycle, answer: Answer, shown: dict[str, str]) -> Problem | None:
    """Why the question cannot be approved, if it cannot."""
    name, where = answer.question.question_id, (cycle.scaffold.file, answer.question.line)
    if answer.result == "fail":
        return Problem(f"{name} is failing, so it cannot be approved. It must pass first.", *where)
    if answer.result == "no-evidence":
        remedy = "It needs a test, a witness or `manual: true`."
        return Problem(f"{name} has no evidence, so it cannot be approved. {remedy}", *where)
    if not answer.record or shown.get(name) != answer.record.evidence:
        remedy = f"Run `{command('playback', cycle.name, '--no-run')}`, and read it again."
        return Problem(f"This does not show the evidence of {name}. {remedy}", cycle.paths.document)
    return None


def shown_evidence(cycle: Cycle) -> dict[str, str]:
    document = cycle.document()
    return render.shown_evidence(document.text) if document else {}


def sign(cycle: Cycle, seat: str, name: str, decisions: Sequence[Decision]) -> Draft:
    """Records all of the decisions, or none."""

    def add(file: TextFile) -> TextFile:
        for question_id, evidence, objection in decisions:
            text = f"{objection} ({name})" if objection else name
            signed = "" if objection else evidence
            file = signoff_edits.with_entry(file, cycle.scaffold, question_id, seat, text, signed)
        return file

    def draft() -> Draft:
        drafted = publish.draft(cycle, cycle.recorded(), sign=add)
        answers = {each.question.question_id: each for each in drafted.playback.answers}
        shown = shown_evidence(cycle)
        problems = []
        for decision in (each for each in decisions if not each.objection):
            answer = answers[decision.question_id]
            problem = obstacle(cycle, answer, shown)
            if not problem and answer.record and answer.record.evidence != decision.evidence:
                message = f"The evidence of {decision.question_id} changed meanwhile. Look again."
                problem = Problem(message, cycle.paths.document)
            problems += [problem] if problem else []
        if problems:
            raise Unmet(problems)
        return drafted

    return publish.write(cycle, draft)
