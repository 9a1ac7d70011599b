"""Which test code a test leans on, kind by kind, in each language.

In every case, an edit at any COVERED must change what the test `cited` leans on, and an edit at
any IDLE must not.
"""

import re

import pytest
from support import CARGO_TOML, Repo

from xtask.core import formats
from xtask.cycle.workspace import Workspace
from xtask.discovery import doc_tests
from xtask.parsing.declarations import DOC

RUST = {
    "a helper and what it calls": {"tests/a.rs": "fn inner() { COVERED; } fn check() { inner() } fn other() { IDLE; }\n#[test] fn cited() { check() }\n#[test] fn beside() { other(); IDLE; }"},
    "a table of cases": {"tests/a.rs": "const CASES: [i32; 1] = [COVERED]; static MORE: i32 = IDLE;\n#[test] fn cited() { for _ in CASES {} }"},
    "a macro": {"tests/a.rs": "fn same() { COVERED; } macro_rules! check { () => { same(); COVERED } }\nmacro_rules! other { () => { IDLE } }\n#[test] fn cited() { check!(); }"},
    "a macro of another module": {
        "tests/a.rs": "#[macro_use] mod common;\n#[test] fn cited() { check!(); }",
        "tests/common/mod.rs": "macro_rules! check { () => { COVERED } } fn other() { IDLE; }",
    },
    "mod, use and an alias": {
        "tests/a.rs": "mod common; use common::{check as same, other};\n#[test] fn cited() { same() }",
        "tests/common/mod.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
    },
    "a re-export and a glob": {
        "tests/a.rs": "mod common; use common::*;\n#[test] fn cited() { check() }",
        "tests/common/mod.rs": "mod deep; pub use self::deep::check;",
        "tests/common/deep.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
    },
    "a module by #[path]": {
        "tests/a.rs": '#[path = "support/x.rs"] mod common;\n#[test] fn cited() { common::check() }',
        "tests/support/x.rs": "pub fn check() { COVERED; }",
    },
    "methods, and Drop as a hook": {"tests/a.rs": "struct Rig; impl Rig { fn new() -> Rig { COVERED; Rig } fn check(&self) { COVERED; } fn other(&self) { IDLE; } }\nimpl Drop for Rig { fn drop(&mut self) { COVERED; } }\n#[test] fn cited() { Rig::new().check() }"},
    "a trait's method": {"tests/a.rs": "trait Check { fn check(&self) { COVERED; } } impl Check for i32 {}\n#[test] fn cited() { 1.check() }"},
    "an impl and a trait in another module": {
        "tests/a.rs": "mod common; mod more; use common::{Check as _, Want};\n#[test] fn cited() { 1.check(); assert!(1 == Want) }",
        "tests/common/mod.rs": "pub struct Want; pub trait Check { fn check(&self); }",
        "tests/more.rs": "impl Check for i32 { fn check(&self) { COVERED; } } impl PartialEq<Want> for i32 { fn eq(&self, _: &Want) -> bool { COVERED } } fn other() { IDLE; }",
    },
    "the impl of its own type alone": {"tests/a.rs": "struct A; struct B; impl Default for A { fn default() -> A { COVERED } } impl Default for B { fn default() -> B { IDLE } }\n#[test] fn cited() { A::default(); }"},
    "what macros define": {
        "tests/a.rs": 'lazy_static! { static ref WANT: i32 = COVERED; } thread_local! { static MORE: i32 = IDLE; } include!("rig.rs");\n#[ctor] fn boot() { COVERED; }\n#[test] fn cited() { check(*WANT) }',
        "tests/rig.rs": "fn check(n: i32) { COVERED; }",
    },
    "a name that a macro takes from its caller": {
        "tests/a.rs": "#[macro_use] mod common; fn same() { COVERED; }\n#[test] fn cited() { check!(); }",
        "tests/common/mod.rs": "macro_rules! check { () => { same() } }",
    },
    "the condition of a use": {"tests/a.rs": '#[cfg(feature = "COVERED")] use a::check;\n#[test] fn cited() { check() }'},
    "a named snapshot": {"tests/a.rs": '#[test] fn cited() { assert_snapshot!("sum", 1); }', "tests/snapshots/a__sum.snap": "COVERED"},
    "inline, outside src": {"lib/add.rs": "pub fn add() { IDLE; }\n#[cfg(test)] mod tests { use super::*; fn check() { add(); COVERED; }\n#[test] fn cited() { check() } }"},
    "an rstest fixture": {"tests/a.rs": "#[fixture] fn rig() -> i32 { COVERED } #[fixture] fn other() -> i32 { IDLE }\n#[rstest] fn cited(rig: i32) {}"},
    "inline, but not the code under test": {"src/lib.rs": "pub fn add() { IDLE; }\n#[cfg(test)] fn shared() { COVERED; }\n#[cfg(test)] mod tests { use super::*; fn check() { add(); shared(); COVERED; }\n#[test] fn cited() { check() } }"},
    "a cfg(test) module in a file of its own": {
        "src/a.rs": "#[cfg(test)] mod tests { #[test] fn cited() { crate::rig::check(); crate::add() } }",
        "src/lib.rs": "mod a; #[cfg(test)] mod rig; pub fn add() { IDLE; }",
        "src/rig.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
    },
    "a helper crate": {
        "tests/a.rs": "#[test] fn cited() { test_utils::check() }",
        "test-utils/src/lib.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
        "test-utils/Cargo.toml": CARGO_TOML.replace("sample", "test-utils"),
    },
    "a helper crate by its package's name": {
        "tests/a.rs": "use sample_rig::check;\n#[test] fn cited() { check() }",
        "crates/sample-test-utils/rig.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
        "crates/sample-test-utils/Cargo.toml": CARGO_TOML.replace("sample", "sample-rig") + '[lib]\npath = "rig.rs"',
    },
    "the helpers that the crate under test exports": {
        "tests/a.rs": "use sample::{add, made_somehow, test_utils::check};\n#[test] fn cited() { check(add(made_somehow())) }",
        "src/lib.rs": "pub mod test_utils; pub fn add() { IDLE; } #[cfg(test)] mod tests { fn rig() { IDLE; } }",
        "src/test_utils.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
    },
    "one target made of the files beside it": {
        "tests/feature.rs": "use crate::util::check;\n#[test] fn cited() { check(same!()) }",
        "tests/all.rs": "#[macro_use] mod macros; mod feature; mod util;", "tests/macros.rs": "macro_rules! same { () => { COVERED } }",
        "tests/util.rs": "pub fn check() { COVERED; } pub fn other() { IDLE; }",
    },
    "files that declare each other": {"tests/a.rs": "mod b; fn check() { COVERED; }\n#[test] fn cited() { crate::more(check()) }", "tests/b.rs": "mod a;"},
    "a use inside a function": {
        "tests/a.rs": "mod common; fn rig() { use common::inner as same; same() }\n#[test] fn cited() { use crate::{common::check}; check(rig()) }\n#[test] fn beside() { use common::other as check; }",
        "tests/common/mod.rs": "pub fn check() { COVERED; } pub fn inner() { COVERED; } pub fn other() { IDLE; }",
    },
    "test deep in a condition": {"src/lib.rs": "#[cfg(not(test))] fn add() { IDLE; }\n#[cfg(all(not(windows), test))] mod tests { fn check() { super::add(); COVERED; }\n#[test] fn cited() { check() } }"},
    "another test only if it is called": {"tests/a.rs": "#[test] fn zero() { IDLE; }\n#[test] fn one() { COVERED; }\n#[test] fn cited() { let zero = 0; let one = one(); }"},
    "a file of data": {
        "tests/a.rs": '#[test] fn cited() { include_str!("data/want.txt"); }',
        "tests/data/want.txt": "COVERED", "tests/data/other.txt": "IDLE",
    },
    "a snapshot": {
        "tests/a.rs": "#[test] fn cited() { insta::assert_snapshot!(1); }",
        "tests/snapshots/a__cited.snap": "---\nassertion_line: IDLE\n---\nCOVERED\n", "tests/snapshots/a__beside.snap": "IDLE",
    },
    "the whole file, where the name is not found": {
        "tests/a.rs": "mod common;\n#[test] fn cited() { common::made_somehow() }",
        "tests/common/mod.rs": "pub fn other() { COVERED; } // IDLE",
    },
}  # fmt: skip

