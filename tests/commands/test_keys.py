"""Signing with keys, and what an author may try against the gate."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from keys import DEFAULTS, REVOKED, SIGNERS, HardwareKey, Key, keygen, statements
from support import PROJECT, Repo, path_with, wait_for
from test_manual import blocks, shell

from xtask.core import digest
from xtask.inputs.ssh import BEGIN
from xtask.inputs.statements import read_statement

QUESTIONS = ({"witness": "cat data"}, {"witness": "echo two"})


@pytest.fixture
def repo(repo, tmp_path):
    """Human's key is listed on main. The cycle is on a branch, and not yet signed."""
    repo.key, repo.other = Key(tmp_path / "human"), Key(tmp_path / "other")
    repo.write({SIGNERS: f"Human {repo.key.public}", DEFAULTS: "required_sponsors: [Human]\n"})
    repo.commit()
    repo.git("config", "user.signingKey", repo.key.file)
    repo.git("checkout", "-qb", "work")
    repo.write({"data": "one\n"}).ask(*QUESTIONS, sponsors="Human").playback()
    return repo


def sign(repo, *args, seat="Human", **settings):
    return repo.sign(*(args or ("q1", "q2")), seat=seat, **settings)


def gate(repo, code):
    """Both forms of the gate, under trust, after the author has rendered the page again."""
    repo.playback()
    repo.playback("--check", "--gate", "--trust", "main", code=code)
    return repo.status("--gate", "--trust", "main", code=code)


def tick(repo, seat="Human"):
    lines = (
        f"## {name}\n\n- [x] {seat}: Sample, evidence {q['evidence']}, digest {q['digest'][:12]}\n\n"
        for name, q in repo.playback().questions.items()
    )
    repo.write({repo.signoffs: "".join(lines)})


def resigned(repo, signature):
    [path] = statements(repo)
    text = repo.read(path).partition(BEGIN)[0]
    repo.write({path: text + signature(text)})


def on_main(repo, files):
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write(files).commit()
    repo.git("checkout", "-q", "work")


def merge(repo):
    repo.commit()
    repo.git("branch", "-f", "main")


def own_key_added(repo):
    repo.write({SIGNERS: f"Human {repo.key.public}Human {repo.other.public}"})
    sign(repo, "q1", "q2", "--key", repo.other.file)
    repo.status("--gate")


def signers_deleted(repo):
    (repo.root / SIGNERS).unlink()
    tick(repo)


def seat_renamed(repo):
    repo.write({DEFAULTS: ""}).ask(*QUESTIONS, sponsors="Humane")
    tick(repo, "Humane")


def seat_dropped_from_a_question(repo):
    sign(repo, "q1")
    questions = (
        {**own, "sponsors": seat} for own, seat in zip(QUESTIONS, ("Human", "Agent"), strict=True)
    )
    repo.write({DEFAULTS: ""}).ask(*questions, sponsors=["Human", "Agent"]).playback()
    sign(repo, "q2", seat="Agent")
    repo.status("--gate")


def unsigned_question_deleted(repo):
    sign(repo, "q1")
    repo.ask(QUESTIONS[0], sponsors="Human", retired="q2")


def later_question_deleted(repo):
    sign(repo)
    repo.ask(*QUESTIONS, {"manual": True}, sponsors="Human").playback()
    sign(repo, "q3", "--object", "No")
    repo.ask(*QUESTIONS, sponsors="Human", retired="q3")


def statement_edited(repo):
    old = repo.status().first["digest"]
    sign(repo)
    new = repo.write({"data": "other\n"}).playback().first["digest"]
    repo.edit(*statements(repo), old, new)


def objection_edited(repo):
    sign(repo)
    [approval] = statements(repo)
    sign(repo, "q1", "--object", "No")
    repo.edit(*set(statements(repo)) - {approval}, "object q1", "approve q1")


def objection_mangled(repo):
    sign(repo)
    repo.write({repo.document.replace("playback.md", "approvals/human-0.txt"): b"\xff\xfe"})


def copied_from_another_cycle(repo):
    other = Repo(repo.root, "c2").ask({"witness": "echo other"}, QUESTIONS[1], cycle="c2")
    other.playback()
    sign(other)
    repo.write({path.replace("c2", "c1"): other.read(path) for path in statements(other)})


