"""The one comment that xtask keeps on a pull request."""

from contextlib import suppress

from msgspec import Struct

from xtask.forge.api import Api, Forbidden, Unsure, User

_MARK = "<!-- xtask, on the change "
# GitHub does not tell a workflow's token who it is.
_OF_A_WORKFLOW = "github-actions[bot]"


class _Comment(Struct):
    id: int
    user: User | None = None
    body: str = ""


class Comment:
    """Ours is one that starts with our mark, and that our own account wrote."""

    def __init__(self, api: Api, number: int) -> None:
        self._api, self._path = api, f"{api.repository}/issues/{number}/comments"
        self._login = _OF_A_WORKFLOW
        with suppress(Forbidden):
            self._login = api.get("user", User).login
        self._ours = self._find()

    def is_of_another(self, change: str) -> bool:
        return any(not comment.body.startswith(_opening(change)) for comment in self._ours)

    def keep(self, change: str, markdown: str) -> None:
        """Raises Forbidden if the token cannot write."""
        body = f"{_opening(change)}\n\n{markdown}".strip()
        if not self._ours:
            with suppress(Unsure):
                self._write(body)
                if not self._ours:
                    return
            self._ours = self._ours or self._find()
        if not self._ours:
            self._write(body)
        for number, comment in enumerate(self._ours):
            path = f"{self._api.repository}/issues/comments/{comment.id}"
            if number:
                # A job wrote this without knowing of the first.
                self._api.send("DELETE", path)
            elif comment.body.strip() != body:
                self._api.send("PATCH", path, {"body": body})

    def _write(self, body: str) -> None:
        """A token that may not ask who it is learns that here, and so finds its earlier comment."""
        author = self._api.create(self._path, {"body": body}, _Comment).user
        if author and author.login != self._login:
            self._login = author.login
            self._ours = self._find()

    def _find(self) -> list[_Comment]:
        return [
            comment
            for comment in self._api.get_all(self._path, list[_Comment])
            if comment.user and comment.user.login == self._login
            if comment.body.startswith(_MARK)
        ]


def _opening(change: str) -> str:
    return f"{_MARK}{change} -->"
