// Writes mocha's results as the events that `runners/events.py` reads. It serves mocha 10 to 12.
const batch = require("./batch.cjs");
const errorsOf = require("./errors.cjs");

const [file] = batch.files;
const EACH = /^"(?:before|after) each" hook/;

const describe = (errors) => errors.map((error) => String(error?.stack || error?.message || error).replace(/\n {4}at .*(?:node_modules\/|\(node:).*/g, "")).join("\n");
const suitesOf = (suite) => [suite, ...suite.suites.flatMap(suitesOf)];
const testsOf = (suite) => suitesOf(suite).flatMap(({ tests }) => tests);
// A retry is a copy of its test.
const original = (test) => test.retriedTest() ?? test;

module.exports = function Reporter(runner) {
  delete process.env.XTASK_BATCH;
  const root = runner.suite;
  const results = new Map(testsOf(root).map((test) => [test, { status: "not-run", errors: [] }]));
  const others = root.hasOnly() ? [{ focused: true }] : [];
  // A suite may stop at its first failure by itself.
  for (const suite of suitesOf(root)) suite.bail(false);

  function note(test, status, error) {
    if (!results.has(original(test))) results.set(original(test), { errors: [] });
    const result = results.get(original(test));
    if (result.status !== "fail" && result.status !== "error") result.status = status;
    if (error) result.errors.push(error);
    return result;
  }

  function hookFailed(hook, error) {
    // mocha leaves out the rest of the suite. After a hook of one test, those before it stand.
    const tests = testsOf(hook.parent).map(original);
    const current = hook.ctx.currentTest && original(hook.ctx.currentTest);
    for (const test of tests) {
      const { status } = results.get(test);
      if (status === "not-run" && !test.isPending() && test !== current) {
        Object.assign(results.get(test), { status: "error", cause: error });
      } else if (status !== "skipped" && !test.isPending() && (test === current || !EACH.test(hook.title))) {
        note(test, "error", error);
      }
    }
  }

  runner.on("pass", (test) => note(test, "pass"));
  runner.on("pending", (test) => note(test, "skipped"));
  runner.on("retry", (test, error) => (note(test, "not-run", error).flaky = true));
  runner.on("fail", (runnable, error) => {
    if (runnable.type === "test") note(runnable, "fail", error);
    else if (runnable.type === "hook") hookFailed(runnable, error);
    // mocha books an uncaught error on whatever happens to run, and may then stop.
    const isOwn = runnable.type === "hook" ? !error.uncaught : runnable.type === "test" && batch.find(runnable.file ?? "");
    if (!isOwn) others.push({ file_failed: describe([error]) });
  });
  // mocha 12 lets a rejection go by. One that a test listens for is that test's business.
  runner.on("start", () => {
    process.on("unhandledRejection", (reason) => {
      if (process.listeners("unhandledRejection").every((each) => usual.has(each))) others.push({ file_failed: describe([reason]) });
    });
    const usual = new Set(process.listeners("unhandledRejection"));
  });
  runner.on("end", () => others.push({ finished: true }));
  // Only now, since a test may yet fail after the run, as by calling `done` twice.
  process.once("exit", () => {
    const own = [...results].filter(([test]) => batch.find(test.file ?? ""));
    const cases = own.map(([test, { status, errors, cause, flaky }]) => ({
      path: test.titlePath(),
      status: status === "not-run" && test.isPending() ? "skipped" : status,
      detail: describe(cause ? [cause] : errors),
      errors: errors.flatMap((error) => errorsOf(error)),
      flaky,
    }));
    batch.write(file, [...cases, ...others]);
  });
};