def another_namespace(repo):
    sign(repo)
    resigned(repo, lambda text: repo.key.sign(text, "git"))


def another_seats_key(repo):
    on_main(repo, {SIGNERS: f"Human {repo.key.public}Agent {repo.other.public}"})
    sign(repo)
    resigned(repo, repo.other.sign)


def revoked_on_main(repo):
    sign(repo)
    on_main(repo, {REVOKED: repo.key.public})


def approval_beside_its_objection(repo):
    sign(repo)
    sign(repo, "q1", "--object", "No")


def merged_objection_deleted(repo):
    sign(repo)
    [approval] = statements(repo)
    sign(repo, "q1", "--object", "No")
    merge(repo)
    (repo.root / (set(statements(repo)) - {approval}).pop()).unlink()


def merged_objection_deleted_in_a_rename(repo):
    merged_objection_deleted(repo)
    repo.commit()
    for folder in ("design", "method/playback"):
        repo.git("mv", f"docs/{folder}/c1", f"docs/{folder}/c2")
    repo.cycle = "c2"


def merged_objection_deleted_in_a_copy(repo):
    merged_objection_deleted_in_a_rename(repo)
    repo.write({repo.receipt: ""})


def merged_typed_objection_met_by_a_copy(repo):
    merged_typed_objection_deleted(repo)
    other = Repo(repo.root, "c2").ask({"witness": "echo other"}, QUESTIONS[1], cycle="c2")
    other.playback()
    sign(other)
    repo.write({path.replace("c2", "c1"): other.read(path) for path in statements(other)})


def merged_objection_deleted_under_an_outcome(repo):
    merged_objection_deleted(repo)
    repo.ask(*QUESTIONS, sponsors="Human", outcome="partial", outcome_reason="Late.").playback()
    sign(repo, "outcome")


def merged_typed_objection_deleted(repo):
    sign(repo)
    repo.write({repo.signoffs: "## q1\n\n- [ ] Human: No\n"})
    merge(repo)
    repo.write({repo.signoffs: "## q1\n"})


FORGERIES = {
    tick: "unsigned",
    own_key_added: "unsigned",
    signers_deleted: "unsigned",
    seat_renamed: "pending",
    seat_dropped_from_a_question: "pending",
    unsigned_question_deleted: "outdated",
    later_question_deleted: "outdated",
    statement_edited: "unsigned",
    objection_edited: "unsigned",
    objection_mangled: "approved",
    copied_from_another_cycle: "outdated",
    another_namespace: "unsigned",
    another_seats_key: "unsigned",
    revoked_on_main: "unsigned",
    approval_beside_its_objection: "withheld",
    merged_objection_deleted: "withheld",
    merged_objection_deleted_in_a_rename: "withheld",
    merged_objection_deleted_in_a_copy: "unsigned",
    merged_typed_objection_deleted: "withheld",
    merged_typed_objection_met_by_a_copy: "withheld",
    merged_objection_deleted_under_an_outcome: "withheld",
}


@pytest.mark.parametrize("forge", FORGERIES, ids=lambda forge: forge.__name__)
def test_a_forgery_fails_the_gate(repo, forge):
    forge(repo)
    questions = gate(repo, 1).questions.values()
    states = [
        seat["state"] for q in questions for seat in q["signoffs"] if seat["sponsor"] == "Human"
    ]
    assert FORGERIES[forge] in states


@pytest.mark.parametrize(
    "forge",
    [tick, later_question_deleted, objection_edited, merged_typed_objection_deleted],
)  # fmt: skip
def test_signing_again_settles_it(repo, forge):
    forge(repo)
    repo.playback()
    sign(repo)
    gate(repo, 0)


def test_a_deleted_objection_is_withdrawn_once_it_is_restored(repo):
    merged_objection_deleted(repo)
    assert "restore" in gate(repo, 1).err
    repo.git("checkout", ".")
    sign(repo)
    gate(repo, 0)


