"""mocha, built in, against the real program."""

import json

import pytest

THROW = "() => { throw new Error('left open'); }"
PACKAGE = {
    "scripts": {"test": "vitest", "test:api": "mocha -R dot --require ./boot --exit"},
    "devDependencies": {"mocha": "*", "vitest": "*"},
}
PROJECT = {
    "package.json": json.dumps(PACKAGE),
    ".mocharc.yml": "spec:\n  - api/**/*.js\nignore: '**/off.js'\nparallel: true\n",
    "boot.js": "global.booted = 1; setInterval(() => {}, 1000);",
    "api/a [1].js": f"""
        it('boots', () => {{ global.left = booted; }});
        it('later');
        for (const n of [1, 2]) it(`n ${{n}}`, () => require('assert').equal(n, 1));
        describe('before', () => {{ before({THROW}); it('a', () => {{}}); it.skip('off'); }});
        describe('after', () => {{ after({THROW}); it('a', () => {{}}); describe('in', () => {{ it('b', () => {{}}); }}); }});
        describe('each', () => {{
          let count = 0;
          afterEach(() => {{ if (count++) throw new Error(); }});
          it('a', () => {{}}); it('b', () => {{}}); it('c', () => {{}});
        }});
        describe('bails', function () {{ this.bail(true); it('a', {THROW}); it('b', function () {{ this.skip(); }}); }});
        it('twice', (done) => {{ done(); done(); }});
    """,
    "api/exits.js": "it('alone', () => require('assert')(!global.left)); it('exits', () => process.exit(0));",
    "api/off.js": "it('ignored', () => {});",
    "api/unbuilt.js": "require('./absent'); it('unbuilt', () => {});",
}  # fmt: skip
STATES = {
    "boots": "pass", "later": "skipped", "n 1": "pass", "n 2": "fail", "twice": "fail",
    "before > a": "error", "before > off": "skipped", "after > a": "error", "after > in > b": "error",
    "each > a": "pass", "each > b": "error", "each > c": "error", "bails > a": "fail", "bails > b": "skipped",
    "alone": "pass", "exits": "not-run", "ignored": "error",
    "unbuilt": "error",
}  # fmt: skip


def test_names_and_states_beside_another_runner(repo):
    result = repo.with_node_modules().write(PROJECT).ask({"tests": "api/"}).playback(code=3)
    assert dict(result.tests) == STATES
    assert "left open" in result.err
    assert "Check its `ignore`" in result.err
    assert "Cannot find module './absent'" in result.err
    assert "boot.js" in repo.read(repo.receipt)


@pytest.mark.parametrize(
    "fault", ["Promise.reject(new Error())", f"setTimeout({THROW}, 50)"], ids=["rejection", "late"]
)
def test_a_failure_that_comes_after_its_test_is_no_pass(repo, fault):
    files = {"a.test.js": f"const {{ it }} = require('mocha'); it('a', () => {{ {fault}; }});"}
    assert repo.with_node_modules().tests(files, 3) == [("a", "error")]
