"""`method report`."""

from xtask.cli.invocation import Invocation
from xtask.core import errors, limits
from xtask.core.errors import InputError, Refusal
from xtask.cycles import history, store
from xtask.cycles.workspace import Cycle
from xtask.document import report, templates
from xtask.document.report import Page, Unreadable
from xtask.system import files


def run(invocation: Invocation) -> None:
    workspace, args = invocation.workspace, invocation.args
    output = invocation.output()
    names = [workspace.repository.resolve(args.cycle)] if args.cycle else workspace.adopted()
    if not names:
        raise InputError("No cycle has a scaffold yet. Start with `method init`.")
    pages, unreadable = [], []
    for name in names:
        with invocation.boundary(name):
            try:
                pages.append(_page(workspace.cycle(name)))
            except Refusal as refusal:
                unreadable.append(Unreadable(name, refusal.problems))
                raise
    if (pages or not args.cycle) and invocation.exit_code != errors.FAULT:
        store.write_output(output, report.render(pages, unreadable))
        count = templates.plural(len(names), "cycle")
        invocation.console.say(
            f"Wrote {output}, with {count} as last recorded. Open it in a browser."
        )


def _page(cycle: Cycle) -> Page:
    playback, unusable = cycle.as_recorded()
    since = {
        answer.question.question_id: history.since_signing(cycle.root, playback, answer)
        for answer in playback.answers
    }
    pins = [pin for answer in playback.answers if answer.record for pin in answer.record.files]
    images = {}
    for pin in (each for each in pins if each.sha256 and templates.image_type(each.path)):
        # An image is only evidence while it is the one that was pinned.
        same = files.content_digest(cycle.root, pin.path) == pin.sha256
        if same and (cycle.root / pin.path).stat().st_size <= limits.IMAGE_BYTES:
            images[pin.path] = (cycle.root / pin.path).read_bytes()
    return Page(playback, unusable, since, images)