def test_each_approval_goes_out_of_date_alone_and_all_show_the_key(repo):
    sign(repo)
    assert gate(repo, 0).first["signoffs"][0]["key"] == repo.key.fingerprint
    report = repo.run("report", "--output", "/dev/stdout").out
    for shown in (repo.run("status", "c1").out, repo.read(repo.document), report):
        assert repo.key.fingerprint in shown
    repo.commit()
    repo.write({"data": "other\n"})
    assert gate(repo, 1).seats == {"q1": ["outdated"], "q2": ["approved"]}
    assert "+other" in repo.run("status", "c1").out
    assert "YOUR NAME" not in repo.read(repo.document)


def test_a_signature_survives_a_rebase_a_squash_a_rename_and_crlf(repo, tmp_path):
    sign(repo)
    on_main(repo, {"unrelated": ""})
    repo.git("rebase", "-q", "main")
    gate(repo, 0)
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--squash", "work")
    repo.commit()
    for folder in ("design", "method/playback"):
        repo.git("mv", f"docs/{folder}/c1", f"docs/{folder}/c2")
    repo.commit()
    repo.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = Repo(tmp_path / "clone", "c2")
    assert "\r\n" in clone.read(*statements(clone))
    gate(clone, 0)


def test_two_sponsors_sign_on_two_branches_without_a_conflict(repo):
    repo.write({SIGNERS: f'Human {repo.key.public}"Sponsor 2" {repo.other.public}'})
    repo.ask(*QUESTIONS, sponsors=["Human", "Sponsor 2"]).playback()
    merge(repo)
    sign(repo)
    repo.commit()
    repo.git("checkout", "-q", "main")
    sign(repo, "q1", "q2", "--key", repo.other.file, seat="Sponsor 2")
    repo.commit()
    repo.git("merge", "-q", "--no-edit", "work")
    repo.playback("--check", "--gate", "--trust", "main")


def test_a_seat_that_must_touch_needs_a_hardware_key_that_was_touched(repo):
    token = HardwareKey()
    sign(repo)
    signers = f"Human {repo.key.public}Human {token.public}"
    on_main(repo, {SIGNERS: signers, DEFAULTS: "require_touch: [Human]\n"})
    assert "touch" in gate(repo, 1).err
    resigned(repo, lambda text: token.sign(text, touched=False))
    gate(repo, 1)
    resigned(repo, token.sign)
    gate(repo, 0)


def test_a_public_key_signs_through_the_agent(repo, tmp_path_factory):
    socket = tmp_path_factory.mktemp("a") / "s"
    env = {"SSH_AUTH_SOCK": str(socket)}
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for(socket.exists)
            subprocess.run(["ssh-add", "-q", repo.key.file], env=os.environ | env, check=True)
            os.remove(repo.key.file)
            sign(repo, "q1", "--key", f"{repo.key.file}.pub", env=env)
            repo.git("config", "user.signingKey", f"key::{repo.key.public.strip()}")
            sign(repo, "q2", env=env)
        finally:
            agent.kill()
    gate(repo, 0)


def test_a_key_that_cannot_sign_is_explained_and_nothing_is_written(repo, tmp_path):
    locked = Key(tmp_path / "locked", passphrase="sample phrase")
    repo.write({SIGNERS: f"Human {locked.public}"}).playback()
    repo.git("config", "--unset", "user.signingKey")
    before = repo.snapshot()

    def asking(answer):
        (tmp_path / "ask").write_text(f"#!/bin/sh\n{answer}\n")
        (tmp_path / "ask").chmod(0o755)
        return {
            "SSH_ASKPASS": tmp_path / "ask",
            "SSH_ASKPASS_REQUIRE": "force",
            "SSH_AUTH_SOCK": None,
        }

    for flags, said in (
        ((), "none is named"),
        (("--key", "absent"), "no file `absent`"),
        (("--key", "data"), "no SSH key"),
        (("--key", repo.other.file), "not listed for Human"),
        (("--key", locked.file), "passphrase"),
    ):
        assert said in sign(repo, "q1", *flags, env=asking("echo wrong"), code=2).err
    arguments = ("sign", "c1", "q1", "--as", "Human", "--key", locked.file)
    with repo.start(
        *arguments, env=asking(f"touch {tmp_path}/asked; exec sleep 60"), start_new_session=True
    ) as process:
        wait_for((tmp_path / "asked").exists)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=60)[1].strip(), process.returncode) == (
            "Interrupted.",
            130,
        )
    assert repo.snapshot() == before
    repo.run(*arguments, env=asking("echo sample phrase"))


