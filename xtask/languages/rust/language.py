"""The record of Rust."""

from xtask.languages.base import DocTests, Language, WorkflowSetup
from xtask.languages.rust import (
    cargo,
    doc_tests,
    folders,
    graft,
    mutations,
    nextest,
    noise,
    rustdoc,
)
from xtask.languages.rust.definitions import define
from xtask.languages.rust.linker import RustLinker
from xtask.languages.rust.manifests import is_in_a_switchable_module
from xtask.languages.rust.outline import outline

LANGUAGE = Language(
    extensions=(".rs",),
    outline=outline,
    define=define,
    separator="::",
    case_separator="::",
    test_prefix="test_",
    compiles_tests_out=True,
    has_inline_tests=True,
    formats_strings=True,
    name_chain=r"(?<![\w.])[^\W\d]\w*(?:::\w+)*(?:!(?!=))?",
    build_error=r"^error: could not compile",
    # ``warning: `a` (lib) generated 1 warning``, or a warning with its `-->` and its excerpt.
    build_warning=r"^warning: `.*` .*generated \d+ warning.*\n"
    r"|^warning\b.*\n(?: *--> .*\n(?:.+\n)*\n?)",
    mention=r"\.rs\b|\bcargo\b",
    manifest=r"Cargo\.toml",
    tools=("cargo", "rustc"),
    linker=RustLinker,
    mutator=mutations.RustMutator(),
    is_switchable=is_in_a_switchable_module,
    doc_tests=DocTests(doc_tests.find, rustdoc.RUNNER, run_apart=True),
    names_snapshots=True,
    runners={"cargo": cargo.RUNNER},
    place=nextest.place,
    noise=noise.DIALECTS,
    graft_files=graft.graft,
    redirect=folders.redirect,
    prepare=folders.prepare,
    workflow_setup=lambda _, paths: WorkflowSetup(
        commands=["cargo fetch --locked"] if "Cargo.lock" in paths else []
    ),
    is_build_folder=lambda folder: (
        folder.name == "target" and (folder.parent / "Cargo.toml").exists()
    ),
)
