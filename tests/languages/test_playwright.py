"""Playwright Test, against the real program. A failure costs a worker, and a browser more."""

import base64
import json
import re
import socket

import pytest
from branches import Branch, found, notes
from browsers import program
from support import tool
from test_assertions import started

from xtask.core.model import RunnerSettings
from xtask.discovery.runners import settings_for
from xtask.discovery.source import read_source

IMPORT = "import { test, expect } from '@playwright/test';\n"
THROW = "() => { throw new Error('left open'); }"
SERVER = """
const fs = require('fs');
if (process.env.STARTS) fs.appendFileSync(process.env.STARTS, '.');
require('http').createServer((request, response) => {
  response.setHeader('content-type', 'text/html');
  response.end(`<h1>Sample</h1><script>var exports = {}; ${fs.readFileSync('src/fee.js')}</script>`);
}).listen(PORT, '127.0.0.1');
"""


def configured(**settings):
    return {"playwright.config.js": f"module.exports = {json.dumps(settings)};"}


def served(port, **settings):
    """A project whose `webServer` serves one page, with `src/fee.js` in it."""
    url = f"http://127.0.0.1:{port}"
    server = {"command": "node server.js", "url": url, "reuseExistingServer": True}
    use = {"baseURL": url, **settings.pop("use", {})}
    return {
        **configured(testDir="e2e", webServer=server, use=use, workers=1, **settings),
        "server.js": SERVER.replace("PORT", str(port)),
    }


def in_chromium():
    quiet = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return {"launchOptions": {"executablePath": program("chromium"), "args": quiet}}


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


BESIDE = {
    "package.json": '{"scripts": {"test": "jest"}, "devDependencies": {"@playwright/test": "*"}}',
    "playwright.config.ts": "export default { testDir: './e2e' };",
    "rig/index.ts": "export * from './fixtures.js';",
    "rig/fixtures.ts": "import { test as base } from '@playwright/test'; export const test = base.extend({});",
    "rig/unit.ts": "export { test } from 'vitest';",
}


@pytest.mark.parametrize(
    ("path", "opening", "runner"),
    [
        ("src/a.spec.ts", IMPORT, "playwright"),
        ("src/a.spec.ts", "const { test } = require('playwright/test');", "playwright"),
        ("src/a.spec.ts", "import { test } from '../rig';", "playwright"),
        ("e2e/a.spec.ts", "import { test } from '@/rig';", "playwright"),
        ("src/a.spec.ts", "import { test } from '@/rig';", "jest"),
        ("e2e/a.spec.ts", "import { test } from '../rig/unit';", "jest"),
        ("e2e/a.spec.ts", "import { expect } from '@playwright/test';", "jest"),
        ("e2e/a.spec.ts", "import { test } from 'vitest'; import '@playwright/test';", "vitest"),
        ("e2e/a.spec.ts", "", "jest"),
    ],
)
def test_it_is_told_from_another_runner_of_its_package(repo, path, opening, runner):
    source = read_source(path, f"{opening} test('a', () => {{}});".encode())
    assert settings_for(repo.write(BESIDE).root, source, {})[0] == runner


def test_the_command_of_its_package_keeps_a_file(repo):
    source = read_source("e2e/a.spec.ts", f"{IMPORT} test('a', () => {{}});".encode())
    settings = {"jest": RunnerSettings(command="playwright test {files} > {junit}")}
    assert settings_for(repo.write(BESIDE).root, source, settings)[0] == "jest"


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("MARK test.fixme('a', () => {});", ["a"]),
        ("MARK for (const n of ns) { test.fail('a', () => {}); }", ["a"]),
        ("MARK test.describe.parallel('s', () => { test.fixme('a', () => {}); });", ["a"]),
        ("MARK test.describe('s', () => { test.fixme('a', () => {}); });", ["s"]),
        ("MARK test('a', () => { test.fail(true, 'why'); }); test.fixme('b', () => {});", ["a"]),
    ],
)
def test_a_test_that_is_switched_off_is_declared_where_a_marker_needs_that(text, names):
    source = read_source("a.spec.js", text.replace("MARK", "// @playback c1/q1\n").encode())
    assert [each.path[-1] for each in source.declarations] == names
    assert source.declarations[0].markers


