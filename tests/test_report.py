"""The HTML report, in headless Chromium."""

import os
import re
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import Repo, tool

SCRIPT = "</pre><script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
IMAGE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><script>top.ran = 1</script></svg>'


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("report")).write(
        {"said": f"{SCRIPT}\nold\n", "shot.svg": IMAGE}
    )
    seats = {"sponsors": ["Human", "Agent"]}
    repo.ask(
        {"question": SCRIPT, "witness": "cat said", "files": "shot.svg"},
        {"witness": "true"},
        cycle="c1",
        **seats,
    )
    repo.ask({"witness": "true"}, cycle="c2", sponsors="Agent").ask(
        {"witness": "false"}, cycle="c3", **seats
    )
    repo.ask({"witness": "true"}, cycle="c4", sponsors="Agent").run("playback", "--all", code=3)
    repo.sign("q1", "q2", seat="Human")
    repo.run("sign", "c2", "q1", "--as", "Agent", "--name", SCRIPT)
    repo.commit()
    repo.edit("said", "old", "new").playback()
    repo.ask({"witnes": "true"}, cycle="c5").run("report", "--output", "report.html", code=2)
    return repo


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "chromium is missing: run `make test-all`"
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


def opened(browser, report, **settings):
    page = browser.new_context(**settings).new_page()
    page.requests, page.complaints = [], []
    page.on("request", lambda request: page.requests.append(request.url))
    page.on("console", lambda message: page.complaints.append(message.text))
    page.goto((report.root / "report.html").as_uri())
    return page


@pytest.mark.extended
def test_it_is_one_file_in_which_output_stays_text(browser, report):
    page = opened(browser, report)
    page.get_by_role("link", name="c1 outdated").click()
    assert f"{SCRIPT}\nnew" in page.locator("#c1 .question > pre").first.inner_text()
    assert page.locator("#c1 img").evaluate("image => image.naturalWidth") == 40
    assert page.locator("#c1 del, #c1 ins").all_inner_texts() == ["-old", "+new"]
    assert (page.evaluate("window.ran"), page.locator("script").count()) == (None, 1)
    assert (page.requests, page.complaints) == ([page.url.partition("#")[0]], [])


@pytest.mark.extended
def test_it_opens_with_every_cycles_standing_in_words(browser, report):
    words = (
        opened(browser, report, java_script_enabled=False).locator(".tiles .word").all_inner_texts()
    )
    assert words == ["outdated", "signed", "failing", "passing", "unreadable"]


@pytest.mark.extended
def test_a_sponsor_filters_and_copies_a_line_by_keyboard(browser, report):
    page = opened(browser, report, permissions=["clipboard-read", "clipboard-write"])
    page.keyboard.press("Tab")
    page.keyboard.type("Human")
    assert page.locator("#shown").inner_text() == "Waiting for Human: 2 questions in 2 cycles."
    page.keyboard.press("Tab")
    page.keyboard.type("Sample Sponsor")
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    page.locator("#c1 summary:focus").wait_for()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    page.get_by_role("button", name="Copied").wait_for()
    line = page.evaluate("navigator.clipboard.readText()")
    assert line == f"- [x] Human: Sample Sponsor, evidence {report.status().first['evidence']}"
    assert (page.locator("#c3 .question").count(), page.locator("#c3 button").count()) == (1, 0)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.extended
def test_it_is_accessible_and_fits_a_phone(browser, report, scheme):
    page = opened(
        browser,
        report,
        color_scheme=scheme,
        viewport={"width": 340, "height": 700},
        bypass_csp=True,
    )
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
    page.add_script_tag(path=tool("node_modules/axe-core/axe.min.js"))
    violations = page.evaluate(
        "axe.run().then((found) => found.violations.map((v) => [v.id, v.nodes[0].html]))"
    )
    assert violations == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_an_image_that_is_no_longer_the_pinned_one_is_not_shown(repo):
    def images_and_standings():
        repo.run("report", "c1", "--output", "report.html")
        page = repo.read("report.html")
        return page.count("<img"), re.findall(r'<span class="word">(\w+)</span>', page)

    repo.write({"shot.svg": IMAGE}).ask({"witness": "true", "files": "shot.svg"}).playback()
    assert images_and_standings() == (1, ["passing"])
    repo.edit("shot.svg", "40", "41")
    assert images_and_standings() == (0, ["stale"])
    for taken in (repo.signoffs, "docs/design/c1/design.md", "shot.svg/a.html"):
        repo.run("report", "--output", taken, code=2)