JAVASCRIPT = {
    "a helper and what it calls": {"a.test.js": "function inner() { COVERED; } const check = () => inner(); const other = () => IDLE;\ntest('cited', () => check());\ntest('beside', () => other(IDLE));"},
    "a table of cases": {"a.test.js": "const cases = [COVERED], more = [IDLE];\ntest.each(cases)('cited', () => {});"},
    "a loop round the test": {"a.test.js": "for (const n of [COVERED]) {\ntest('cited', () => n);\n}"},
    "hooks": {"a.test.js": "afterEach(() => COVERED);\ndescribe('a', () => { beforeEach(() => COVERED);\nit('cited', () => {}); });\ndescribe('b', () => { beforeEach(() => IDLE);\nit('beside', () => {}); });"},
    "the arguments of a suite": {"a.test.js": "describe.each([COVERED])('a IDLE', (n) => {\nit('cited', () => n); });"},
    "a mock": {"a.test.js": "vi.mock('./add.js', () => COVERED); const spy = vi.spyOn(a, 'COVERED');\ntest('cited', () => {});"},
    "an import with an alias, but not the code under test": {
        "test/a.test.js": "import { check as same, other } from './rig.js'; import { add } from '../add.js';\ntest('cited', () => same(add()));",
        "test/rig.js": "export const check = () => COVERED; export const other = () => IDLE;", "add.js": "export const add = () => IDLE;",
    },
    "re-exports and a namespace": {
        "test/a.test.js": "import * as rig from './rig/index.js';\ntest('cited', () => rig.same(rig.deep()));",
        "test/rig/index.js": "export { check as same } from './one.js'; export * from './two.js';",
        "test/rig/one.js": "export function check() { COVERED; } export function other() { IDLE; }",
        "test/rig/two.js": "export function deep() { COVERED; } export function more() { IDLE; }",
    },
    "CommonJS": {
        "test/a.test.js": "const { check } = require('./one'); const two = require('./two');\ntest('cited', () => check(two.deep()));",
        "test/one.js": "function check() { COVERED; } function other() { IDLE; } module.exports = { check, other };",
        "test/two.js": "exports.deep = () => COVERED; exports.more = () => IDLE;",
    },
    "one export that calls another": {
        "test/a.test.js": "const { check } = require('./rig');\ntest('cited', () => check());",
        "test/rig.js": "exports.one = () => COVERED; exports.two = () => COVERED; exports.other = () => IDLE; exports.check = () => exports.one(module.exports.two());",
    },
    "the callers of a shared suite": {"a.test.js": "function shared(n) {\nit('cited', () => n); }\ndescribe('a', () => { beforeEach(() => COVERED); shared(COVERED); });\ndescribe('b', () => { beforeEach(() => IDLE); });"},
    "hooks that a helper installs": {"a.test.js": "function rig() { afterEach(() => COVERED); } function make() { return IDLE; } const a = rig(), b = make();\ntest('cited', () => {});"},
    "a global setup": {
        "src/a.test.js": "test('cited', () => {});",
        "vitest.config.mjs": "export default { test: { globalSetup: './boot.js' } };", "boot.js": "export function setup() { COVERED; } export const teardown = () => COVERED; function other() { IDLE; }",
    },
    "the setup file of settings by any name": {
        "src/a.test.js": "test('cited', () => {});", "package.json": '{"scripts": {"test": "jest --ci -c config/unit.cjs"}}',
        "config/unit.cjs": "module.exports = { rootDir: '../src', setupFiles: ['<rootDir>/../boot.js'] };", "boot.js": "expect.extend(COVERED);",
        "vitest.unit.config.mjs": "export default { test: { setupFiles: './more.js' } };", "more.js": "expect.extend(COVERED);",
    },
    "mocha's setup files": {
        "src/a.test.js": "test('cited', () => {});", ".mocharc.yml": "require:\n  - ts-node/register\n  - ./boot.js\n", "boot.js": "exports.mochaHooks = COVERED;",
        "package.json": '{"exports": {"require": "./add.js"}, "mocha": {"file": "./more.js"}}', "more.js": "check = COVERED;", "add.js": "a = IDLE;",
    },
    "an alias that is imported late": {"test/a.test.js": "test('cited', async () => (await import('#test/check')).check());", "test/support/check.js": "export const check = () => COVERED;"},
    "a common name in a folder that is named": {"test/unit/a.test.js": "test('cited', () => read(join(top, 'add', 'cases.json')));", "test/add/cases.json": "COVERED", "test/mul/cases.json": "IDLE"},
    "no comment after a test, or in a folder that only sounds like data": {
        "src/ui/__tests__/a.test.js": "const check = require('./check')\ntest('cited', () => { check() }) // IDLE\n", "src/ui/__tests__/check.js": "module.exports = () => COVERED // IDLE",
    },
    "a mock by an alias": {"src/a.test.js": "vi.mock('@/add');\ntest('cited', () => {});", "src/__mocks__/add.js": "export default COVERED;"},
    "data beside its folder, with a space, or in a command": {
        "test/unit/a.test.js": "test('cited', () => read(join(top, 'the want.txt'), exec('sh test/check.sh -q')));",
        "test/fixtures/the want.txt": "COVERED", "test/check.sh": "echo COVERED", "test/other.sh": "echo IDLE",
    },
    "no common name far away": {"test/unit/a.test.js": "test('cited', () => write(join(tmp, 'spec.md')));", "test/a/spec.md": "IDLE", "test/b/spec.md": ""},
    "no file that git ignores": {"test/a.test.js": "test('cited', () => write('./out.json'));", "test/out.json": "IDLE", ".gitignore": "out.json"},
    "the whole file, where the grammar fails": {"a.test.js": "const other = () => COVERED; a ## b\ntest('cited', () => {});"},
    "a base class": {"a.test.js": "class Base { check() { COVERED; } } class Rig extends Base {} class Other { a() { IDLE; } }\ntest('cited', () => new Rig().check());"},
    "a fixture": {
        "test/a.test.js": "import { test } from './rig.js';\ntest('cited', ({ rig }) => rig);",
        "test/rig.js": "import { test as base } from 'vitest'; export const test = base.extend({ rig: COVERED });",
    },
    "what an import does as it loads": {
        "test/a.test.js": "import './matchers.js';\ntest('cited', () => expect(1).toBeFine());",
        "test/matchers.js": "expect.extend({ toBeFine: () => COVERED });",
    },
    "a setup file": {
        "src/a.test.js": "test('cited', () => check());",
        "vitest.config.js": "export default { test: { setupFiles: ['./boot.js'] } };", "boot.js": "globalThis.check = () => COVERED;",
    },
    "a manual mock": {
        "src/a.test.js": "jest.mock('./add');\ntest('cited', () => {});",
        "src/add.js": "module.exports = IDLE;", "src/__mocks__/add.js": "module.exports = COVERED;",
    },
    "a file of data": {
        "test/a.test.js": "test('cited', () => read(join(__dirname, 'fixtures', 'want.json')));",
        "test/fixtures/want.json": "[COVERED]", "test/fixtures/other.json": "[IDLE]",
    },
    "a snapshot": {
        "a.test.js": "test('cited', () => expect(1).toMatchSnapshot());",
        "__snapshots__/a.test.js.snap": "exports[`cited twice 1`] = `IDLE`;\n\nexports[`cited 1`] = `COVERED`;\n",
    },
    "in-source tests, but not the code under test": {"src/a.js": "export const add = () => IDLE;\nif (import.meta.vitest) { const { test } = import.meta.vitest; const check = () => COVERED;\ntest('cited', () => check(add())); }"},
    "the whole file, where the name is not found": {
        "test/a.test.js": "const rig = require('./rig');\ntest('cited', () => rig[name]());",
        "test/rig.js": "exports.other = () => COVERED; // IDLE",
    },
}  # fmt: skip

