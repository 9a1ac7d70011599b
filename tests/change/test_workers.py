"""`check` in several copies at once."""

from branches import Branch, found

from xtask.change.mutating import Workers


def test_a_further_copy_is_made_only_where_it_pays():
    workers = Workers(None, cores=4, seconds_each=2)
    assert [workers.for_work(seconds) for seconds in (0, 5, 7, 600)] == [1, 1, 2, 4]


def test_failures_that_do_not_recur_in_a_lone_copy_vouch_for_nothing(tmp_path):
    """The test fails the first time that it meets each mutant, as if another copy held its port."""
    branch, state = Branch(tmp_path), tmp_path / "state"
    state.mkdir()
    branch.write({"docs/method/playback.yaml": f"mutate: {{writable: [{state}]}}"})
    branch.onto_the_trunk().code(double="n * 2", more="n")
    branch.edit(branch.source, "  return n;", "  globalThis.a();\n  globalThis.b();")
    lines = (
        "const fs = require('fs'), text = String(fee.more);",
        f"const seen = '{state}/' + Buffer.from(text).toString('hex').slice(-80);",
        "const isNew = !/a\\(\\)[^]*b\\(\\)/.test(text) && !fs.existsSync(seen);",
        "globalThis.a = globalThis.b = () => {};",
        "fs.writeFileSync(seen, ''); fee.more(); assert(!isNew);",
    )
    branch.tested_by(branch.doubles, branch.test("calls", *lines))
    assert found(branch.check("--jobs", "2", code=1)) == [("hollow", "more")]
