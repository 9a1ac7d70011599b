"""`pr` against a stand-in for GitHub: whose review counts, what is refused, and every failure."""

import json
import re

import github
import jsonschema
import pytest
from branches import found
from gated import POLICY, Gated, seats
from github import AUTHOR, BOT, REPOSITORY, SPONSOR, TOKEN
from keys import DEFAULTS, SIGNERS, Key
from support import tool

ACCOUNTS = f"accounts: {{Human: [{SPONSOR.upper()}, '@sample-deputy', {AUTHOR}]}}\n"
AT_ONCE = {"Retry-After": "0"}
IN_A_RUN = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "41"}


class Pull:
    def __init__(self, branch, forge, folder):
        self.branch, self.forge, self.result = branch, forge, folder / "result.json"
        self.push().result.write_text(branch.printed)

    def push(self):
        if self.branch.git("status", "--porcelain"):
            self.branch.commit()
        self.forge.head = self.branch.git("rev-parse", "HEAD")
        return self

    def claim(self, **fields):
        """The result as code of the branch might leave it: for this change, and with no finding."""
        read = self.branch.run("status", "--gate", "--trust", "main", "--json", code=None)
        printed = json.loads(self.result.read_text())
        printed["change"] |= {"id": read.json["change"]["id"], "findings": [], **fields}
        self.result.write_text(json.dumps(printed))
        return self

    def gate(self, code, **env):
        flags = ("--result", str(self.result), "--trust", "main", "--json")
        result = self.branch.run("pr", "7", *flags, code=code, env=self.forge.env | env)
        assert TOKEN not in result.out + result.err
        return result


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    branch = Gated(tmp_path_factory.mktemp("pull"), POLICY + ACCOUNTS, keyed=False).with_a_cycle()
    branch.printed = branch.run("check", "--json").out
    return branch


@pytest.fixture
def pull(checked, tmp_path):
    head, base = checked.git("rev-parse", "HEAD", "main").split()
    with github.started() as forge:
        yield Pull(checked, forge, tmp_path)
    checked.git("checkout", "-q", "--force", "-B", "work", head)
    checked.git("branch", "-f", "main", base)
    checked.git("clean", "-qfd")


