"""A real Gitea on the loopback address, with one repository and sample users."""

import getpass
import secrets
import socket
import subprocess
from contextlib import contextmanager, suppress

import requests
from support import environment, tool, wait_for

OWNER, AUTHOR, SPONSOR = "sample-owner", "sample-author", "sample-sponsor"
BYSTANDER, BOT = "sample-bystander", "sample-bot"
REPOSITORY = f"{OWNER}/fees"
SETTINGS = """
RUN_USER = {user}
; CI is root. This server is thrown away, and listens only on the loopback address.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2$1000$50
[oauth2]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 2
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


class Gitea:
    """Its pages hold two items, so that every list has several."""

    def __init__(self, port):
        self.url, self.tokens = f"http://127.0.0.1:{port}", {}
        self._session = requests.Session()
        self._session.trust_env = False

    def call(self, user, method, path, body=None, auth=None, codes=(200, 201, 204)):
        headers = {} if auth else {"Authorization": f"token {self.tokens[user]}"}
        path = path if path.startswith("/") else f"/repos/{REPOSITORY}/{path}"
        reply = self._session.request(
            method, f"{self.url}/api/v1{path}", json=body, headers=headers, auth=auth
        )
        assert reply.status_code in codes, f"{reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def token(self, user, password, *scopes):
        body = {"name": secrets.token_hex(4), "scopes": scopes}
        return self.call(user, "POST", f"/users/{user}/tokens", body, (user, password))["sha1"]

    def env(self, user=BOT):
        return {
            "GITHUB_API_URL": f"{self.url}/api/v1",
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_TOKEN": self.tokens[user],
        }

    def remote(self, user):
        return f"{self.url}/{REPOSITORY}.git".replace("//", f"//{user}:{self.tokens[user]}@")

    def is_up(self):
        with suppress(requests.ConnectionError):
            return self._session.get(f"{self.url}/api/healthz").ok


@contextmanager
def started(folder):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    folder.mkdir()
    settings = folder / "app.ini"
    settings.write_text(SETTINGS.format(user=getpass.getuser(), folder=folder, port=port))
    argv = [tool("gitea/bin/gitea"), "--config", settings, "--work-path", folder]
    env = environment(GIT_CONFIG_GLOBAL=None, HOME=folder, USER=getpass.getuser())
    gitea, password = Gitea(port), secrets.token_hex(12)
    with subprocess.Popen([*argv, "web"], env=env, cwd=folder) as server:
        try:
            wait_for(lambda: server.poll() is not None or gitea.is_up())
            owner = ("--username", OWNER, "--password", password, "--email", "a@example.invalid")
            create = [*argv, "admin", "user", "create", "--admin", "--must-change-password=false"]
            subprocess.run([*create, *owner], env=env, cwd=folder, check=True)
            _populate(gitea, password)
            yield gitea
        finally:
            server.kill()


def _populate(gitea, password):
    gitea.tokens[OWNER] = gitea.token(OWNER, password, "all")
    gitea.call(OWNER, "POST", "/user/repos", {"name": "fees", "default_branch": "main"})
    for user in (AUTHOR, SPONSOR, BYSTANDER, BOT):
        account = {"username": user, "password": password, "email": f"{user}@example.invalid"}
        gitea.call(OWNER, "POST", "/admin/users", account | {"must_change_password": False})
        gitea.call(OWNER, "PUT", f"collaborators/{user}", {"permission": "write"})
        gitea.tokens[user] = gitea.token(user, password, "all")
    gitea.tokens["reader"] = gitea.token(BOT, password, "read:repository", "read:issue")
