"""The HTML report, as a sponsor uses it, in Chromium and in Firefox."""

import re
import shlex
import shutil

import browsers
import pytest
import samples
from samples import IMAGE, SCRIPT
from selenium.webdriver import ActionChains, Keys
from support import NODE_TEST, Repo, tool, wait_for

FAILING = "c3%20%C3%A9"
in_browsers = pytest.mark.extended


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return samples.every_state(tmp_path_factory.mktemp("report"))


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with browsers.started(request.param) as started:
        yield started


@pytest.fixture
def page(browser, project):
    return browser.open(project.report, width=360, height=700)


def choose(page, control, text):
    page.find(f"[name={control}]")[0].send_keys(text)


def follow(page, fragment):
    page.script("location.hash = arguments[0]", fragment)
    wait_for(lambda: page.is_in_view(fragment))


def violations(page):
    page.script(
        "document.querySelectorAll('details').forEach((own) => { own.open = true; own.style.contentVisibility = 'visible'; })"
    )
    page.script(tool("node_modules/axe-core/axe.min.js").read_text())
    return page.script(
        "return axe.run().then((found) => found.violations.map((v) => [v.id, v.nodes[0].html]))"
    )


@in_browsers
def test_it_shows_what_a_decision_needs_and_all_of_that_stays_text(page, project):
    assert page.driver.title == "Playback report: sample-project"
    page.script("document.querySelectorAll('.cycle').forEach((own) => (own.open = true))")
    assert SCRIPT in page.texts("pre.code", "c1/q2")[0]
    assert page.find("pre.code u", "c1/q2")
    page.find(".source:not([open]) > summary", "c4/q1")[0].send_keys(Keys.ENTER)
    wait_for(lambda: "assert.equal(a, b)" in "".join(page.texts("pre.code", "c4/q1")))
    assert page.texts("del, ins", "c1/q1") == ["-old", "+new"]
    assert ["(2, 3), 5" in text for text in page.texts("del, ins", "c1/q2")] == [True, False]
    assert "@@" not in page.script("return document.querySelector('main').textContent")
    assert SCRIPT in page.texts(".failure", FAILING)[0]
    assert "no database" in page.texts(".failure", "setup")[0]
    assert "in test, expecting ms, showing \\d+|` as N, lines sorted" in page.texts("p", "c2/q1")[0]
    assert SCRIPT in page.texts("del", "hollow/q1")[0]
    for name, text in (
        ("hollow", "Only a sample."),
        ("closed", project.key.fingerprint),
        ("partial", "Out of time."),
    ):
        assert text in page.script("return document.getElementById(arguments[0]).textContent", name)
    assert page.script(
        "return [window.ran, document.scripts.length, document.images[0].naturalWidth]"
    ) == [None, 1, 40]
    assert page.script("return performance.getEntriesByType('resource').length") == 0


@in_browsers
def test_its_counts_agree_with_the_gate(page, project):
    assert dict(zip(page.texts(".tiles .name"), page.texts(".tiles .word"), strict=True)) == {
        "c1": "outdated", "c2": "signed", "c3 é": "failing", "c4": "passing", "closed": "closed", "hollow": "unproven",
        "lacking": "incomplete", "objected": "objected", "partial": "short", "setup": "failing", "typo": "unreadable",
    }  # fmt: skip
    waiting = re.findall(
        r"^gate: .*: Human must", project.run("status", "--gate", code=2).err, re.M
    )
    choose(page, "seat", "Human")
    assert page.texts(".shown") == [
        f"Waiting for Human: {len(waiting)} questions in 3 cycles. 1 cycle could not be read."
    ]
    assert page.texts(".tiles .name") == ["c1", "c3 é", "objected", "typo"]
    assert len(page.texts(".question")) == len(waiting)


@in_browsers
def test_a_link_opens_its_target_and_history_keeps_the_controls(page, project):
    choose(page, "seat", "Human")
    choose(page, "standing", "objected")
    choose(page, "name", "Sample Sponsor")
    follow(page, "c4/q3")
    follow(page, f"{FAILING}/q1")
    for move, target in (
        (page.driver.back, "c4/q3"),
        (page.driver.refresh, "c4/q3"),
        (page.driver.forward, f"{FAILING}/q1"),
    ):
        move()
        wait_for(lambda target=target: page.is_in_view(target))
        assert [own.get_property("value") for own in page.find(".controls [name]")] == [
            "Human",
            "objected",
            "Sample Sponsor",
        ]
        assert (page.texts(".tiles .name"), page.texts(".signer", "objected")) == (
            ["objected"],
            ["Sample Sponsor"],
        )
    page.open(project.report, "#c3 é/q1")
    wait_for(lambda: page.is_in_view(f"{FAILING}/q1"))


