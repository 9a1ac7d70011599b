"""One pull request, from red to merged, on a real forge."""

import browsers
import pytest
from gated import POLICY, Gated, seats
from gitea import AUTHOR, BOT, BYSTANDER, OWNER, REPOSITORY, SPONSOR, started
from support import Repo, wait_for

pytestmark = pytest.mark.extended

ACCOUNTS = f"accounts: {{Human: [{SPONSOR}, {AUTHOR}]}}\n"
MORE = "src/more.js"


class Pull:
    """The author's branch, and a job with a fresh clone of the trunk."""

    def __init__(self, gitea, folder):
        self.gitea, self.folder, self.jobs = gitea, folder, 0
        self.branch = Gated(folder, POLICY + ACCOUNTS, keyed=False)
        self.branch.git("remote", "add", "origin", gitea.remote(AUTHOR))
        self.branch.git("push", "-q", "origin", "main")
        self.result = folder / "result.json"

    def open(self, title):
        self.branch.git("push", "-q", "origin", "work")
        body = {"head": "work", "base": "main", "title": title}
        wait_for(
            lambda: "number" in self.gitea.call(AUTHOR, "POST", "pulls", body, codes=(201, 404))
        )

    def push(self):
        head = self.branch.git("rev-parse", "HEAD")
        self.branch.git("push", "-q", "--force", "origin", "main", "work")
        wait_for(lambda: self.gitea.call(BOT, "GET", "pulls/1")["head"]["sha"] == head)
        wait_for(lambda: head in self.branch.git("ls-remote", "origin", "refs/pull/1/head"))

    def check(self):
        result = self.branch.run("check", "--json", "--trust", "main", code=None)
        self.result.write_text(result.out)

    def review(self, user, event, body="", **settings):
        review = {"event": event, "body": body}
        return self.gitea.call(user, "POST", "pulls/1/reviews", review, **settings)

    def gate(self, code, user=BOT, **env):
        self.jobs += 1
        job = Repo(self.folder / f"job{self.jobs}")
        job.git("clone", "-q", "--single-branch", f"{self.gitea.url}/{REPOSITORY}.git", ".")
        flags = ("--result", self.result, "--trust", "origin/main", "--json")
        return job.run("pr", "1", *map(str, flags), code=code, env=self.gitea.env(user) | env)

    @property
    def comment(self):
        comments = self.gitea.call(BOT, "GET", "issues/1/comments")
        [ours] = (comment for comment in comments if comment["user"]["login"] == BOT)
        return ours["body"]


@pytest.fixture
def pull(tmp_path):
    with started(tmp_path / "gitea") as gitea:
        yield Pull(gitea, tmp_path)


def test_a_pull_request_from_red_to_merged(pull, tmp_path):
    branch, gitea = pull.branch, pull.gitea
    branch.with_a_cycle()
    bait = f"@{BYSTANDER} #1 :tada: [[a]] <img src=x> **b** www.example.invalid"
    branch.edit(branch.scaffold, "    tests:", f'    note: "{bait}"\n    tests:').run("playback")
    branch.commit()
    pull.open("Add one")
    pull.check()
    pull.gate(1)
    assert "Human must approve the pull request" in pull.comment
    copy = gitea.call(AUTHOR, "POST", "issues/1/comments", {"body": pull.comment})

    pull.review(BYSTANDER, "APPROVED")
    pull.review(OWNER, "REQUEST_CHANGES", "I hold no seat.")
    pull.review(AUTHOR, "COMMENT", "Approved.")
    pull.review(AUTHOR, "APPROVED", codes=(422,))
    assert seats(pull.gate(1)) == {"Human": "pending"}

    pull.review(SPONSOR, "APPROVED")
    pull.review(SPONSOR, "COMMENT", "A comment takes nothing back.")
    assert pull.gate(0).seats == {"q-001": ["approved"]}
    assert "Ready to merge" in pull.comment

    branch.on_the_trunk({"README.md": "Fees.\n"}).git("rebase", "-q", "main")
    pull.push()
    assert seats(pull.gate(0)) == {"Human": "approved"}, "after a rebase"

    branch.edit(MORE, "n + 1", "1 + n").commit()
    pull.push()
    assert "for another change" in pull.gate(2).err
    assert "could not be judged" in pull.comment
    pull.check()
    result = pull.gate(1)
    assert (seats(result), result.seats) == ({"Human": "outdated"}, {"q-001": ["outdated"]})
    assert "-  return n + 1;\n+  return 1 + n;" in pull.comment

    with browsers.started("chromium") as browser:
        browser.driver.get(f"{gitea.url}/{REPOSITORY}/pulls/1")
        card = ".timeline-item.comment:not(.first) .render-content"
        assert bait in browser.texts(card)[0]
        assert not browser.find(f"{card} :is(a[href]:not(.anchor), img, .emoji, em)")
        assert browser.texts(f"{card} summary")[:2] == ["Diff", "Evidence"]

    branch.git("push", "-q", "origin", "main:refs/heads/other")
    wait_for(lambda: "name" in gitea.call(AUTHOR, "GET", "branches/other", codes=(200, 404)))
    for base in ("other", "main"):
        gitea.call(AUTHOR, "PATCH", "pulls/1", {"base": base})
    assert seats(pull.gate(1)) == {"Human": "pending"}, "it was reviewed against another base"

    pull.review(SPONSOR, "REQUEST_CHANGES", "Put it back.")
    assert seats(pull.gate(1)) == {"Human": "withheld"}
    assert "Put it back." in pull.comment

    approval = pull.review(SPONSOR, "APPROVED")
    dismissal = f"pulls/1/reviews/{approval['id']}"
    gitea.call(OWNER, "POST", f"{dismissal}/dismissals", {"message": "Too soon."})
    assert seats(pull.gate(1)) == {"Human": "pending"}

    pull.review(SPONSOR, "APPROVED")
    pull.gate(0, "reader", GITHUB_STEP_SUMMARY=tmp_path / "summary")
    assert "Ready to merge" in (tmp_path / "summary").read_text()
    assert "Not ready" in pull.comment, "that token cannot write"
    pull.gate(0)
    assert "Ready to merge" in pull.comment
    assert gitea.call(BOT, "GET", f"issues/comments/{copy['id']}")["body"] == copy["body"]

    wait_for(
        lambda: not gitea.call(OWNER, "POST", "pulls/1/merge", {"Do": "squash"}, codes=(200, 405))
    )
    branch.git("checkout", "-q", "main")
    branch.git("pull", "-q", "origin", "main")
    assert branch.status("--gate").cycle["closed"]