def test_a_walk_through_is_one_signature(repo):
    ours, theirs = pty.openpty()
    os.write(ours, b"a\no\nNot yet\n")
    repo.run("sign", "c1", "--as", "Human", stdin=theirs)
    assert len(statements(repo)) == 1
    assert repo.status().seats == {"q1": ["approved"], "q2": ["withheld"]}


def test_a_revision_that_cannot_be_trusted_is_bad_input(repo):
    assert "git fetch" in repo.status("--gate", "--trust", "absent", code=2).err
    repo.status("--gate", "--trust", "", code=2)
    repo.status("--trust", "main", code=2)
    on_main(repo, {SIGNERS: "Human\n"})
    assert "allowed_signers:1: At `main`" in repo.status("--gate", "--trust", "main", code=2).err
    repo.git("tag", "main")
    assert "refs/heads/main" in repo.status("--gate", "--trust", "main", code=2).err


def test_a_required_proof_is_trusted_only_from_a_base_in_the_trusted_history(repo):
    on_main(repo, {DEFAULTS: "require_proof: true\n"})
    sign(repo)
    assert "is required" in gate(repo, 1).err
    for base, code in (("work", 1), ("main~", 0)):
        repo.ask(*QUESTIONS, sponsors="Human", mutate=True, base=repo.git("rev-parse", base))
        repo.run("prove", "c1")
        assert ("not in the history" in gate(repo, code).err) == bool(code)


def test_a_cycle_in_format_1_is_told_to_upgrade(repo):
    (repo.root / repo.receipt).unlink()
    repo.write({repo.document: "<!-- Generated by xtask: do not edit. -->\n"})
    assert "--upgrade" in gate(repo, 1).err
    assert "--upgrade" in sign(repo, code=2).err


def test_a_forged_receipt_in_history_hides_no_change(repo):
    sign(repo)
    repo.commit()
    forged = json.loads(repo.read(repo.receipt)) | {"criteria": ["It may leak."]}
    del forged["checksum"]
    repo.write({repo.receipt: ""}).commit()
    repo.write({repo.receipt: json.dumps(forged | {"checksum": digest.of_value(forged)})}).commit()
    repo.write(
        {"docs/design/c1/design.md": "# One\n\n## Acceptance\n\n- It may leak.\n"}
    ).playback()
    assert "+It may leak." in repo.run("status", "c1").out


def test_a_signer_who_is_no_seat_is_named(repo):
    repo.write({SIGNERS: f"sample@example.invalid {repo.key.public}"})
    assert "protects nothing" in repo.run("status").err


def test_the_manuals_commands(repo, tmp_path):
    (tmp_path / "home/.ssh").mkdir(parents=True)
    Key(tmp_path / "home/.ssh/id_ed25519")
    repo.write({SIGNERS: "", DEFAULTS: ""})
    *_, set_up, verify = blocks(PROJECT / "docs/method/sponsors.md", "sh")
    script = f"{set_up}xtask method sign c1 q1 --as Human\n{verify}"
    assert 'Good "xtask-approval" signature' in shell(
        repo, f"export HOME={tmp_path}/home\n{script}"
    )


def signing_program(repo, file, body=None):
    """Stands for a password manager: it holds the key, and takes only git's arguments."""
    signs = (
        f'[ "$1 $2 $3 $5" = "-Y sign -n -f" ] && ssh-keygen -Y sign -n "$4" -f {repo.key.file} "$7"'
    )
    file.write_text(f"#!/bin/sh\n{body or signs}\n")
    file.chmod(0o755)
    repo.git("config", "user.signingKey", f"key::{repo.key.public.strip()}")
    repo.env = {"SSH_AUTH_SOCK": None}
    return str(file)


def test_the_program_in_the_users_git_settings_signs(repo, tmp_path):
    signing_program(repo, tmp_path / "vault")
    (tmp_path / "settings").write_text('[gpg "ssh"]\nprogram = ~/vault\n')
    sign(repo, env={"GIT_CONFIG_GLOBAL": tmp_path / "settings", "HOME": tmp_path})
    repo.status("--gate")