TYPESCRIPT = {
    **{
        kind: {re.sub(r"\.js(?=$|\.snap)", ".ts", path): text for path, text in files.items()}
        for kind, files in JAVASCRIPT.items()
        if kind != "a setup file"
    },
    "a setup file": {
        "src/a.test.ts": "test('cited', () => check());",
        "package.json": '{"jest": {"setupFilesAfterEnv": ["<rootDir>/boot.ts"]}}', "boot.ts": "globalThis.check = (): number => COVERED;",
    },
    "a gap of the grammar that ends with its statement": {"a.test.ts": "vi.mock('a', async (load) => { const a = await load<typeof import('COVERED')>(); return COVERED; });\nconst other = () => IDLE;\ntest('cited', () => {});"},
    "an enum and a path alias": {
        "src/a.test.ts": "import { Want } from '@/test/rig';\ntest('cited', () => Want.One);",
        "src/test/rig.ts": "export enum Want { One = COVERED } export enum Other { One = IDLE }",
    },
}  # fmt: skip

PYTHON = {
    "a helper and what it calls": {"test_a.py": "def inner(): COVERED\ndef check():\n    'IDLE'\n    inner()\ndef other(): IDLE\ndef test_cited(): check()\ndef test_beside(): other(IDLE)"},
    "a table of cases": {"test_a.py": "CASES = [COVERED]\nMORE = [IDLE]\n@pytest.mark.parametrize('n', CASES)\ndef test_cited(n): pass"},
    "fixtures and conftest.py": {
        "tests/test_a.py": "@pytest.fixture\ndef own(outer): COVERED\ndef test_cited(own): pass",
        "tests/conftest.py": "@pytest.fixture(name='outer')\ndef made(top): COVERED\n@pytest.fixture\ndef other(): IDLE",
        "conftest.py": "@pytest.fixture\ndef top(): COVERED", "elsewhere/conftest.py": "@pytest.fixture\ndef top(): IDLE",
    },
    "autouse, usefixtures and a plugin": {
        "tests/test_a.py": "@pytest.mark.usefixtures('rig')\ndef test_cited(): pass",
        "tests/conftest.py": "pytest_plugins = ['tests.plugin']\n@pytest.fixture(autouse=True)\ndef always(): COVERED",
        "tests/plugin.py": "@pytest.fixture\ndef rig(): COVERED\n@pytest.fixture\ndef other(): IDLE",
    },
    "hooks": {
        "test_a.py": "pytestmark = pytest.mark.timeout(COVERED)\ndef setup_module(): COVERED\nclass TestA:\n    def teardown_method(self): COVERED\n    def test_cited(self): pass\nclass TestB:\n    def setup_method(self): IDLE\n    def test_beside(self): pass",
        "conftest.py": "def pytest_runtest_call(item): COVERED",
    },
    "a base class": {
        "tests/test_a.py": "from tests.base import Base\nclass TestA(Base):\n    def test_cited(self): self.check()\n    def test_beside(self): IDLE",
        "tests/base.py": "class Base(unittest.TestCase):\n    def setUp(self): COVERED\n    def check(self): COVERED\n    def other(self): IDLE",
    },
    "the decorators of a class": {"test_a.py": "@pytest.mark.parametrize('n', [COVERED])\nclass TestA:\n    def test_cited(self, n): pass"},
    "imports, aliases and re-exports, but not the code under test": {
        "tests/test_a.py": "import add\nfrom .rig import same as equal\nimport tests.more as m\ndef test_cited(): equal(m.deep(add.add()))",
        "tests/rig/__init__.py": "from .one import check as same", "tests/rig/one.py": "def check(): COVERED\ndef other(): IDLE",
        "tests/more.py": "from two import *", "tests/two.py": "def deep(): COVERED\ndef other(): IDLE", "add.py": "def add(): IDLE",
    },
    "a fixture on a base class, by a call, or by an alias": {
        "tests/test_a.py": "from base import Base\nclass TestA(Base):\n    def test_cited(self, rig, made, third): pass",
        "tests/base.py": "class Base:\n    @pytest.fixture\n    def rig(self): COVERED\n    @pytest.fixture\n    def other(self): IDLE",
        "conftest.py": "def _made(): COVERED\nmade = pytest.fixture(_made)\n@fx\ndef third(): COVERED",
    },
    "no fixture by a helper's parameter": {"test_a.py": "def check(rig): COVERED\ndef test_cited(): check(0)", "conftest.py": "@pytest.fixture\ndef rig(): IDLE"},
    "a package, a patch and a registry": {
        "tests/test_a.py": "_p = patch('a', COVERED).start()\n@case\ndef one(): COVERED\n@contextmanager\ndef other(): IDLE\ndef test_cited(): pass",
        "tests/__init__.py": "add.add = COVERED",
    },
    "plugins of the settings, and of plugins": {
        "tests/test_a.py": "def test_cited(rig, deep): pass", "pyproject.toml": '[tool.pytest]\naddopts = ["-p", "tests.plugin"]',
        "tests/plugin.py": "pytest_plugins = ['tests.more', 'tests.plugin']\n@pytest.fixture\ndef rig(): COVERED", "tests/more.py": "@pytest.fixture\ndef deep(): COVERED",
    },
    "what a framework calls on a class": {"test_a.py": "fixtures = IDLE\nclass TestA(TestCase):\n    def setUpTestData(cls): COVERED\n    def fail(self): COVERED\n    def test_cited(self): pass"},
    "a table that a fixture reads from the module": {"test_a.py": "CASES = COVERED\nMORE = IDLE\ndef test_cited(cases): pass", "conftest.py": "@pytest.fixture\ndef cases(request): return getattr(request.module, 'CASES')"},
    "a dotted import that patches": {"tests/test_a.py": "import tests.patches\ndef test_cited(): pass", "tests/patches.py": "add.add = COVERED", "tests/__init__.py": ""},
    "an import inside a function": {
        "tests/test_a.py": "def rig():\n    from one import inner\n    inner()\ndef test_cited():\n    from one import check\n    check(rig())\ndef test_beside():\n    from one import other as check",
        "tests/one.py": "def check(): COVERED\ndef inner(): COVERED\ndef other(): IDLE",
    },
    "no other test of a class that names itself": {"test_a.py": "class TestA:\n    N = COVERED\n    def test_cited(self): super(TestA, self).a(TestA.N)\n    def test_beside(self): IDLE"},
    "a script's main block, where all of it counts": {"tests/test_a.py": "def test_cited(): run('python tests/check.py')\nif __name__ == '__main__': IDLE", "tests/check.py": "if __name__ == '__main__': COVERED"},
    "its own condition alone": {"test_a.py": "if COVERED:\n    def test_cited(): pass\nif IDLE:\n    def test_beside(): pass"},
    "code that is data": {"tests/test_a.py": "def test_cited(): lint('data/bad.py')", "tests/data/bad.py": "# COVERED"},
    "a later definition of the name": {"test_a.py": "def check(): COVERED\ndef test_cited(): check()\nif True:\n    def check(): COVERED"},
    "a patch at import": {"test_a.py": "import add\nadd.add = lambda: COVERED\ndef test_cited(): add.add()"},
    "a file of data": {
        "tests/test_a.py": "def test_cited(): (HERE / 'data/want.txt').read_text()",
        "tests/data/want.txt": "COVERED", "tests/data/other.txt": "IDLE",
    },
    "a snapshot": {
        "test_a.py": "def test_cited(snapshot): assert 1 == snapshot",
        "__snapshots__/test_a.ambr": "# name: test_beside\n  IDLE\n# ---\n# name: test_cited\n  COVERED\n# ---\n",
    },
    "the whole file, where the name is not found": {
        "tests/test_a.py": "import rig\ndef test_cited(): getattr(rig, name)()",
        "tests/rig.py": "def other(): COVERED  # IDLE",
    },
}  # fmt: skip

