"""Requests to a forge's REST API, with its pages, its rate limits and its errors."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

import msgspec
import requests

from xtask import __version__
from xtask.core import digest
from xtask.core.errors import InputError

_VARIABLES = {
    "GITHUB_API_URL": (r"https?://[^\s/?#@]+(?:/[^\s?#]*)?", "such as https://api.github.com"),
    "GITHUB_REPOSITORY": (r"[\w.-]+/[\w.-]+", "as OWNER/NAME"),
    "GITHUB_TOKEN": (r"[!-~]+", "to a token that can read pull requests"),
}
_ATTEMPTS, _TIMEOUT_SECONDS, _LONGEST_WAIT_SECONDS, _MOST_PAGES = 4, 30, 90, 500
# GitHub's name for the size of a page, and Gitea's.
_FIRST_PAGE = "per_page=100&limit=50"


class _HasAnId(Protocol):
    @property
    def id(self) -> int: ...


T = TypeVar("T")
Item = TypeVar("Item", bound=_HasAnId)


class User(msgspec.Struct):
    login: str


class ForgeError(InputError):
    """The forge could not be read or written."""


class Forbidden(ForgeError):
    """The token may not do this."""


class NotFound(ForgeError):
    """The forge has no such thing."""


class Unsure(ForgeError):
    """The request failed in such a way that it may have been carried out."""


class Api:
    """One repository's API, as the environment names it."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        url, name, self._token = (_variable(environment, name) for name in _VARIABLES)
        self._url, self.repository = url.rstrip("/"), f"repos/{name}"
        # It drops the token on a redirect to another host.
        self._session = requests.Session()
        self._session.auth = self._authorise
        self._session.headers.update(
            {"Accept": "application/vnd.github+json", "User-Agent": f"xtask/{__version__}"}
        )

    def get(self, path: str, kind: type[T]) -> T:
        return self._decode(self.send("GET", path), path, kind)

    def create(self, path: str, body: Any, kind: type[T]) -> T:
        return self._decode(self.send("POST", path, body), path, kind)

    def get_some(self, path: str, kind: type[list[Item]]) -> list[Item]:
        """The items of one page. Gitea writes `null` for none."""
        response = self.send("GET", path)
        return [] if response.content.strip() == b"null" else self._decode(response, path, kind)

    def get_all(self, path: str, kind: type[list[Item]]) -> list[Item]:
        """The items of every page."""
        items: dict[int, Item] = {}
        query = _FIRST_PAGE
        for page in range(2, _MOST_PAGES):
            response, known = self.send("GET", f"{path}?{query}"), len(items)
            items |= {item.id: item for item in self._decode(response, path, kind)}
            total = response.headers.get("X-Total-Count", "")
            if link := response.links.get("next"):
                # Only its query is taken, as a link may name another host.
                query = urlsplit(link["url"]).query
            elif total.isdecimal() and known < len(items) < int(total):
                query = f"{_FIRST_PAGE}&page={page}"
            else:
                return list(items.values())
        raise ForgeError(f"`{path}` has more than {_MOST_PAGES} pages, so it was not read.")

    def send(self, method: str, path: str, body: Any = None) -> requests.Response:
        """Tries again on a rate limit and, unless that could do a thing twice, on a failure."""
        for attempt in count(1):
            response, cause = self._once(method, path, body)
            if response is not None and response.ok:
                return response
            failure = f"`{method} {path.partition('?')[0]}` failed: {cause}"
            wait = None if response is None else _rate_limit(response)
            if wait is None and response is not None and response.status_code < 500:
                raise _refusal(response.status_code, failure)
            if wait is None and method == "POST":
                raise Unsure(f"{failure}. Run this again.")
            if attempt == _ATTEMPTS or (wait or 0) > _LONGEST_WAIT_SECONDS:
                limit = "" if wait is None else f" The rate limit lasts {wait:.0f} seconds more."
                raise ForgeError(f"{failure}.{limit} Run this again later.")
            time.sleep(2 ** (attempt - 2) if wait is None else wait)
        raise AssertionError

    def _once(self, method: str, path: str, body: Any) -> tuple[requests.Response | None, str]:
        """The response if there is one, and what to say if it is a failure."""
        try:
            response = self._session.request(
                method, f"{self._url}/{path}", json=body, timeout=_TIMEOUT_SECONDS
            )
        except requests.RequestException as error:
            return None, self._quoted(f"no answer from {self._url} ({error})")
        if response.request.method != method:
            raise ForgeError("The forge has moved. Set GITHUB_API_URL to its new address.")
        said = response.reason
        with suppress(ValueError, LookupError, TypeError):
            said = said if response.ok else response.json()["message"]
        return response, self._quoted(f"{response.status_code} {said}")

    def _authorise(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def _decode(self, response: requests.Response, path: str, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except (msgspec.DecodeError, UnicodeError) as error:
            cause, remedy = self._quoted(str(error)), "Check GITHUB_API_URL."
            raise ForgeError(f"The reply to `{path}` is not a forge's: {cause}. {remedy}") from None

    def _quoted(self, text: str) -> str:
        return digest.one_line(text.replace(self._token, "***"))[:300].rstrip(".")


def _variable(environment: Mapping[str, str], name: str) -> str:
    pattern, remedy = _VARIABLES[name]
    if not re.fullmatch(pattern, value := environment.get(name, "").strip()):
        raise InputError(f"{name} {'will not do' if value else 'is not set'}. Set it, {remedy}.")
    return value


def _rate_limit(response: requests.Response) -> float | None:
    """The seconds for which the forge asks to be left alone, if it does."""
    headers, status = response.headers, response.status_code
    after, reset = headers.get("Retry-After", ""), headers.get("X-RateLimit-Reset", "")
    if status not in (403, 429):
        return None
    if after.isdecimal():
        return int(after)
    if headers.get("X-RateLimit-Remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    # GitHub asks for a minute where a secondary limit names no time.
    return 60 if b"rate limit" in response.content else 2 if status == 429 else None


def _refusal(status: int, failure: str) -> ForgeError:
    if status == 403:
        return Forbidden(f"{failure}. Give the token access to pull requests.")
    if status == 404:
        remedy = "Check the number, GITHUB_REPOSITORY and GITHUB_API_URL, and the token's access."
        return NotFound(f"{failure}. {remedy}")
    return ForgeError(f"{failure}." + " Check GITHUB_TOKEN." * (status == 401))