def test_all_files_and_projects_share_one_server(repo, port):
    projects = [
        {"name": "narrow", "testMatch": ["*.setup.ts", "a.spec.ts"]},
        {"name": "wide", "dependencies": ["narrow"]},
    ]
    files = {
        **served(port, projects=projects, globalSetup="./up.js"),
        "src/fee.js": "",
        "up.js": "module.exports = () => { process.env.UP = 'up'; };",
        "test-results/mine": "",
        "e2e/login.setup.ts": IMPORT + "test('logs in', () => {});",
        "e2e/rig.ts": "import { test as base } from '@playwright/test';\n"
        "export const test = base.extend({ word: async ({}, use) => use('Sample') });",
        "e2e/a.spec.ts": """
            import { test } from './rig';
            // @playback c1/q1
            test.describe('page', () => {
              test.skip(({ word }) => !word, 'is no test');
              test('is served', async ({ word, baseURL }) => {
                await test.step('gets it', async () => test.expect(await (await fetch(baseURL)).text()).toContain(word));
              });
            });
        """,
        "e2e/b (1).spec.ts": IMPORT + "for (const n of [1]) test(`n ${n}`, () => expect(process.env.UP).toMatchSnapshot('up.txt'));",
        "e2e/b (1).spec.ts-snapshots/up-wide-linux.txt": "up",
        "e2e/data.spec.ts": IMPORT + f"test('is not cited', {THROW});",
    }  # fmt: skip
    questions = [{}, {"tests": "e2e/b (1).spec.ts::n 1"}, {"tests": "e2e/a.spec.ts::narrow"}]
    repo.with_node_modules().write(files).ask(*questions, env={"STARTS": "starts"})
    result = repo.playback()
    assert [[test["name"] for test in q["tests"]] for q in result.questions.values()] == [
        ["page > is served > narrow", "page > is served > wide"],
        ["n 1 > wide"],
        ["page > is served > narrow"],
    ]
    assert repo.read("starts") == "."
    assert list(repo.snapshot("test-results")) == ["test-results/mine"]
    covered = [{h["file"] for h in q["helpers"]} for q in json.loads(repo.read(repo.receipt))["questions"]]  # fmt: skip
    assert covered[0] == {"e2e/a.spec.ts", "e2e/rig.ts", "e2e/login.setup.ts", "up.js"}
    assert "e2e/b (1).spec.ts-snapshots/up-wide-linux.txt" in covered[1]


def test_a_failed_hook_or_test_takes_with_it_what_it_should(repo):
    source = f"""{IMPORT}
        test.describe('after', () => {{ test.afterAll('tidies', {THROW}); test('a', () => {{}}); test('b', () => {{}}); }});
        test.describe.serial('serial', () => {{ test('a', () => expect('a').toMatchSnapshot()); test('b', () => {{}}); }});
        test('apart', () => {{}});
        test.describe('before', () => {{ test.beforeAll({THROW}); test('a', () => {{}}); test('b', () => {{}}); }});
    """
    assert dict(repo.with_node_modules().tests({"a.spec.js": source}, 3)) == {
        **dict.fromkeys(("after > a", "after > b", "before > a", "before > b"), "error"),
        "serial > a": "fail",
        "serial > b": "not-run",
        "apart": "pass",
    }
    assert not list(repo.root.glob("*-snapshots"))


