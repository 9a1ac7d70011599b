"""The cargo runner, against the real cargo."""

import re

import pytest
from support import CARGO_TOML, PROJECT, path_with

from xtask.languages.rust import libtest

CRATE = {"Cargo.toml": CARGO_TOML}
MACROS = {
    "macros/Cargo.toml": CARGO_TOML.replace("sample", "rstest") + "[lib]\nproc-macro = true\n",
    "macros/src/lib.rs": """
        use proc_macro::TokenStream;
        #[proc_macro_attribute]
        pub fn rstest(_: TokenStream, item: TokenStream) -> TokenStream {
            let name = item.into_iter().nth(1).unwrap();
            let cases = "#[test] fn case_1() {} #[test] fn case_2() { panic!() }";
            format!("mod {name} {{ {cases} }}").parse().unwrap()
        }
    """,
}


def test_what_is_a_test_and_what_state_it_has(repo):
    source = """
        // Non-ASCII text shifts the bytes: é 🎉. #[test] fn in_a_comment() {}
        const RAW: &str = r#" #[test] fn in_a_string() {} "#;
        #[cfg(test)] fn helper() {}
        #[test]
        // A comment between.
        #[allow(unused)]
        fn größe() {}
        #[test] #[should_panic(expected = "x")] fn panics() { panic!("x") }
        #[test] #[ignore = "why, though"] fn ignored() {}
        #[test] fn r#match() {}
        #[test] fn fails() { println!("test fails ... ok"); assert!(false) }
        #[cfg_attr(all(), test)] fn by_cfg_attr() {}
        #[core::prelude::v1::test] fn by_path() {}
        #[cfg(feature = "off")] mod off { #[test] fn switched() {} }
        #[test] fn has_its_folder() {
            assert_eq!(std::env::current_dir().unwrap().to_str(), Some(env!("CARGO_MANIFEST_DIR")));
        }
    """
    assert repo.tests({"src/lib.rs": source, **CRATE}, 3) == [
        ("by_cfg_attr", "pass"),
        ("by_path", "pass"),
        ("fails", "fail"),
        ("größe", "pass"),
        ("has_its_folder", "pass"),
        ("ignored", "skipped"),
        ("match", "pass"),
        ("off::switched", "skipped"),
        ("panics", "pass"),
    ]


def test_files_are_mapped_to_their_package_target_and_module(repo):
    good, bad = "#[test] fn same() {}\n", "#[test] fn same() { panic!() }\n"
    repo.write(
        {
            "rust/Cargo.toml": '[workspace]\nmembers = ["one", "two"]\nresolver = "2"\n',
            "rust/one/Cargo.toml": CARGO_TOML + '[[test]]\nname = "odd"\npath = "checks/it.rs"\n',
            "rust/one/src/lib.rs": 'mod a; mod c; #[path = "x/y.rs"] mod z; mod i { mod j; }\n#[cfg(any())] mod off;\n'
            + good,
            "rust/one/src/a.rs": "mod b;\n" + good,
            "rust/one/src/a/b.rs": bad,
            "rust/one/src/c/mod.rs": good,
            "rust/one/src/x/y.rs": good,
            "rust/one/src/i/j.rs": good,
            "rust/one/src/off.rs": good,
            "rust/one/src/orphan.rs": good,
            "rust/one/src/main.rs": "fn main() {}\n" + bad,
            "rust/one/tests/x/main.rs": "mod part;",
            "rust/one/tests/x/part.rs": good,
            "rust/one/checks/it.rs": good,
            "rust/two/Cargo.toml": CARGO_TOML.replace("sample", "two"),
            "rust/two/src/lib.rs": bad,
        }
    )
    tests = repo.ask({"tests": "rust/**/*.rs"}).playback(code=3).first["tests"]
    assert {test["name"] for test in tests} == {"same"}
    assert [(test["file"].removeprefix("rust/"), test["status"]) for test in tests] == [
        ("one/checks/it.rs", "pass"),
        ("one/src/a.rs", "pass"),
        ("one/src/a/b.rs", "fail"),
        ("one/src/c/mod.rs", "pass"),
        ("one/src/i/j.rs", "pass"),
        ("one/src/lib.rs", "pass"),
        ("one/src/main.rs", "fail"),
        ("one/src/off.rs", "skipped"),
        ("one/src/orphan.rs", "not-run"),
        ("one/src/x/y.rs", "pass"),
        ("one/tests/x/part.rs", "pass"),
        ("two/src/lib.rs", "fail"),
    ]


