"""A pull request, and the reviews that decide on it."""

from datetime import datetime
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from xtask.forge import events
from xtask.forge.api import Api, User

_APPROVES = ("APPROVED",)
# As GitHub spells it, and as Gitea does.
_OBJECTS = ("CHANGES_REQUESTED", "REQUEST_CHANGES")
_DISMISSED = "DISMISSED"


class _Head(Struct):
    sha: Annotated[str, Meta(pattern=r"^[0-9a-f]{40,64}\Z")]


class _Pull(Struct):
    head: _Head
    user: User


class _Review(Struct):
    id: int
    state: str
    user: User | None = None
    body: str | None = None
    commit_id: str | None = None
    submitted_at: datetime | None = None
    dismissed: bool = False


class Review(NamedTuple):
    """An account's last word. Unless it `approves`, it requests changes.

    If the base has `moved` since, the forge showed its reviewer another diff of that `commit`.
    """

    login: str
    approves: bool
    commit: str
    text: str
    moved: bool


class PullRequest(NamedTuple):
    head: str
    author: str
    reviews: list[Review]


def read(api: Api, number: int) -> PullRequest:
    path = f"{api.repository}/pulls/{number}"
    pull, reviews = api.get(path, _Pull), api.get_all(f"{path}/reviews", list[_Review])
    happened = events.read(api, number, pull.user.login)
    # A comment decides nothing, and a review that is dismissed brings no earlier one back.
    deciding = (each for each in reviews if each.state in (*_APPROVES, *_OBJECTS, _DISMISSED))
    last = {
        review.user.login.casefold(): Review(
            review.user.login,
            review.state in _APPROVES,
            review.commit_id or "",
            review.body or "",
            any(time >= _time(review)[0] for time in happened.base_moves),
        )
        if review.id in happened.silenced or not (review.state == _DISMISSED or review.dismissed)
        else None
        for review in sorted(deciding, key=_time)
        if review.user
    }
    return PullRequest(pull.head.sha, pull.user.login, list(filter(None, last.values())))


def _time(review: _Review) -> tuple[float, int]:
    """A review gets its id when it is begun, which may be long before it is submitted."""
    return review.submitted_at.timestamp() if review.submitted_at else 0, review.id
