// Writes Playwright's results as the events that `runners/events.py` reads. A `refused` event says
// that this machine cannot run the tests now.
const { stripVTControlCharacters: plain } = require("node:util");
const batch = require("./batch.cjs");
const errorsOf = require("./errors.cjs");

const NO_BROWSER = /^(?:Error: )?browserType\.launch\w*: (.*(?:[Ee]xecutable doesn't exist|is not found at).*)/;
const PORT_IN_USE = /^Error: (\S+) is already used, make sure/;
const FOCUSED = /^Error: item focused with '\.only'/;

const messageOf = (error) => plain(error.message ?? error.value ?? "");
const describe = (error) => plain(error.stack ?? messageOf(error)).replace(/\n {4}at .*\/node_modules\/.*/g, "");
const stepsOf = (parent) => parent.steps.flatMap((step) => [step, ...stepsOf(step)]);
const suitesOf = (item) => (item.parent ? [...suitesOf(item.parent), item.parent] : []);
const fileOf = (test) => batch.find(suitesOf(test).find(({ type }) => type === "file").location.file);
const causedBy = (steps, error) => steps.filter((step) => step.error && messageOf(step.error) === messageOf(error));
const hasFailed = (result) => result.errors.length > 0;

// The suites round a test whose `beforeAll` or `afterAll` failed. Playwright books that on the test.
function* brokenSuites(test) {
  for (const { error, location, category } of test.results.flatMap(stepsOf)) {
    const isThisHook = (hook) => hook.type.endsWith("All") && ["file", "line", "column"].every((key) => hook.location[key] === location?.[key]);
    const suite = error && category === "hook" && suitesOf(test).find(({ _hooks }) => _hooks.some(isThisHook));
    if (suite) yield [suite, error];
  }
}

function statusOf(test, failure, broken) {
  const outcome = test.outcome();
  if (outcome === "unexpected") {
    const hooks = failure?.steps.filter(({ category }) => category === "hook").flatMap((hook) => [hook, ...stepsOf(hook)]);
    return failure?.errors.every((error) => causedBy(hooks, error).length) ? "error" : "fail";
  }
  if (test.expectedStatus === "skipped") return "skipped";
  if (broken) return "error";
  // Playwright also calls a test skipped that it never came to.
  if (outcome === "skipped") return "not-run";
  const steps = stepsOf(test.results.at(-1)).filter(({ category }) => category === "test.step");
  const isSkipped = (step) => step.annotations.some(({ type }) => type === "skip");
  return outcome === "expected" && steps.length && steps.every(isSkipped) ? "skipped" : "pass";
}

function caseOf(test, brokenBy) {
  const failure = test.results.find(hasFailed);
  const broken = suitesOf(test).map((suite) => brokenBy.get(suite)).find(Boolean);
  const status = statusOf(test, failure, broken);
  const steps = failure ? stepsOf(failure) : [];
  const errors = failure?.errors ?? (broken ? [broken] : []);
  const inStep = (error) => causedBy(steps, error).findLast(({ category }) => category === "test.step");
  const details = errors.map((error) => (inStep(error) ? `In the step \`${inStep(error).title}\`:\n` : "") + describe(error));
  const unexpected = test.outcome() === "unexpected" ? "It is marked as known to fail, and passed." : "";
  const titles = [...suitesOf(test).filter(({ type }) => type === "describe"), test].map(({ title }) => title || "<anonymous>");
  const project = test.parent.project().name;
  const images = failure?.attachments.filter(({ contentType, path }) => contentType === "image/png" && path) ?? [];
  return {
    path: project ? [...titles, project] : titles,
    declared_as: titles,
    status,
    detail: status === "skipped" ? "" : details.join("\n") || unexpected,
    errors: (failure?.errors ?? []).flatMap((error) => {
      const message = messageOf(error);
      const matcherResult = causedBy(steps, error).some(({ category }) => category === "expect");
      return errorsOf({ name: message.match(/^\w*/)[0], message, stack: plain(error.stack ?? ""), matcherResult });
    }),
    flaky: test.outcome() === "flaky",
    expected_failure: test.expectedStatus === "failed",
    screenshot: (images.find(({ name }) => name === "screenshot") ?? images.at(-1))?.path,
    ...(batch.find(test.location.file) === fileOf(test) && { line: test.location.line, column: test.location.column }),
  };
}

// The failures that fall on more than one test: of a worker's fixtures, and of set-up projects.
function* sharedFailures(root) {
  const projects = root.suites.map((suite) => suite.project());
  const relied = new Set(projects.flatMap((project) => [...project.dependencies, project.teardown]));
  for (const test of root.allTests()) {
    const { name } = test.parent.project();
    if (!test.ok() && (relied.has(name) || !fileOf(test))) {
      const errors = test.results.flatMap((result) => result.errors).map(describe);
      yield { spares: fileOf(test), detail: `\`${test.title}\` of the project \`${name}\` failed.\n${errors[0] ?? ""}` };
    }
    for (const { title, error } of test.results.flatMap((result) => result.steps)) {
      if (error && title === "Worker Cleanup") yield { detail: describe(error) };
    }
  }
}

module.exports = class Reporter {
  errors = [];

  version() {
    return "v2";
  }

  printsToStdio() {
    return false;
  }

  // No flag gives these settings.
  onConfigure(config) {
    delete process.env.XTASK_BATCH;
    // Playwright's servers have process groups of their own, which it ends only if it exits.
    process.once("SIGTERM", () => process.exit(143));
    const whole = Object.getOwnPropertySymbols(config).map((symbol) => config[symbol]).find((value) => value?.plugins);
    // A server that is already running may serve other code.
    for (const { factory } of whole.plugins) {
      if (factory._options?.reuseExistingServer) factory._options.reuseExistingServer = false;
    }
    if (config.projects.every(({ use }) => use.screenshot === undefined)) {
      whole.configCLIOverrides.use = { ...whole.configCLIOverrides.use, screenshot: "only-on-failure" };
    }
  }

  onBegin(root) {
    this.root = root;
  }

  onStdErr(text) {
    process.stderr.write(text);
  }

  onError(error) {
    this.errors.push(error);
    const [, url] = messageOf(error).match(PORT_IN_USE) ?? [];
    if (url) this.refused = { refused: "server", detail: url };
  }

  onTestBegin(test) {
    batch.start({ number: test.id });
  }

  onTestEnd(test, result) {
    batch.end({ number: test.id });
    const [, detail] = result.errors.map((error) => messageOf(error).match(NO_BROWSER)).find(Boolean) ?? [];
    if (detail && !this.refused) {
      this.refused = { refused: "browser", detail };
      // Playwright would start a worker for each further test, only to fail it.
      process.kill(process.pid, "SIGINT");
    }
  }

  // A file that Playwright did not take gets no event at all.
  onEnd() {
    const tests = this.root.allTests();
    const brokenBy = new Map(tests.flatMap((test) => [...brokenSuites(test)]));
    const shared = [...sharedFailures(this.root)];
    const events = new Map(batch.files.map((file) => [file, []]));
    for (const test of tests) {
      const own = events.get(fileOf(test));
      const event = caseOf(test, brokenBy);
      own?.push(event);
      // One that did not get to its end might have gone on to a browser.
      const isWhole = event.status === "pass" || event.status === "skipped";
      if (!isWhole || test.results.flatMap(stepsOf).some(({ category }) => category === "pw:api")) own?.push({ out_of_sight: true });
    }
    for (const [file, own] of events) {
      const failure = own.length && shared.find(({ spares }) => spares !== file);
      for (const event of failure ? own : []) {
        if (event.status === "not-run") Object.assign(event, { status: "error", detail: failure.detail });
      }
      if (failure) own.push({ file_failed: failure.detail });
      for (const error of this.errors) {
        const isFocused = FOCUSED.test(messageOf(error));
        if (isFocused && batch.find(error.location.file) === file) own.push({ focused: true });
        else own.push({ [tests.length || isFocused ? "file_failed" : "unbuilt"]: describe(error), out_of_sight: true });
      }
      batch.write(file, this.refused ? [this.refused] : own.length ? [...own, { finished: true }] : []);
    }
  }
};