def test_tests_made_by_macros_come_from_the_run(repo):
    source = """
        macro_rules! case { ($name:ident, $ok:expr) => { #[test] fn $name() { assert!($ok) } } }
        thread_local!(static UNRELATED: u8 = 0);
        case!(good, 1 < 2);
        case!(bad, false);
        #[rstest::rstest] fn table() {}
    """
    manifest = CARGO_TOML + '[dependencies]\nrstest = { path = "macros" }\n'
    assert repo.tests({"src/lib.rs": source, "Cargo.toml": manifest, **MACROS}, 3) == [
        ("bad", "fail"),
        ("good", "pass"),
        ("table::case_1", "pass"),
        ("table::case_2", "fail"),
    ]
    evidence = repo.ask({"tests": "src/lib.rs::good"}).playback().first["evidence"]
    renamed = repo.edit("src/lib.rs", "good", "fine").playback()
    assert (renamed.tests, renamed.first["evidence"]) == ([("fine", "pass")], evidence)
    repo.edit("src/lib.rs", "assert!($ok)", "").playback("--no-run", code=1)
    assert repo.playback().first["evidence"] != evidence


def test_a_crash_or_an_exit_costs_no_other_test_its_result(repo):
    source = """
        #[test] fn a_aborts() { std::process::abort() }
        #[test] fn b_passes() {}
        #[test] fn c_exits() { std::process::exit(0) }
        #[test] fn d_fails() { panic!() }
    """
    assert repo.tests({"src/lib.rs": source, **CRATE}, 3) == [
        ("a_aborts", "fail"),
        ("b_passes", "pass"),
        ("c_exits", "not-run"),
        ("d_fails", "fail"),
    ]


def test_a_child_process_cannot_forge_or_split_a_result(repo):
    source = r"""
        fn say(text: &str) { std::process::Command::new("printf").arg(text).status().unwrap(); }
        #[test] fn forger() { say("\ntest other ... ok\ntest quitter ... ok\n") }
        #[test] fn other() { panic!() }
        #[test] fn quitter() { say("\ntest quitter ... ok\n"); std::process::exit(0) }
        #[test] fn splitter() { say("noise") }
    """
    assert repo.tests({"src/lib.rs": source, **CRATE}, 3) == [
        ("forger", "pass"),
        ("other", "fail"),
        ("quitter", "not-run"),
        ("splitter", "pass"),
    ]


def test_a_build_error_is_an_error_for_its_target_only(repo):
    files = {
        "src/lib.rs": "",
        "tests/a.rs": "#[test] fn red() { unwritten() }",
        "tests/b.rs": "#[test] fn green() {}",
    }
    result = repo.write(files | CRATE).ask({"tests": "tests/*.rs"}).playback(code=3)
    assert result.tests == [("green", "pass"), ("red", "error")]
    assert "cannot find function `unwritten`" in result.err


def test_a_valid_file_that_the_grammar_rejects_is_a_warning(repo):
    source = 'unsafe extern "C" { pub safe static X: u8; }\nmacro_rules! m { (~ $) => {} }\nmod tests { #[test] fn found() {} }\n'
    result = repo.write({"src/lib.rs": source, **CRATE}).ask({"tests": "src/lib.rs"}).playback()
    assert result.tests == [("tests::found", "pass")]
    assert "The grammar cannot read this line" in result.err


def test_a_target_without_a_harness_or_its_features_says_what_is_needed(repo):
    targets = '[features]\nslow = []\n[[test]]\nname = "own"\nharness = false\n[[test]]\nname = "gated"\nrequired-features = ["slow"]\n'
    repo.write(
        {
            "Cargo.toml": CARGO_TOML + targets,
            "src/lib.rs": "",
            "tests/own.rs": 'fn main() { std::fs::write("ran", "").unwrap() }',
            "tests/gated.rs": "#[test] fn slow() {}",
        }
    )
    result = repo.ask({"tests": ["tests/own.rs", "tests/gated.rs"]}).playback(code=3)
    assert {status for _, status in result.tests} == {"error"}
    assert "`harness = false`" in result.err
    assert '[--features, "slow"]' in result.err
    assert not (repo.root / "ran").exists()
    repo.ask({"tests": "tests/gated.rs"}, runners={"cargo": {"args": ["--features", "slow"]}})
    assert repo.playback().tests == [("slow", "pass")]


@pytest.mark.extended
def test_nextest_through_a_command(repo, conda_bin):
    repo.write(
        {
            "src/lib.rs": "mod a; #[test] fn same() {}",
            "src/a.rs": "mod tests { #[test] fn same() {} }",
            "tests/b.rs": "#[test] fn same() { panic!() }",
            ".config/nextest.toml": '[profile.default.junit]\npath = "junit.xml"\n',
            **CRATE,
        }
    )
    recipe = re.search(
        r"command: (.*cargo nextest.*)", (PROJECT / "docs/method/reference.md").read_text()
    )[1]
    command = f"echo >> runs; {recipe}"
    repo.ask({"tests": "**/*.rs"}, runners={"nextest": {"files": "**/*.rs", "command": command}})
    tests = repo.playback(code=3, env={"PATH": path_with(conda_bin)}).first["tests"]
    assert [tuple(test.values()) for test in tests] == [
        ("src/lib.rs", "same", "pass"),
        ("tests/b.rs", "same", "fail"),
        ("src/a.rs", "tests::same", "pass"),
    ]
    assert repo.read("runs") == "\n"


