questions:
  - question_id: q-001
    question: Does a broken implementation show as failing?
    tests: tests/test_properties.py::test_libtest_*
    witness:
      run: |
        git ls-files fixtures/limiter | tar -cf - -T - | tar -xf - -C $TMPDIR
        sed -i.old 's/count <= self.tokens/count < self.tokens/' $TMPDIR/fixtures/limiter/src/lib.rs
        .venv/bin/xtask -C $TMPDIR/fixtures/limiter method playback 0001 2>&1 | grep '^error'
      exit: 3

  - question_id: q-002
    question: Does a signature follow a rename, and go out of date on an edit?
    tests: tests/discovery/test_discovery.py::*fingerprint*

  - question_id: q-003
    question: Is a signature safe from a kill, a full disk and other writers?
    tests:
      - tests/store/test_durability.py
      - tests/test_properties.py::test_appending_and_signing_never_alter_what_is_there

  - question_id: q-004
    question: Can no output, name or note change the page's structure?
    tests: tests/test_properties.py::test_*text*

  - question_id: q-005
    question: Does a copy in another folder give the same bytes?
    tests: tests/test_properties.py::test_normalising_twice_equals_once
    witness: |
      git ls-files fixtures/limiter | tar -cf - -T - | tar -xf - -C $TMPDIR
      .venv/bin/xtask -C $TMPDIR/fixtures/limiter method playback 0001 --check

  - question_id: q-006
    question: Would a sponsor want to read the page?
    sponsors: Human
    manual: true
    files: docs/method/report.png

mutants:
  - question_id: q-001
    file: xtask/judge/judge.py
    find: set(states) - {"pass", "skipped"}
    replace: "False"
  - question_id: q-002
    file: xtask/languages/rust/outline.py
    find: rewrites.append(syntax.blank(name))
    replace: pass
  - question_id: q-003
    file: xtask/store/writer.py
    find: "if replaced.read() != old:"
    replace: "if False:"
  - question_id: q-004
    file: xtask/render/escape.py
    find: max(3, _longest_run(body) + 1)
    replace: "3"