def test_a_program_that_does_not_sign_is_named(repo, tmp_path):
    repo.git("config", "gpg.ssh.program", signing_program(repo, tmp_path / "vault", "exit 1"))
    assert "`gpg.ssh.program` names, did not sign" in sign(repo, code=2).err


def test_a_private_key_that_is_given_needs_no_other_program(repo):
    repo.git("config", "gpg.ssh.program", "sample-absent-program")
    assert "no program on this machine" in sign(repo, code=2).err
    sign(repo, "q1", "--key", repo.key.file)


@pytest.mark.parametrize("way", ["path", "search", "link in", "link out", "included setting"])
def test_no_signing_program_comes_from_the_repository(repo, tmp_path, way):
    body = f"touch {tmp_path}/ran"
    inside, outside = (signing_program(repo, at / "vault", body) for at in (repo.root, tmp_path))
    (tmp_path / "link").symlink_to(inside)
    (repo.root / "link").symlink_to(outside)
    repo.write({"settings": f'[gpg "ssh"]\nprogram = {outside}\n'})
    named = {"path": "./vault", "search": "vault", "link in": "../link", "link out": "./link"}
    setting = ("gpg.ssh.program", named[way]) if way in named else ("include.path", "../settings")
    repo.git("config", *setting)
    assert "never runs" in sign(repo, env={"PATH": path_with(repo.root)}, code=2).err
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("place", ["file", "literal", SIGNERS, REVOKED])
def test_a_certificate_is_refused_as_one(repo, place):
    keygen("-s", repo.other.file, "-I", "sample", f"{repo.key.file}.pub", check=True)
    file = Path(f"{repo.key.file}-cert.pub")
    key = {"file": str(file), "literal": f"key::{file.read_text()}"}.get(place)
    if key is None:
        repo.write({place: f"Human {file.read_text()}"})
    assert "is a certificate" in sign(repo, "q1", "--key", key or repo.key.file, code=2).err


def revocation_list(repo, tmp_path):
    keygen("-k", "-f", tmp_path / "list", f"{repo.other.file}.pub", check=True)
    return {REVOKED: (tmp_path / "list").read_bytes()}


def test_a_binary_revocation_list_on_the_trusted_branch_is_refused_as_one(repo, tmp_path):
    on_main(repo, revocation_list(repo, tmp_path))
    assert "binary revocation list" in repo.status("--gate", "--trust", "main", code=2).err


def signed_anew(repo, *args):
    """The path of the statement that this makes."""
    before = set(statements(repo))
    sign(repo, *args)
    [path] = set(statements(repo)) - before
    return path


def test_a_statement_names_no_approval_that_is_replaced_already(repo):
    paths = [signed_anew(repo) for _ in range(4)]
    named = [len(read_statement(p, repo.read(p).encode()).replaces) for p in paths]
    assert named == [0, 1, 1, 1]
    assert repo.read(repo.document).count(repo.key.fingerprint) == len(QUESTIONS)


def test_a_question_that_left_outdates_no_later_statement(repo):
    sign(repo)
    repo.ask(QUESTIONS[0], sponsors="Human", retired="q2").playback()
    for _ in range(2):
        sign(repo, "q1")
    repo.status("--gate")


def test_deleting_a_replaced_statement_brings_no_objection_back(repo):
    sign(repo, "q1", "--object", "No")
    replaced = signed_anew(repo)
    sign(repo)
    (repo.root / replaced).unlink()
    gate(repo, 0)


def test_an_objection_that_was_hidden_from_its_sponsor_is_not_withdrawn(repo):
    objection = signed_anew(repo, "q1", "--object", "No")
    sign(repo, "q2")
    merge(repo)
    (repo.root / objection).unlink()
    sign(repo)
    assert gate(repo, 1).seats["q1"] == ["withheld"]


def test_a_typed_objection_is_withdrawn_after_many_statements(repo):
    sign(repo)
    merged_typed_objection_deleted(repo)
    repo.playback()
    sign(repo)
    gate(repo, 0)


def test_a_binary_revocation_list_is_refused_as_one(repo, tmp_path):
    assert "binary revocation list" in sign(repo.write(revocation_list(repo, tmp_path)), code=2).err