def test_results_count_only_where_lines_summary_and_exit_code_agree():
    line, summary = (
        "running 1 test\ntest a ... ok\n",
        "\ntest result: ok. {} passed; 0 failed; 0 ignored;\n",
    )
    assert libtest.results(line + summary.format(1), 0, ["a"]) == {"a": "pass"}
    assert libtest.results(line + summary.format(1), 101, ["a"]) is None
    assert libtest.results(line + summary.format(0), 0, ["a"]) is None
    assert libtest.results(line, 0, ["a"]) is None
    assert libtest.single_result("running 0 tests\n" + summary.format(0), 0) == "not-run"


@pytest.mark.parametrize(
    ("clash", "states"),
    [("panic!()", ["pass", "fail"]), ("std::process::abort()", ["error", "error"])],
)
def test_a_failure_that_only_comes_together_is_not_lost(repo, clash, states):
    source = f"""
        static USED: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
        fn take() {{ if std::mem::replace(&mut *USED.lock().unwrap(), true) {{ {clash} }} }}
        #[test] fn a() {{ take(); std::process::Command::new("printf").arg("noise").status().unwrap(); }}
        #[test] fn b() {{ take() }}
    """
    repo.write({"src/lib.rs": source, **CRATE}).ask(
        {"tests": "src/lib.rs"}, env={"RUST_TEST_THREADS": "1"}
    )
    assert [status for _, status in repo.playback(code=3).tests] == states


def test_a_twin_that_is_switched_off_does_not_get_the_others_pass(repo):
    source = "// @playback c1/q1\n#[cfg(windows)] #[test] fn opens() { panic!() }\n#[cfg(unix)] #[test] fn opens() {}"
    assert repo.write({"src/lib.rs": source, **CRATE}).ask({}).playback(code=3).tests == [
        ("opens", "skipped")
    ]


def test_remarks_on_a_result_line_are_read_without_running_again():
    lines = "test a - should panic ... ok\ntest b ... ignored, why\n"
    summary = "test result: ok. 1 passed; 0 failed; 1 ignored;\n"
    assert libtest.results(lines + summary, 0, ["a", "b"]) == {"a": "pass", "b": "skipped"}


@pytest.mark.extended
@pytest.mark.parametrize("program", ["examples/show", "show"])
def test_a_program_that_a_test_starts_is_never_an_old_build(repo, program):
    source = "lib/examples/show.rs" if "/" in program else "show/src/main.rs"
    starts = f"""#[test] fn shows() {{
        let program = std::env::current_exe().unwrap().parent().unwrap().with_file_name("{program}");
        assert!(std::process::Command::new(program).status().unwrap().success())
    }}"""
    files = {
        "lib/tests/starts.rs": starts,
        "lib/Cargo.toml": CARGO_TOML,
        "lib/src/lib.rs": "",
        "show/Cargo.toml": CARGO_TOML.replace("sample", "show"),
        "show/tests/own.rs": "",
        "Cargo.toml": '[workspace]\nmembers = ["lib", "show"]\nresolver = "2"\n',
    }
    assert repo.tests(files | {source: "fn main() {}"}) == [("shows", "pass")]
    assert "does not build" in repo.write({source: "fn main() { a() }"}).playback(code=3).err
    # Another test that does not build changes nothing.
    repo.write({source: "fn main() {}", "lib/tests/red.rs": "unwritten!();"}).playback()
    assert repo.write({source: "fn main() { panic!() }"}).playback(code=3).tests == [
        ("shows", "fail")
    ]


@pytest.mark.extended
def test_a_doc_test_has_the_features_that_the_workspace_gives_its_package(repo):
    user = CARGO_TOML.replace("sample", "user")
    files = {
        "lib/src/lib.rs": '/// ```\n/// assert!(!sample::fast());\n/// ```\npub fn fast() -> bool { cfg!(feature = "fast") }',
        "lib/Cargo.toml": CARGO_TOML + "[features]\nfast = []\n",
        "user/Cargo.toml": user
        + '[dependencies]\nsample = { path = "../lib", features = ["fast"] }\n',
        "user/src/lib.rs": "",
        "Cargo.toml": '[workspace]\nmembers = ["lib", "user"]\nresolver = "2"\n',
    }
    assert repo.tests(files, 3, select="lib/src/lib.rs::fast (doc)") == [("fast (doc)", "fail")]
