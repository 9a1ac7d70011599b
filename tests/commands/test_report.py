"""The HTML report, as a sponsor uses it, in Chromium and in Firefox."""

import base64
import re
import shlex
import shutil
import zlib

import browsers
import pytest
import samples
from branches import Branch
from gated import Gated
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
def dark(browser):
    with browser.in_the_dark():
        yield browser


@pytest.fixture(scope="module")
def branch(tmp_path_factory):
    return samples.a_branch(tmp_path_factory.mktemp("change"))


@pytest.fixture
def page(browser, project):
    return browser.open(project.report, width=360, height=700)


def choose(page, control, text):
    page.find(f"[name={control}]")[0].send_keys(text)


def follow(page, fragment):
    page.script("location.hash = arguments[0]", fragment)
    wait_for(lambda: page.is_in_view(fragment))


def violations(page):
    page.script("document.querySelectorAll('details').forEach((own) => (own.open = true))")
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
        f"Waiting for Human: {len(waiting) - 1} questions in 2 cycles. "
        "The author must first mend 1 more. 1 cycle could not be read."
    ]
    assert page.texts(".tiles .name") == ["c1", "objected", "typo"]
    assert len(page.texts(".question")) == len(waiting) - 1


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
    assert page.texts(".lost") == []
    page.script("location.hash = 'c3 é/q9'")
    wait_for(lambda: page.find(".lost:focus"))
    assert "nothing at #c3 é/q9." in page.texts(".lost")[0]


@in_browsers
def test_a_reload_holds_the_position(page):
    def tops_round_a_reload(name):
        top = "return document.getElementById(arguments[0]).getBoundingClientRect().top"
        before = page.script(top, name)
        page.driver.refresh()
        page.settle()
        return before, page.script(top, name)

    choose(page, "seat", "Agent")
    follow(page, "objected/q1")
    before, after = tops_round_a_reload("objected/q1")
    assert after == pytest.approx(before, abs=browsers.SNAP)
    # Away from the link, below a fold that was opened.
    page.find(".source:not([open]) > summary", "c1/q2")[-1].send_keys(Keys.ENTER)
    page.script("document.getElementById('c1/q2').querySelector('.signoff').scrollIntoView()")
    before, after = tops_round_a_reload("objected/q1")
    assert after == pytest.approx(before, abs=browsers.SNAP)


