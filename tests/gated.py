"""A project whose trunk has the key `trunk` and a keyed seat, and the steps of its people."""

import os
import pty

from branches import Branch
from keys import DEFAULTS, SIGNERS, Key

POLICY = "trunk: main\nsponsors: [Human]\n"
DESIGN = "# One\n\n## Playback Questions\n\n- adds one\n"


class Gated(Branch):
    def __init__(self, folder, policy=POLICY, *, keyed=True):
        self.key = Key(folder / "key")
        signers = {SIGNERS: f"Human {self.key.public}"} if keyed else {}
        super().__init__(folder, trunk={DEFAULTS: policy, **signers})
        self.env["XDG_CACHE_HOME"] = folder / "cache"
        self.git("config", "user.signingKey", self.key.file)

    def with_a_feature(self, name="more", test="adds one", step=1):
        """A function and its test, in files of their own."""
        body = f"assert.equal(require('../src/{name}.js').{name}(1), {1 + step});"
        self.write({f"src/{name}.js": self._function.format(name=name, value=f"n + {step}")})
        return self.tested_by(self.test(test, body), file=f"test/{name}.test.js")

    def with_a_cycle(self):
        self.with_a_feature().write({"docs/design/c1.md": DESIGN})
        self.run("init")
        self.run("playback")
        self.commit()
        return self

    def approve(self, *words, code=0):
        """Commits the work, has the sponsor sign it, and commits that."""
        self.commit()
        result = self.run("sign", *words, "--change", "--as", "Human", code=code)
        self.commit()
        return result

    def walk(self, *replies, code=0):
        ours, theirs = pty.openpty()
        try:
            os.write(ours, "".join(f"{reply}\n" for reply in replies).encode() + b"\x04")
            return self.run("sign", "--as", "Human", stdin=theirs, code=code).err
        finally:
            os.close(ours)
            os.close(theirs)

    def gate(self, code=0):
        return self.run("check", "--gate", "--trust", "main", "--json", code=code)

    def gate_as_read(self, code=0):
        return self.run("status", "--gate", "--trust", "main", "--json", code=code)

    def on_the_trunk(self, files):
        """Somebody else merges these files."""
        branch = self.git("branch", "--show-current")
        self.git("checkout", "-q", "main")
        self.write(files).commit()
        self.git("checkout", "-q", branch)
        return self

    def squash(self, branch="work"):
        """Merges the branch as one commit, and begins another on the trunk."""
        self.git("checkout", "-q", "main")
        self.git("merge", "-q", "--squash", branch)
        self.git("commit", "-q", "-m", "Squashed")
        self.git("checkout", "-q", "-B", "later")
        return self.git("rev-parse", "HEAD")


def seats(result):
    return {seat["sponsor"]: seat["state"] for seat in result.json["change"]["signoffs"]}
