"""A stand-in for GitHub on the loopback address, for what Gitea does otherwise or never does."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN, BOT = "sample-token", "github-actions[bot]"
AUTHOR, SPONSOR = "sample-author", "sample-sponsor"
REPOSITORY = "/repos/sample/fees"
PAGE = 2


class GitHub:
    """`trouble` holds, by a pattern of `METHOD path`, replies that come before the real one.

    `examples` are objects of which the replies take all further fields.
    """

    def __init__(self, url):
        self.url, self.head, self.examples, self.events = url, "", {}, []
        self.reviews, self.comments, self.requests, self.trouble = [], [], [], {}
        self.login = BOT
        self.env = {
            "GITHUB_API_URL": url,
            "GITHUB_REPOSITORY": "sample/fees",
            "GITHUB_TOKEN": TOKEN,
        }

    def review(self, state, login=SPONSOR, **more):
        number = len(self.reviews) + 1
        time = f"2026-01-01T00:00:{number:02}Z"
        fields = {"id": number, "state": state, "commit_id": self.head, "submitted_at": time}
        self.reviews.append(self._object("review", login, **fields | {"body": ""} | more))

    def event(self, name, login=AUTHOR, **more):
        """It comes after the reviews so far."""
        time = f"2026-01-01T00:00:{len(self.reviews):02}Z"
        fields = {"id": len(self.events) + 1, "event": name, "created_at": time}
        self.events.append(fields | {"actor": {"login": login}} | more)

    def comment(self, login, body):
        self.comments.append(self._object("comment", login, id=len(self.comments) + 1, body=body))
        return self.comments[-1]

    @property
    def card(self):
        [ours] = (comment for comment in self.comments if comment["user"]["login"] == BOT)
        return ours["body"]

    @property
    def writes(self):
        return [(method, path) for method, path, *_ in self.requests if method != "GET"]

    def answer(self, method, url, body, authorization):
        path, query = urlsplit(url).path, parse_qs(urlsplit(url).query)
        self.requests.append((method, path, query, body, authorization))
        for pattern, replies in self.trouble.items():
            if replies and re.search(pattern, f"{method} {path}"):
                reply = replies.pop(0)
                return reply(body) if callable(reply) else reply
        match method, path.removeprefix(REPOSITORY).strip("/").split("/"):
            case "GET", ["user"]:
                return 403, {"message": "Resource not accessible by integration"}
            case "GET", ["pulls", "7"]:
                return 200, self._object("pull", AUTHOR, head={"sha": self.head})
            case "GET", ["pulls", "7", "reviews"]:
                return self._page(self.reviews, path, query)
            case "GET", ["issues", "7", "events"]:
                return self._page(self.events, path, query)
            case "GET", ["issues", "7", "comments"]:
                return self._page(self.comments, path, query)
            case "POST", ["issues", "7", "comments"]:
                return 201, self.comment(self.login, body["body"])
            case "PATCH", ["issues", "comments", number]:
                self.comments[int(number) - 1] |= body
                return 200, self.comments[int(number) - 1]
            case "DELETE", ["issues", "comments", number]:
                del self.comments[int(number) - 1]
                return 200, {}
            case "GET", ["actions", "runs", number]:
                return 200, self._run(int(number))
            case "GET", ["actions", "workflows", "3", "runs"]:
                return 200, {"workflow_runs": [self._run(40), self._run(41)]}
            case "POST", ["actions", "runs", _, "rerun-failed-jobs"]:
                return 201, {}
        return 404, {"message": "Not Found"}

    def _object(self, kind, login, **fields):
        example = self.examples.get(kind, {})
        return example | fields | {"user": example.get("user", {}) | {"login": login}}

    def _run(self, number):
        return self.examples.get("run", {}) | {
            "id": number,
            "workflow_id": 3,
            "head_sha": self.head,
        }

    def _page(self, items, path, query):
        page = int(query.get("page", ["1"])[0])
        link = {"Link": f'<{self.url}{path}?per_page=100&page={page + 1}>; rel="next"'}
        return 200, items[(page - 1) * PAGE : page * PAGE], link if items[page * PAGE :] else {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, value, *headers = self.server.forge.answer(
            self.command, self.path, sent and json.loads(sent), self.headers["Authorization"]
        )
        self.send_response(status)
        for name, text in dict(*headers).items():
            self.send_header(name, text)
        self.end_headers()
        self.wfile.write(value if isinstance(value, bytes) else json.dumps(value).encode())

    do_POST = do_PATCH = do_DELETE = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def started():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.forge = GitHub(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server.forge
        finally:
            server.shutdown()
