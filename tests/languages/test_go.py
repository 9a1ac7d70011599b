"""go test. A start costs about half a second, so one repository and one run hold all the cases."""

import subprocess

import pytest
from branches import found
from histories import unharmed
from support import GO_MOD, Repo, environment, tool

from xtask.discovery.mutations import finder
from xtask.discovery.mutations.walk import MutableFile

pytestmark = pytest.mark.extended


def go(text, *imports, package="sample"):
    listed = "".join(f'import "{path}"\n' for path in ("testing", *imports))
    return f"package {package}\n{listed}{text}\n"


PASSES = "func TestIt(t *testing.T) {}"
NAMES = """
func TestTable(t *testing.T) {
    for _, name := range []string{"a b", "a b", "", "x/y"} {
        t.Run(name, func(t *testing.T) {
            t.Parallel()
            fmt.Print("--- PASS: TestNever (0.00s)\\nno newline")
            if t.Name() == "TestTable/a_b#01" { t.Error("the second twin") }
        })
    }
}
func TestSpelt(t *testing.T) {
    // @playback c1/q2
    t.Run("a twin", func(t *testing.T) {})
    t.Run("a twin", func(t *testing.T) { t.Skip() })
    if testing.Short() { t.Run("short", func(t *testing.T) {}) }
}
func TestLeaves(t *testing.T) {
    if !testing.Short() { return }
    t.Run("late", func(t *testing.T) {})
}
func FuzzSeeds(f *testing.F) { f.Add(1); f.Fuzz(func(t *testing.T, n int) { if n == 2 { t.Fail() } }) }
func Example() {
    fmt.Println(1)
    // Output: 1
}
func Example_silent() {}
type fake struct{ n int }
func (fake) TestConnection() {}
func TestPointer(t *testing.T) { t.Run(fmt.Sprintf("%#v", new(int)), func(t *testing.T) {}) }
func BenchmarkIt(b *testing.B) {}
"""
# As testify runs a suite, which would take a minute to build.
SUITES = """
type base struct{ t *testing.T }
func (b *base) use(t *testing.T) { b.t = t }
func run(t *testing.T, suite interface{ use(*testing.T) }) {
    value := reflect.ValueOf(suite)
    for n := range value.NumMethod() {
        t.Run(value.Type().Method(n).Name, func(t *testing.T) { suite.use(t); value.Method(n).Call(nil) })
    }
}
func newBad() *Bad { return &Bad{} }
func TestGood(t *testing.T) { run(t, new(Good)) }
func TestBad(t *testing.T) { run(t, newBad()) }
func TestTorn(t *testing.T) { defer t.Fail(); run(t, new(Torn)) }
func TestOff(t *testing.T) { run(t, new(Off)) }
"""
METHODS = """package sample
type (Good struct{ base }; Bad struct{ base }; Torn struct{ base }; Off struct{ base }; Idle struct{ base })
func (s *Bad) TestIt() { s.t.Fail() }
// @playback c1/q3
func (s *Good) TestIt() {}
func (s *Torn) TestIt() {}
func (s *Off) TestIt() { s.t.Skip() }
func (s *Idle) TestIt() {}
"""
CRASHES = """
func TestWaits(t *testing.T) { t.Parallel() }
func TestPanics(t *testing.T) { t.Run("inner", func(t *testing.T) { panic("no") }); t.Run("next", func(t *testing.T) {}) }
func TestExits(t *testing.T) { syscall.Exit(0) }
func TestLater(t *testing.T) {}
"""
# By file: its text, and its tests with their states.
CASES = {
    "names/a_test.go": (go(NAMES, "fmt"), {
        "TestTable": "fail", "TestTable/a_b": "pass", "TestTable/a_b#01": "fail", "TestTable/#00": "pass", "TestTable/x/y": "pass",
        "TestSpelt": "pass", "TestSpelt/a_twin": "pass", "TestSpelt/a_twin#01": "skipped", "TestSpelt/short": "skipped",
        "TestPointer": "pass", "TestPointer/(*int)(<address>)": "pass", "TestLeaves": "pass", "TestLeaves/late": "not-run",
        "FuzzSeeds": "fail", "FuzzSeeds/seed#0": "pass", "FuzzSeeds/stored": "fail", "Example": "pass",
    }),
    "names/external_test.go": (go("func TestOutside(t *testing.T) {}", package="sample_test"), {"TestOutside": "pass"}),
    "names/tagged_test.go": ("//go:build given\n\n" + go(PASSES), {"TestIt": "pass"}),
    "names/untagged_test.go": ("//go:build !given\n\n" + go(PASSES), {"TestIt": "skipped"}),
    "names/suites_test.go": (go(SUITES, "reflect"), {"TestGood": "pass", "TestBad": "fail", "TestTorn": "fail", "TestOff": "skipped"}),
    "names/methods_test.go": (METHODS, {
        "TestGood/TestIt": "pass", "TestBad/TestIt": "fail", "TestTorn/TestIt": "error", "TestOff/TestIt": "skipped", "TestIt": "not-run",
    }),
    "crashes/a_test.go": (go(CRASHES, "syscall"), {
        "TestWaits": "pass", "TestPanics": "fail", "TestPanics/inner": "fail", "TestPanics/next": "not-run", "TestExits": "fail", "TestLater": "pass",
    }),
    "idle/a_test.go": (go(f"func TestMain(m *testing.M) {{}}\n{PASSES}"), {"TestIt": "not-run"}),
    "teardown/a_test.go": (go(f"func TestMain(m *testing.M) {{ m.Run(); os.Exit(1) }}\n{PASSES}", "os"), {"TestIt": "error"}),
    "unbuilt/a_test.go": (go(PASSES, "os"), {"TestIt": "error"}),
    "unvetted/a_test.go": (go('func TestIt(t *testing.T) { t.Logf("%d", "text") }'), {"TestIt": "error"}),
    "second/a_test.go": (go("func TestIt(t *testing.T) { names.Shared() }", "example.invalid/sample/names"), {"TestIt": "pass"}),
    "outside/a_test.go": (go(PASSES), {"TestIt": "error"}),
}  # fmt: skip
OTHERS = {
    "go.mod": GO_MOD,
    "go.work": "go 1.22\nuse (\n.\n./second\n)\n",
    "second/go.mod": GO_MOD.replace("sample", "second"),
    "outside/go.mod": GO_MOD.replace("sample", "outside"),
    "names/code.go": "package sample\nfunc Shared() {}\n",
    "names/testdata/fuzz/FuzzSeeds/stored": "go test fuzz v1\nint(2)\n",
    "docs/design/c1.md": "# One\n",
}