CASES = {"rust": RUST, "javascript": JAVASCRIPT, "typescript": TYPESCRIPT, "python": PYTHON}
PLACE = re.compile("COVERED|IDLE")


def leaned_on(root, files):
    """What the test `cited`, in the first of the files, leans on."""
    Repo(root).write({"Cargo.toml": CARGO_TOML, "docs/design/c1.md": "", **files})
    discovery = Workspace(root).discovery
    source = discovery.sources[next(iter(files))]
    [cited] = [test for test in source.declarations if test.path[-1].endswith("cited")]
    record = formats.TestRecord(source.path, source.name(cited.path), "pass", cited.fingerprint)
    return discovery.helpers.of_test(record)


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(files, id=f"{language}: {kind}")
        for language, kinds in CASES.items()
        for kind, files in kinds.items()
    ],
)
def test_a_test_leans_on_all_that_asserts_and_on_nothing_else(tmp_path, files):
    plain = {path: PLACE.sub("1", text) for path, text in files.items()}
    before = leaned_on(tmp_path, plain)
    for path, text in files.items():
        for place in PLACE.finditer(text):
            edited = PLACE.sub("1", f"{text[: place.start()]}2{text[place.end() :]}")
            changed = leaned_on(tmp_path, plain | {path: edited}) != before
            assert changed == (place[0] == "COVERED"), edited


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("tests/a.rs", "use a::{b, c};\nfn check(n: i32) { b(n, 1) }\n#[test] fn cited() { check(1) }",
         "// Licence\nuse a::b;\nfn new() {}\n#[test] fn new_test() {}\n#[test]\nfn also_cited() {\n    check(1)\n}\n/// Checks.\nfn check(\n    n: i32,\n) {\n    b(n, 1)\n}"),
        ("a.test.js", "it('cited', () => {})\nit('b', () => {})", "it('cited', () => {}) // a regression\nit('b', () => {})"),
        ("a.test.js", "import { b, c } from 'a'\nconst check = n => b(n, 'x')\ndescribe('a', () => { it('cited', () => check(1)) })",
         '// Licence\nimport { b } from "a";\nconst added = 1;\n/** Checks. */\nconst check = (n) =>\n  b(n, "x",);\ndescribe("b", () => {\n  it("new", () => {});\n  it("also cited", () => check(1));\n});'),
        ("test_a.py", "from a import b, c\ndef check(n): b(n, 'x')\ndef test_cited(): check(1)",
         '"""Licence."""\nfrom a import b\nADDED = 1\ndef test_new(): pass\ndef test_also_cited():\n    check(1)\ndef check(\n    n,\n):\n    """Checks."""\n    b(n, "x")  # why'),
    ],
)  # fmt: skip
def test_comments_layout_names_order_and_neighbours_change_nothing(tmp_path, path, before, after):
    assert leaned_on(tmp_path, {path: before}) == leaned_on(tmp_path, {path: after})