@pytest.mark.extended
def test_a_failed_teardown_project_fails_what_ran_before_it_in_the_oldest_playwright(repo):
    (repo.root / "node_modules").symlink_to(tool("oldest/node_modules"))
    projects = [
        {"name": "main", "testMatch": "a.spec.js", "teardown": "tidy"},
        {"name": "tidy", "testMatch": "tidy.js"},
    ]
    files = {
        "a.spec.js": IMPORT + "test('a', ({ request }) => {});",
        "tidy.js": IMPORT + f"test('tidies', {THROW});",
        **configured(projects=projects),
    }
    with started(repo.write(files), ["a.spec.js"]) as (batcher, tasks):
        tested = batcher.run(tasks)["a.spec.js"]
    assert [(t.record.name, t.record.status) for t in tested.tests.tests] == [("a > main", "error")]
    # Any call of Playwright's own may reach a browser, so a client for HTTP stands in for one.
    assert tested.report.out_of_sight


def test_a_server_that_is_already_running_is_not_believed(repo):
    with socket.create_server(("127.0.0.1", 0)) as other:
        server = {"command": "true", "port": other.getsockname()[1], "reuseExistingServer": True}
        files = dict.fromkeys(["a.spec.js", "b.spec.js"], IMPORT + "test('a', () => {});")
        repo.with_node_modules().write(files | configured(webServer=[server]))
        assert "Stop it" in repo.ask({"tests": "*.spec.js"}).playback(code=2).err


def test_a_timeout_leaves_no_server_running(repo, port):
    hangs = f"setInterval(() => require('fs').appendFileSync('{repo.with_clock().clock}', '.'), 20)"
    files = {
        "e2e/a.spec.js": f"{IMPORT} test('a', () => new Promise(() => {hangs}));",
        "src/fee.js": "",
        **served(port),
    }
    assert repo.with_node_modules().tests(files, 3) == [("a", "error")]
    with socket.socket() as client:
        assert client.connect_ex(("127.0.0.1", port))


@pytest.mark.extended
def test_the_report_shows_the_page_of_a_failed_test(repo, port):
    test = """test('is wrong', async ({ page }) => {
      await page.goto('/');
      await test.step('reads it', () => expect(page.locator('h1')).toHaveText('Other', { timeout: 50 }));
    });"""
    files = {"e2e/a.spec.js": IMPORT + test, "src/fee.js": "", **served(port, use=in_chromium())}
    assert repo.with_node_modules().tests(files, 3) == [("is wrong", "fail")]
    repo.run("report", "--output", "report.html")
    report = repo.read("report.html")
    [image] = re.findall(r'<img src="data:image/png;base64,([^"]+)', report)
    assert base64.b64decode(image).startswith(b"\x89PNG")
    assert "In the step `reads it`" in report
    assert not re.search(rb"png|/tmp|\dms", b"".join(repo.snapshot().values()))


def test_what_a_test_out_of_sight_does_not_vouch_for_is_only_unchecked(tmp_path):
    """A context of its own stands in for the browser, which each mutant would start."""
    test = """
        const fs = require('fs');
        it('halves', () => {
          const fee = {}, batch = require(Object.keys(require.cache).find((path) => path.endsWith('batch.cjs')));
          batch.write(batch.files[0], [{ out_of_sight: true }]);
          require('vm').runInNewContext(fs.readFileSync('src/fee.js', 'utf8'), { exports: fee });
          require('assert').equal(fee.half(4), 2);
        });
    """
    branch = Branch(tmp_path, trunk={"package.json": '{"mocha": {}}'}).with_node_modules()
    branch.code(double="n * 2", half="n / 2", idle="undefined").write({"test/page.js": test})
    result = branch.check()
    assert (found(result), notes(result)) == ([("unchecked", "idle")], "")
    assert "in a browser" in result.json["change"]["findings"][0]["message"]


def test_check_goes_on_without_a_browser(tmp_path):
    files = {"e2e/a.spec.js": IMPORT + "test('a', ({ page }) => {});", **configured(testDir="e2e")}
    branch = Branch(tmp_path, trunk=files).with_node_modules()
    branch.env["HOME"] = tmp_path
    result = branch.code(double="n * 2", half="n / 2").check()
    assert sorted(found(result)) == [("unchecked", "e2e/a.spec.js"), ("unchecked", "half")]
    assert "npx playwright install" in result.out
