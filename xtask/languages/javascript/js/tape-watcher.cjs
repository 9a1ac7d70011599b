// Writes tape's results as the events that `runners/events.py` reads.
const { realpathSync, writeFileSync } = require("node:fs");
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const errors = require("./errors.cjs");
const { XTASK_REPORT: report, XTASK_TAPE: tape } = process.env;

// tape also fails a point by itself: for a rejection, a timeout, or a second `end`.
function isAssertion({ operator, name, at, actual, expected }) {
  // That is how `doesNotThrow` fails.
  if (operator === "throws" && actual !== undefined && expected === undefined) return false;
  if (operator !== "fail") return operator !== "error";
  if (name === "plan != count") return true;
  return typeof name === "string" && !name.startsWith(".end() ") && /:\d+:\d+/.test(at) && !/\bnode:/.test(at);
}

// To tape, a teardown fails only its own test, though the subtests share it.
function watchTeardowns(state) {
  const { teardown } = state.test;
  const fail = (error) => {
    state.teardownFailed = true;
    throw error;
  };
  const watched = (end) => () => {
    try {
      const result = end();
      return typeof result?.then === "function" ? result.then(undefined, fail) : result;
    } catch (error) {
      return fail(error);
    }
  };
  state.test.teardown = (end) => teardown.call(state.test, typeof end === "function" ? watched(end) : end);
}

function watch() {
  const target = realpathSync(process.argv[1]);
  const Results = require(join(tape, "lib/results.js"));
  const seen = new Map();
  let running;
  let crash;
  let drained = false;
  let focused = false;

  function position() {
    const frames = new Error().stack.split("\n");
    const frame = frames.find((f) => f.includes(`${target}:`) || f.includes(pathToFileURL(target).href));
    const found = /:(\d+):(\d+)\)?$/.exec(frame ?? "");
    return found && { line: Number(found[1]), column: Number(found[2]) };
  }

  function follow(test, parent) {
    if (seen.has(test)) return;
    const state = { test, parent, path: [...(parent?.path ?? []), test.name], at: position(), said: [], errors: [], assertions: [] };
    seen.set(test, state);
    watchTeardowns(state);
    test.on("prerun", () => (running = state));
    test.on("test", (child) => follow(child, state));
    test.on("end", () => {
      state.ended = true;
      running = parent;
    });
    test.on("result", (result) => {
      if (typeof result === "string" || result.ok || result.todo) return;
      state.said.push([result.name, result.at].filter(Boolean).join(" at "));
      if (isAssertion(result)) state.assertions.push([]);
      else if (result.operator === "error") state.errors.push(...errors(result.error));
      for (let outer = state; outer; outer = outer.parent) outer.failed = true;
    });
  }

  function status({ test, failed, ended, teardownFailed }) {
    if (teardownFailed && [...seen.values()].some(({ parent }) => parent?.test === test)) return "error";
    if (failed) return "fail";
    if (test._skip || test._todo || !test._cb) return "skipped";
    return ended ? "pass" : "not-run";
  }

  const { push, only: markOnly } = Results.prototype;
  Results.prototype.push = function (test) {
    follow(test, undefined);
    return push.call(this, test);
  };
  Results.prototype.only = function (test) {
    focused = true;
    return markOnly.call(this, test);
  };

  process.once("beforeExit", () => (drained = true));
  process.on("uncaughtExceptionMonitor", (error) => {
    crash = String(error?.stack ?? error);
    running?.said.push(crash);
    running?.errors.push(...errors(error));
    for (let outer = running; outer; outer = outer.parent) outer.failed = true;
  });
  process.on("exit", () => {
    const states = [...seen.values()];
    const events = states.map((state) => {
      // A test that never ends, as when its plan is not met, has failed if nothing is left to run.
      if (drained && state === running && !state.ended) {
        state.failed = true;
        if (state.test._plan > state.test.assertCount) state.assertions.push([]);
      }
      const { path, said, errors, assertions, at } = state;
      return { path, status: status(state), detail: said.join("\n"), errors, assertions, ...at };
    });
    const started = states.some((state) => state.ended || state.failed);
    if (crash && !started) events.splice(0, Infinity, { unbuilt: crash });
    else if (crash && !running) events.push({ file_failed: crash });
    if (focused) events.push({ focused });
    if (drained) events.push({ finished: true });
    writeFileSync(report, events.map((event) => JSON.stringify(event)).join("\n"));
  });
}

// A process that a test forks inherits this module, and must not write the report.
delete process.env.XTASK_REPORT;
if (report) watch();