@pytest.mark.parametrize(
    "text", ["def test_cited(): d[{}]", "def check(): d[{}]\ndef test_cited(): check()"]
)
def test_a_comma_that_makes_a_tuple_is_no_layout(tmp_path, text):
    one, other = (leaned_on(tmp_path, {"test_a.py": text.format(key)}) for key in ("1", "1,"))
    assert one != other


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.test.ts", "interface A { a: 1, b(): 2 }\ntype B = | A | 2\nclass C { a = 1 }\nconst check = (b: B) => new C(b || {} as any, b ? a ?? b : 1)",
         "interface A { a: 1; b(): 2; }\ntype B = A | 2;\nclass C { a = 1; }\nconst check = (b: B) => new C(b || ({} as any), b ? (a ?? b) : 1);"),
        ("test_a.py", """def check():\n    with a as b, c as d: g(lambda: g(), "a" f"{b['c']}", f"{b['c']}")""",
         """def check():\n    with (a as b, c as d,): g(lambda: (g()), f"a{b['c']}", f'{b["c"]}')"""),
        ("tests/a.rs", "fn check<T>() where T: Copy { g::<T>() }", "fn check<T,>() where T: Copy, { g::<T,>() }"),
    ],
)  # fmt: skip
def test_a_formatter_changes_no_helper(tmp_path, path, before, after):
    test = {"s": "test('cited', () => check())", "y": "def test_cited(): check()"}[path[-1]]
    test = "#[test] fn cited() { check() }" if path.endswith(".rs") else test
    one, other = (leaned_on(tmp_path, {path: f"{text}\n{test}"}) for text in (before, after))
    assert one[0]
    assert one == other