@in_browsers
def test_a_sponsor_decides_by_keyboard_and_meets_no_dead_end(page, project, tmp_path):
    page.press(Keys.TAB, "Human", Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    wait_for(lambda: page.find("summary:focus", "c1"))
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert "Nothing was copied" in page.texts(".naming")[0]
    page.press("Sample Sponsor", Keys.TAB, Keys.ENTER)
    wait_for(lambda: page.texts(".said")[0].startswith("Copied"))
    [name] = page.find("[name=name]")
    name.clear()
    name.send_keys("")
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("v").key_up(Keys.CONTROL).perform()
    copy = Repo(shutil.copytree(project.root, tmp_path / "copy"))
    copy.edit(copy.signoffs, "## q1\n", f"## q1\n\n{name.get_property('value')}\n")
    assert copy.status().seats["q1"][0] == "approved"
    assert "once line 9 of" in page.texts(".offer p", "objected")[0]
    assert page.find("button", FAILING) == []
    page.open(project.report, "#c4")
    for box in page.find(".pick input", "c4")[::2]:
        box.send_keys(Keys.SPACE)
    page.driver.refresh()
    words = shlex.split(page.texts(".line code", "c4/q3")[0])
    signed = copy.run(*words[2:], "--key", project.key.file, "--json")
    assert [seats[0] for seats in signed.seats.values()] == ["approved", "pending", "approved"]


@in_browsers
def test_it_is_accessible_in_light_and_dark_and_fits_a_phone(page, project):
    with browsers.started(page.driver.name.replace("chrome", "chromium"), dark=True) as dark:
        for own, is_dark in ((page, False), (dark.open(project.report, width=360), True)):
            assert (
                own.script("return matchMedia('(prefers-color-scheme: dark)').matches") == is_dark
            )
            assert violations(own) == []
            assert own.script("return document.documentElement.scrollWidth") <= 360
    assert page.find("h4 bdi", "c2/q1")[0].value_of_css_property("direction") == "rtl"
    assert page.script(
        "return arguments[0].every((own) => own.scrollWidth <= own.clientWidth)",
        page.find(".tiles a"),
    )
    # Only Chromium can be asked to lay a page out as for print.
    if page.driver.name == "chrome":
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
        shown = page.texts("button, select, input")
        page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
        assert (shown, bool(page.texts("button"))) == ([], True)


def test_a_failures_text_is_kept_out_of_the_repository_and_said_to_be_missing_elsewhere(
    repo, tmp_path
):
    repo.write({"a.test.js": NODE_TEST + "test('a', () => { throw new Error('un' + 'lucky'); });"})
    repo.ask({"tests": "a.test.js"}).playback(code=3)
    assert not any(b"unlucky" in data for data in repo.snapshot(".").values())
    copy = Repo(shutil.copytree(repo.root, tmp_path / "copy"))
    here, there = (own.run("report", "--output", "/dev/stdout").out for own in (repo, copy))
    assert (
        "unlucky" in here,
        "not at hand" in here,
        "unlucky" in there,
        "not at hand" in there,
    ) == (True, False, False, True)


def test_source_that_is_no_longer_the_recorded_one_is_not_shown(repo):
    repo.write({"a.test.js": NODE_TEST + "test('a', () => 'before');"}).ask(
        {"tests": "a.test.js"}, sponsors="Human"
    ).playback()
    repo.sign("q1", seat="Human")
    repo.run("close", "c1")
    shutil.copy(repo.root / "a.test.js", repo.root / "kept")
    page = repo.edit("a.test.js", "before", "later").run("report", "--output", "/dev/stdout").out
    assert ("later&#39;" in page, "is not at hand" in page) == (False, True)
    repo.write({"a.test.js": repo.read("kept")}).commit()
    assert (
        "before&#39;"
        in repo.edit("a.test.js", "before", "later").run("report", "--output", "/dev/stdout").out
    )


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


def test_of_two_tests_with_one_body_the_cited_one_is_shown(repo):
    repo.write({"a.test.js": NODE_TEST + "test('cited', () => 1);\ntest('its twin', () => 1);"})
    repo.ask({"tests": "a.test.js::cited"}).playback()
    assert "its twin" not in repo.run("report", "--output", "/dev/stdout").out
