"""Makes a receipt from evidence."""

from dataclasses import replace

from xtask.core import digest
from xtask.core.formats import QuestionRecord, Receipt
from xtask.core.model import Scaffold
from xtask.discovery import selectors
from xtask.evidence.plan import Plan
from xtask.evidence.session import Evidence


def record(plan: Plan, evidence: Evidence) -> Receipt:
    """The evidence that the plan's selectors choose, by question."""
    scaffold = plan.scaffold
    selection = selectors.select(scaffold, plan.scope, evidence.index_of, before_a_run=False)
    questions = tuple(
        QuestionRecord(
            question_id,
            "",
            tests=tests,
            witnesses=evidence.witnesses[question_id],
            files=evidence.results[question_id],
        )
        for question_id, tests in selection.by_question.items()
    )
    receipt = Receipt(plan.basis(), questions, scaffold.setup, evidence.inputs, selection.others)
    return reworded(receipt, scaffold)


def reworded(receipt: Receipt, scaffold: Scaffold) -> Receipt:
    """The recorded evidence under the scaffold's present questions and notes."""
    recorded = {question.question_id: question for question in receipt.questions}
    questions = []
    for question in scaffold.questions:
        old = recorded.get(question.question_id) or QuestionRecord(question.question_id, "")
        new = replace(old, question=question.question, note=question.note)
        evidence = digest.evidence_id(new, receipt.setup, receipt.files)
        questions.append(replace(new, evidence=evidence))
    return replace(receipt, questions=tuple(questions))