def test_the_order_of_hooks_counts(tmp_path):
    hooks = ["beforeEach(() => a());", "beforeEach(() => b());"]
    one, other = (
        leaned_on(tmp_path, {"a.test.js": f"{''.join(order)}\ntest('cited', () => {{}});"})
        for order in (hooks, hooks[::-1])
    )
    assert one != other


@pytest.mark.parametrize(
    ("command", "covered"),
    [
        ("python -m tests.check", {"tests/check.py"}),
        ("cd tests && sh check.sh", {"tests/check.sh"}),
        ("pytest -q tests", {"tests/check.py", "tests/check.sh", "tests/wide.js"}),
        ("pytest -p tests.check", {"tests/check.py"}),
        ("pytest test_a.py", {"test_a.py", "conftest.py"}),
        ("node tests/wide.js", {"tests/wide.js"}),
        ("PYTHONPATH=tests python add.py > tests/check.sh", set()),
    ],
)
def test_a_witness_leans_on_the_test_code_that_it_names(tmp_path, command, covered):
    Repo(tmp_path).write({"docs/design/c1.md": "", "tests/check.py": "a", "tests/check.sh": "a"})
    Repo(tmp_path).write(
        {"test_a.py": "def test_a(rig): pass", "conftest.py": "@fixture\ndef rig(): pass"}
    )
    (tmp_path / "tests/wide.js").write_text("a", encoding="utf-16")
    helpers = Workspace(tmp_path).discovery.helpers.of_command(command, with_folders=True)
    assert {helper.file for helper in helpers} == covered