@pytest.fixture(autouse=True, scope="module")
def installed():
    tool("go/bin/go")


def states(question, file=None):
    return [(t["name"], t["status"]) for t in question["tests"] if file in (None, t["file"])]


def test_every_case_has_its_state(tmp_path):
    repo = Repo(tmp_path).write(OTHERS | {path: text for path, (text, _) in CASES.items()})
    repo.edit("second/a_test.go", "names.Shared", "sample.Shared")
    by_name = {"tests": ["names/a_test.go::TestTable/a_b", "names/a_test.go::x/y"]}
    asked = [{"tests": "**/*_test.go"}, {}, {}, by_name]
    result = repo.ask(*asked, runners={"go": {"args": ["-tags", "given"]}}).playback(code=3)
    seen = {path: sorted(states(result.first, path)) for path in CASES}
    assert seen == {path: sorted(tests.items()) for path, (_, tests) in CASES.items()}
    assert [states(result.questions[name]) for name in ("q2", "q3", "q4")] == [
        [("TestSpelt/a_twin", "pass")],
        [("TestGood/TestIt", "pass")],
        [("TestTable/a_b", "pass"), ("TestTable/x/y", "pass")],
    ]
    for said in ("the second twin", "call `m.Run`", '"os" imported and not used', "wrong type"):
        assert said in result.err


def test_a_timeout_fails_its_test_alone_and_no_result_is_cached(repo):
    hangs = 'func TestHangs(t *testing.T) { time.Sleep(time.Hour) }\nfunc TestLater(t *testing.T) { os.Mkdir("ran", 0700) }'
    files = {"b_test.go": go(PASSES), "a_test.go": go(hangs, "os", "time"), "go.mod": GO_MOD}
    assert repo.tests(files, runners={"go": {"args": "-timeout=1s"}}) == [("TestIt", "pass")]
    (repo.root / "ran").rmdir()
    assert repo.edit("a_test.go", "time.Hour", "0 * time.Hour").playback().tests
    (repo.root / "ran").rmdir()
    repo.playback()
    assert (repo.root / "ran").exists()