@in_browsers
def test_a_sponsor_decides_by_keyboard_and_meets_no_dead_end(page, project, tmp_path):
    page.press(Keys.TAB, "Human", Keys.TAB, Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    wait_for(lambda: page.find("summary:focus", "c1"))
    page.press(Keys.TAB, Keys.TAB, Keys.ENTER)
    assert "Nothing was copied" in page.texts(".naming")[0]
    page.press("Sample Sponsor", Keys.ENTER)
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
def test_it_is_accessible_in_light_and_dark_and_fits_a_phone(page, project, branch):
    def audit():
        is_dark = page.script("return matchMedia('(prefers-color-scheme: dark)').matches")
        return (
            is_dark,
            violations(page),
            page.script("return document.documentElement.scrollWidth <= 360"),
        )

    assert audit() == (False, [], True)
    assert page.find("h4 bdi", "c2/q1")[0].value_of_css_property("direction") == "rtl"
    assert page.script(
        "return arguments[0].every((own) => own.scrollWidth <= own.clientWidth)",
        page.find(".tiles a"),
    )
    with page.in_the_dark():
        # An audit is slow, so each browser takes one of the reports in the dark.
        page.open((project if page.driver.name == "chrome" else branch).report, width=360)
        assert audit() == (True, [], True)


@in_browsers
def test_print_from_a_dark_system_is_light_unfolded_and_says_its_filter(dark, branch):
    page = dark.open(branch.report)
    assert "230, 234, 238" in page.find("body")[0].value_of_css_property("color")
    choose(page, "seat", "Human")
    folded = "document.querySelectorAll('details:not([open])').length"
    before = page.script(
        f"addEventListener('beforeprint', () => (window.folded = {folded})); return {folded}"
    )
    pdf = base64.b64decode(page.driver.print_page())
    assert (before > 0, page.script(f"return [window.folded, {folded}]")) == (True, [0, before])
    streams = re.findall(rb"stream\r?\n(x.*?)endstream", pdf, re.S)
    drawn = b"".join(zlib.decompressobj().decompress(stream) for stream in streams)
    fills = re.findall(rb"([\d.]+) ([\d.]+) ([\d.]+) rg", drawn)
    assert "1b1f24" in {bytes(round(float(part) * 255) for part in fill).hex() for fill in fills}
    assert (page.texts(".filtered"), bool(page.texts("button"))) == ([], True)
    page.lay_out_as_for_print()
    assert (
        page.find("body")[0]
        .value_of_css_property("color")
        .endswith(("27, 31, 36)", "27, 31, 36, 1)"))
    )
    assert "filtered to what waits for Human" in page.texts(".filtered")[0]
    assert page.texts("button, select, input") == []


@in_browsers
def test_it_shows_the_change_and_what_the_last_check_found(browser, branch):
    page = browser.open(branch.report, width=360)
    assert "must mend 1 finding" in page.texts(".verdict")[0]
    assert page.texts("article.finding .badge") == ["hollow", "unchecked"]
    assert page.texts("article.finding ins") == [f"+{SCRIPT}", "+new"]
    assert page.texts(".badge", "/approval") == ["outdated", "unknown"]
    assert page.texts("del, ins", "/approval") == ["-old", "+new"]
    page.find("article.finding a")[0].click()
    wait_for(lambda: page.is_in_view("c1/q-002"))
    assert page.texts("h4 .badge", "c1") == ["pass", "hollow"]
    # The other question kills all of these.
    assert "-return n + 1;" in page.texts(".doubt del", "c1/q-002")
    assert [len(page.texts("button", name)) for name in ("c1/q-001", "c1/q-002", "/approval")] == [
        1,
        0,
        0,
    ]
    assert page.script("return [window.ran, document.documentElement.scrollWidth <= 360]") == [
        None,
        True,
    ]


def test_sign_warns_of_what_the_last_check_found_hollow(branch):
    shown = branch.walk("s", "s", "s")
    assert (shown.count("warning: This question is hollow"), "-return n + 1;" in shown) == (1, True)
    warned = branch.run("sign", "q-001", "q-002", "--change", "--as", "Human").err
    assert re.findall(r"You approved (\S+)\. This question is hollow", warned) == ["q-002"]
    assert "No approval answers this. hollow: q-002" in warned


def text_of(repo, *words):
    page = repo.run("report", *words, "--output", "/dev/stdout").out.partition("<script>")[0]
    return " ".join(re.sub("<[^>]+>", "", page.partition("</style>")[2]).split())


def test_a_change_without_a_cycle_is_reported_from_reading_to_approval(tmp_path):
    branch = Gated(
        tmp_path, "trunk: main\nsponsors: [Human, Lead]\naccounts: {Lead: [sample-login]}\n"
    )
    branch.write({"settings.ini": "fast\n"})
    text = text_of(branch)
    assert "No check of this change is at hand" in text
    assert re.search(
        r"reading alone unchecked settings.ini .* \+fast .* must commit settings.ini", text
    )
    branch.commit()
    branch.check()
    text = text_of(branch)
    assert ("It waits for approval" in text, "in a review as sample-login" in text) == (True, True)
    branch.run(*shlex.split(re.search(r"xtask method (sign .*?) Copy", text)[1]))
    first = branch.run("report", "--output", "report.html").err, branch.read("report.html")
    assert (
        branch.run("report", "--output", "report.html").err,
        branch.read("report.html"),
    ) == first
    assert "The pull request decides" in first[1]
    assert branch.gate_as_read(code=None).json["change"]["id"][:12] in first[0]


def test_without_the_key_the_change_is_the_one_that_check_was_given(tmp_path):
    branch = Branch(tmp_path).write({"earlier.ini": "a\n"})
    branch.env["XDG_CACHE_HOME"] = tmp_path / "cache"
    branch.commit()
    branch.git("branch", "below")
    branch.write({"later.ini": "b\n"})
    branch.check("--trust", "below")
    text = text_of(branch)
    assert ("last check unchecked later.ini" in text, "earlier.ini" in text) == (True, False)
    assert "It is not checked" in text_of(branch.write({"later.ini": "c\n"}))
    branch.git("branch", "-D", "below")
    assert "No cycle has a scaffold" in branch.run("report", "--output", "/dev/stdout", code=2).err


def test_a_merged_cycle_waits_for_nobody(branch, tmp_path):
    merged = Repo(shutil.copytree(branch.root, tmp_path / "copy"))
    merged.commit()
    merged.git("checkout", "-q", "-B", "main")
    text = text_of(merged)
    assert ("c1 closed" in text, "pending" in text, "The change" in text) == (True, False, False)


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
