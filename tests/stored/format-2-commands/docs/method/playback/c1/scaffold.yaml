sponsors: Sponsor 1
runners:
  mocha:
    command: node_modules/.bin/mocha -R xunit -O output={junit} {files}
  playwright:
    files: e2e
    command: PLAYWRIGHT_JUNIT_OUTPUT_FILE={junit} node_modules/.bin/playwright test --reporter=junit --output="$TMPDIR/out" {files}
questions:
  - question_id: q1
    question: Does mocha add?
    tests: test/a.js
  - question_id: q2
    question: Does Playwright add?