APPROVED, OBJECTED = ("APPROVED", SPONSOR, {}), ("CHANGES_REQUESTED", SPONSOR, {})
REVIEWS = {
    "the author's own": ([("APPROVED", AUTHOR, {})], "pending"),
    "on the last page": ([*[("COMMENTED", SPONSOR, {})] * 4, APPROVED], "approved"),
    "dismissed": ([APPROVED, ("DISMISSED", SPONSOR, {})], "pending"),
    "of a lost commit": ([("APPROVED", SPONSOR, {"commit_id": "0" * 40})], "pending"),
    "of no commit": ([("APPROVED", SPONSOR, {"commit_id": None})], "pending"),
    "objected at a lost commit": ([("CHANGES_REQUESTED", SPONSOR, {"commit_id": None})], "withheld"),
    "withdrawn": ([OBJECTED, APPROVED], "approved"),
    "another account objects": ([("CHANGES_REQUESTED", "sample-deputy", {}), APPROVED], "withheld"),
    "begun first, submitted last": (
        [("CHANGES_REQUESTED", SPONSOR, {"submitted_at": "2026-01-02T00:00:00Z"}), APPROVED],
        "withheld",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("reviews", "state"), REVIEWS.values(), ids=REVIEWS)
def test_which_review_decides(pull, reviews, state):
    for said, login, fields in reviews:
        pull.forge.review(said, login, **fields)
    assert seats(pull.gate(int(state != "approved"))) == {"Human": state}


@pytest.mark.parametrize("event", ["base_ref_changed", "automatic_base_change_succeeded"])
def test_an_approval_against_another_base_counts_for_nothing(pull, event):
    pull.forge.review("APPROVED")
    for name in ("labeled", "renamed", event):
        pull.forge.event(name)
    assert seats(pull.gate(1)) == {"Human": "pending"}
    assert "before the base" in pull.forge.card
    pull.forge.review("APPROVED")
    pull.gate(0)


@pytest.mark.parametrize(("login", "state"), [(AUTHOR, "withheld"), ("sample-owner", "pending")])
def test_the_author_cannot_dismiss_an_objection(pull, login, state):
    pull.forge.review("DISMISSED")
    dismissed = {"review_id": 1, "state": "changes_requested"}
    pull.forge.event("review_dismissed", login, dismissed_review=dismissed)
    assert seats(pull.gate(1)) == {"Human": state}


def test_a_branch_cannot_name_an_account_or_a_key_of_its_own(pull, tmp_path):
    key = Key(tmp_path / "key")
    policy = POLICY + "accounts: {Human: [sample-friend]}\n"
    pull.branch.write({DEFAULTS: policy, SIGNERS: f"Human {key.public}"}).run("playback")
    assert "not listed" in pull.branch.approve("--key", key.file, code=2).err
    pull.push().claim().forge.review("APPROVED", "sample-friend")
    assert seats(pull.gate(1)) == {"Human": "pending"}


def test_accounts_in_a_scaffold_get_a_warning(repo):
    result = repo.ask({"manual": True}, accounts={"Human": "sample"}).playback()
    assert "`accounts` counts for nothing here" in result.err


def test_a_tick_or_a_plain_statement_is_unsigned(pull):
    branch = pull.branch
    assert "by reviewing the pull request" in branch.approve("q-001", code=2).err
    assert "open a pull request" in branch.run("next", code=1).out
    change, question = json.loads(branch.printed)["change"]["id"], branch.status().first
    tick = f"- [x] Human: Sample, evidence {question['evidence']}"
    statement = f"xtask approval of a change, format 1\nseat: Human\nname: Sample\nreplaces: none\napprove {change}\n"
    branch.write({branch.signoffs: f"## q-001\n\n{tick}\n", "docs/method/changes/a.txt": statement})
    branch.run("playback", "--no-run")
    result = pull.push().gate(1)
    assert (seats(result), result.seats) == ({"Human": "unsigned"}, {"q-001": ["unsigned"]})
    pull.forge.review("APPROVED")
    pull.gate(0)


def test_a_question_is_outdated_by_its_digest_though_the_change_is_the_same(pull):
    branch = pull.branch
    branch.on_the_trunk({"said.txt": "one\n"}).git("rebase", "-q", "main")
    branch.edit(branch.scaffold, "# witness:", "witness: cat said.txt").run("playback")
    pull.push().forge.review("APPROVED")
    branch.on_the_trunk({"said.txt": "two\n"}).git("rebase", "-q", "main")
    pull.result.write_text(json.dumps(json.loads(branch.printed) | branch.playback().json))
    result = pull.push().claim().gate(1)
    assert (seats(result), result.seats) == ({"Human": "approved"}, {"q-001": ["outdated"]})
    assert "as the evidence of q-001 in c1 changed" in pull.forge.card


def test_what_needs_no_run_is_found_whatever_the_result_says(pull):
    pull.branch.git("reset", "-q", "--hard", "main")
    pull.branch.tested_by().write({DEFAULTS: POLICY + "exempt: ['**']\n"})
    result = pull.push().claim().gate(1)
    assert found(result) == [("unchecked", DEFAULTS), ("unchecked", "doubles")]


def test_a_tested_change_needs_no_review_but_is_held_by_an_objection(pull):
    pull.branch.git("reset", "-q", "--hard", "main")
    pull.branch.with_a_feature()
    pull.push().claim().gate(0)
    pull.forge.review("CHANGES_REQUESTED", body="Not now.")
    assert "Not now." in pull.gate(1).err


def test_a_seat_that_need_not_approve_can_still_object(pull):
    pull.branch.git("reset", "-q", "--hard", "main")
    policy = f"{POLICY}required_sponsors: [Human]\naccounts: {{Legal: [{SPONSOR}]}}\n"
    pull.branch.write({DEFAULTS: policy}).onto_the_trunk().with_a_feature()
    pull.push().claim().forge.review("CHANGES_REQUESTED")
    assert seats(pull.gate(1)) == {"Human": "pending", "Legal": "withheld"}
    pull.forge.review("APPROVED")
    assert seats(pull.gate(0)) == {"Human": "pending"}


def test_no_review_answers_a_failing_test_or_a_cycle_that_was_not_run(pull):
    pull.forge.review("APPROVED")
    pull.claim(findings=[{"kind": "failing", "file": "a.js", "name": "a"}]).gate(1)
    assert "No approval answers this" in pull.forge.card
    pull.result.write_text(json.dumps(json.loads(pull.branch.printed) | {"cycles": []}))
    assert "no run of this cycle" in pull.gate(1).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no result of `check`"),
        ("[" * 100_000, "no result of `check`"),
        ('{"cycles": [], "problems": [{"message": "No runner."}]}', "No runner."),
        ('{"cycles": [], "problems": [], "change": {"id": "a", "findings": []}}', "`files`"),
        ('{"cycles": [], "problems": [], "change": {"id": "a", "findings": [], "files": [], "notes": []}}', "another change"),
    ],
    ids=["empty", "deep", "an error", "of status", "of another change"],
)  # fmt: skip
def test_a_result_is_refused(pull, text, cause):
    pull.forge.review("APPROVED")
    pull.result.write_text(text)
    assert cause in pull.gate(2).err
    assert not pull.forge.writes