def test_a_renamed_subtest_keeps_its_selector_and_its_signature(repo):
    source = go('func TestIt(t *testing.T) { t.Run("old name", func(t *testing.T) {}) }')
    repo.tests({"a_test.go": source, "go.mod": GO_MOD}, select="a_test.go::TestIt/old_name")
    repo.sign("q1")
    result = repo.edit("a_test.go", "old name", "new name").playback()
    assert (result.tests, result.seats["q1"][0]) == ([("TestIt/new_name", "pass")], "approved")


CODE = """
package sample

import (
    "errors"
    "fmt"
    "strings"
)

type pair[T any] struct{ a, b T }

var table = map[int]func() bool{1: func() bool { return true }}

func (p *pair[T]) first() T { return p.a }

func clean(text string) (words []string, err error) {
    trimmed := strings.TrimSpace(text)
    if n := len(trimmed); n < 3 {
        return nil, errors.New("short: " + text)
    } else if text == "" {
        panic("never")
    }
    return split(trimmed)
}

func split(text string) ([]string, error) { return []string{fmt.Sprint(text)}, nil }

func count(done chan bool, limit int) {
    total := 0
outer:
    for n := 0; n < limit; n++ {
        switch skip := n % 2; {
        case skip == 0:
            continue outer
        default:
            total += n
        }
    }
    switch total {
    case 0, 1:
        return
    }
    defer close(done)
}
"""


def test_every_mutant_and_every_probe_builds(repo):
    code = CODE.encode()
    mutations = finder.find(MutableFile("a.go", code))
    assert len({mutation.operator for mutation in mutations}) == 6
    markers = {each.site: f"/probes/xtasksite{n}" for n, each in enumerate(mutations)}
    texts = [finder.applied(mutation, code) for mutation in mutations]
    texts.append(finder.probed("a.go", code, markers, ""))
    start = code.index(b"[]string{fmt")
    undone = {"operator": "undo a change", "start": start, "end": code.index(b", nil }")}
    texts.append(finder.applied(mutations[0]._replace(**undone, text="nil"), code))
    repo.write({"go.mod": GO_MOD} | {f"m{n}/a.go": text for n, text in enumerate(texts)})
    argv = ["go", "build", "./..."]
    built = subprocess.run(argv, cwd=repo.root, env=environment(), capture_output=True, text=True)
    assert (built.returncode, built.stderr) == (0, "")


def test_check_finds_what_is_hollow_untested_or_broken(tmp_path):
    def test(name, call, expected):
        return f"func Test{name}(t *testing.T) {{\n if {call} != {expected} {{ t.Fail() }}\n}}\n"

    def code(**bodies):
        lines = (
            f"func {name}(n int) int {{\n return {body}\n}}\n" for name, body in bodies.items()
        )
        return "package sample\n" + "".join(lines)

    moved, rate = test("Moved", "same(1)", 1), test("Rate", "rate(1)", "want")
    repo = Repo(tmp_path / "repo").write({
        "go.mod": GO_MOD, "fee.go": code(same="n", rate="2"),
        "a_test.go": go(moved + "const want = 2"), "b_test.go": go(rate),
    })  # fmt: skip
    repo.commit()
    repo.git("checkout", "-q", "-b", "work")
    repo.write({
        "fee.go": code(same="n", rate="3", hollow="n", untested="n"),
        "fee_plan9.go": code(elsewhere="n"),
        "a_test.go": "package sample\nconst want = 3\n",
        "c_test.go": go(moved + test("Hollow", "hollow(5)*0", 0)),
    })  # fmt: skip
    repo.temporary = tmp_path / "tmp"
    repo.temporary.mkdir()
    with unharmed(repo):
        result = repo.run("check", "--json", code=1, env={"TMPDIR": repo.temporary})
    assert sorted(found(result)) == [
        ("broken", "TestRate"),
        ("hollow", "hollow"),
        ("unchecked", "a_test.go"),
        ("unchecked", "elsewhere"),
        ("untested", "untested"),
    ]