@pytest.mark.parametrize(
    ("path", "text", "helper"),
    [
        ("add.py", '""">>> from tests.rig import check"""', "tests/rig.py"),
        ("add.py", '""">>> from tests import more, rig"""', "tests/rig.py"),
        ("src/lib.rs", "//! ```\n//! sample::testing::check(sample::add());\n//! ```\npub mod testing; pub fn add() {}", "src/testing.rs"),
        ("src/lib.rs", "//! ```\n//! use sample::{add, testing::check};\n//! ```\npub mod testing; pub fn add() {}", "src/testing.rs"),
    ],
)  # fmt: skip
def test_a_doc_test_leans_on_the_test_code_that_it_imports(tmp_path, path, text, helper):
    files = {path: text, "tests/rig.py": "check = 1", "src/testing.rs": "pub fn check() {}"}
    Repo(tmp_path).write({"docs/design/c1.md": "", "Cargo.toml": CARGO_TOML, **files})
    discovery = Workspace(tmp_path).discovery
    [example] = discovery.sources[path + DOC].declarations
    record = formats.TestRecord(path, "module (doc)", "pass", example.fingerprint, doc=True)
    assert [own.file for own in discovery.helpers.of_test(record)[0]] == [helper]


@pytest.mark.parametrize(
    ("line", "counts"),
    [("f('a')  # why", False), ("f('a')  # doctest: +SKIP", True), ("f('a#b')", True)],
)
def test_a_comment_in_a_doc_test_counts_only_as_a_directive(line, counts):
    one, other = (doc_tests.read("a.py", f'""">>> {own}"""'.encode()) for own in ("f('a')", line))
    assert (one.declarations[0].fingerprint != other.declarations[0].fingerprint) == counts