def test_nothing_in_the_checkout_counts_or_runs(pull, tmp_path):
    pull.forge.review("APPROVED")
    pull.branch.git("checkout", "-q", "main")
    pull.branch.write({"stray.js": ""})
    (tmp_path / "node").write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\n")
    (tmp_path / "node").chmod(0o755)
    pull.result.write_text(pull.branch.printed, "utf-16")
    pull.gate(0, PATH=f"{tmp_path}:/usr/bin:/bin")
    assert not (tmp_path / "ran").exists()


def test_in_a_merge_queue_an_edit_beside_the_change_asks_nothing(pull):
    branch = pull.branch
    branch.git("reset", "-q", "--hard", "main")
    branch.write({"a.sh": "1\n2\n3\n4\n5\n"}).onto_the_trunk()
    branch.edit("a.sh", "4\n", "four\n")
    pull.push().forge.review("APPROVED")
    # The forge has merged it into a trunk with another line above it.
    branch.on_the_trunk({"a.sh": "1\n2\nthree\n4\n5\n"}).git("checkout", "-q", "--detach", "main")
    branch.edit("a.sh", "4\n", "four\n").commit()
    assert "another change" in pull.claim().gate(2).err
    pull.gate(0, GITHUB_EVENT_NAME="merge_group")


def test_only_our_own_comment_is_edited_and_only_if_it_differs(pull):
    forge = pull.forge
    pull.gate(1)
    card = forge.comments.pop()["body"]
    others = [(AUTHOR, card), ("sample[bot]", card), (BOT, f"Another job quotes: {card}")]
    for login, body in (*others, (BOT, card), (BOT, card)):
        forge.comment(login, body)
    forge.requests.clear()
    pull.gate(1)
    assert forge.writes == [("DELETE", f"{REPOSITORY}/issues/comments/5")]
    forge.review("APPROVED")
    pull.gate(0)
    assert ["### Ready" in comment["body"] for comment in forge.comments] == [False] * 3 + [True]


def test_a_token_that_may_not_ask_who_it_is_keeps_one_comment_too(pull):
    pull.forge.login = "sample-app[bot]"
    pull.gate(1)
    pull.forge.review("APPROVED")
    pull.gate(0)
    assert ["### Ready" in comment["body"] for comment in pull.forge.comments] == [True]


def test_it_tries_again_and_still_writes_one_comment(pull):
    forge = pull.forge
    spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}
    forge.trouble = {
        "GET .*reviews": [(429, {}, AT_ONCE), (403, {}, AT_ONCE)],
        "GET .*pulls/7$": [(502, b"<html>")],
        "GET /user": [(403, {}, spent)],
        "POST": [lambda body: (504, forge.comment(BOT, body["body"]))],
    }
    forge.review("APPROVED")
    pull.gate(0)
    assert "### Ready" in forge.card


@pytest.mark.parametrize(
    ("place", "reply", "cause"),
    [
        ("reviews", (429, {"message": "Slow down"}, AT_ONCE), "429 Slow down"),
        ("reviews", (403, {}, {"Retry-After": "3000"}), "lasts 3000 seconds"),
        ("reviews", (200, b"<html>"), "not a forge's"),
        ("reviews", (200, [{"id": 1}]), "`state`"),
        ("pulls/7$", (401, {"message": f"Bad: {TOKEN}"}), "Check GITHUB_TOKEN"),
        ("pulls/7$", (200, {"head": {"sha": "--upload-pack=x"}}), "not a forge's"),
        ("events", (403, {"message": "No access"}), "403 No access"),
        ("GET .*comments", (403, {"message": "No access"}), "403 No access"),
    ],
)
def test_any_failure_to_read_fails_closed(pull, place, reply, cause):
    pull.forge.review("APPROVED")
    pull.forge.trouble = {place: [reply] * 4}
    assert cause in pull.gate(2).err


