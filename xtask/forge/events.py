"""What was done to a pull request that alters the meaning of its reviews."""

from contextlib import suppress
from datetime import datetime
from itertools import count
from typing import NamedTuple

from msgspec import Struct

from xtask.forge.api import Api, NotFound, User

# As GitHub spells it, and last as Gitea does.
_MOVES_THE_BASE = (
    "base_ref_changed",
    "base_ref_force_pushed",
    "automatic_base_change_succeeded",
    "change_target_branch",
)


class _Dismissed(Struct):
    review_id: int
    state: str


class _Event(Struct):
    id: int
    created_at: datetime
    event: str = ""
    type: str = ""
    actor: User | None = None
    dismissed_review: _Dismissed | None = None


class Events(NamedTuple):
    """When the base became another, and the ids of the objections that the author dismissed."""

    base_moves: list[float]
    silenced: set[int]


def read(api: Api, number: int, author: str) -> Events:
    events = _listed(api, f"{api.repository}/issues/{number}")
    authors = (e for e in events if e.actor and e.actor.login.casefold() == author.casefold())
    dismissed = filter(None, (event.dismissed_review for event in authors))
    return Events(
        [e.created_at.timestamp() for e in events if (e.event or e.type) in _MOVES_THE_BASE],
        {review.review_id for review in dismissed if review.state == "changes_requested"},
    )


def _listed(api: Api, issue: str) -> list[_Event]:
    """GitHub's events, or else the timeline, which Gitea has had since 1.16."""
    with suppress(NotFound):
        return api.get_all(f"{issue}/events", list[_Event])
    events: dict[int, _Event] = {}
    with suppress(NotFound):
        # Gitea gives no count of the whole, and all of it unless a page is named.
        for page in count(1):
            path, known = f"{issue}/timeline" + f"?page={page}" * (page > 1), len(events)
            events |= {event.id: event for event in api.get_some(path, list[_Event])}
            if len(events) == known:
                break
    return list(events.values())