@pytest.mark.parametrize("name", ["GITHUB_API_URL", "GITHUB_REPOSITORY", "GITHUB_TOKEN"])
def test_a_variable_that_is_lacking_or_odd_is_named(pull, name):
    assert f"{name} is not set" in pull.gate(2, **{name: None}).err
    assert f"{name} will not do" in pull.gate(2, **{name: f"{TOKEN}\nmore"}).err


def test_the_token_goes_to_no_other_host(pull):
    with github.started() as other:
        path = f"{other.url}{REPOSITORY}/pulls/7"
        other.head = pull.forge.head
        pull.forge.trouble = {
            "pulls/7$": [(301, {}, {"Location": path})],
            "reviews": [(200, [], {"Link": f'<{path}/reviews?page=2>; rel="next"'})],
        }
        pull.gate(1)
    assert [request[-1] for request in other.requests] == [None]
    assert {request[-1] for request in pull.forge.requests} == {f"Bearer {TOKEN}"}


@pytest.mark.parametrize("code", [0, 1])
def test_a_fork_gets_the_same_verdict_in_the_step_summary(pull, tmp_path, code):
    pull.forge.trouble = {"POST": [(403, {"message": "Resource not accessible"})] * 2}
    pull.forge.review("COMMENTED" if code else "APPROVED")
    result = pull.gate(code, **IN_A_RUN, GITHUB_STEP_SUMMARY=tmp_path / "summary")
    assert ("### Ready" in (tmp_path / "summary").read_text()) == (code == 0)
    assert ("run its `gate` job again" in result.err) == (code == 0)


def test_a_green_gate_starts_the_failed_runs_of_its_commit_again(pull):
    pull.gate(1, **IN_A_RUN)
    assert len(pull.forge.writes) == 1
    pull.forge.review("APPROVED")
    pull.gate(0, **IN_A_RUN, GITHUB_SERVER_URL="https://example.invalid")
    assert pull.forge.writes[2:] == [("POST", f"{REPOSITORY}/actions/runs/40/rerun-failed-jobs")]
    assert "(https://example.invalid/sample/fees/actions/runs/41)" in pull.forge.card


def as_a_template(path):
    return re.sub(r"\d+", "0", path).replace("sample/fees", "{owner}/{repo}")


@pytest.mark.extended
def test_requests_and_replies_are_as_github_describes_them(pull):
    forge, described = pull.forge, json.loads(tool("api.github.com.json").read_text())
    examples = {name: it["value"] for name, it in described["components"]["examples"].items()}
    forge.examples = {
        "pull": examples["pull-request"],
        "review": examples["pull-request-review-items"][0],
        "comment": examples["issue-comment-items"][0],
        "run": examples["workflow-run"],
    }
    pull.gate(1)
    forge.comment(BOT, forge.card)
    forge.review(forge.examples["review"]["state"])
    pull.gate(0, **IN_A_RUN)
    assert {method for method, _ in forge.writes} == {"POST", "PATCH", "DELETE"}
    for method, path, query, body, _ in forge.requests:
        [operation] = (
            operations[method.lower()]
            for template, operations in described["paths"].items()
            if re.sub(r"{\w*(_id|_number)}", "0", template) == as_a_template(path)
        )
        known = described["components"]["parameters"]
        parameters = (
            known.get(p.get("$ref", "").split("/")[-1], p) for p in operation.get("parameters", ())
        )
        schemas = {parameter["name"]: parameter["schema"] for parameter in parameters}
        # GitHub passes over Gitea's name for the size of a page.
        for name in query.keys() - {"limit"}:
            assert query[name][0] in schemas[name].get("enum", query[name])
        if body:
            content = operation["requestBody"]["content"]["application/json"]
            jsonschema.validate(body, content["schema"] | {"additionalProperties": False})
