// Writes vitest's results as the events that `runners/events.py` reads. It serves vitest 2 to 4.
import { fileURLToPath } from "node:url";
import batch from "./batch.cjs";
import errorsOf from "./errors.cjs";

const SETUP = fileURLToPath(new URL("vitest-setup.mjs", import.meta.url));
const describe = (errors) => (errors ?? []).map((e) => e.stack ?? e.message ?? String(e)).join("\n");

function status({ type, mode, result }) {
  if (result?.state === "fail") {
    const hooks = Object.values(result.hooks ?? {});
    const broken = type === "suite" ? result.errors?.length : hooks.some((state) => state !== "pass");
    return broken ? "error" : "fail";
  }
  if (mode === "skip" || mode === "todo" || result?.state === "skip") return "skipped";
  return result?.state === "pass" ? "pass" : "not-run";
}

function* cases(suite, outer, hookFailed) {
  for (const task of suite.tasks ?? []) {
    const path = [...outer, task.name];
    const state = status(task);
    const detail = describe(task.result?.errors);
    if (detail.includes("Unexpected .only modifier")) yield { focused: true };
    yield {
      path,
      // vitest calls a test skipped when the hook before it failed.
      status: hookFailed && state === "skipped" ? "error" : state,
      suite: task.type === "suite",
      detail,
      errors: (task.result?.errors ?? []).flatMap((error) => errorsOf(error)),
      flaky: task.result?.retryCount > 0,
      expected_failure: Boolean(task.fails),
      ...task.location,
    };
    yield* cases(task, path, hookFailed);
  }
}

// A file that vitest did not take gets no event at all.
function write(results, unhandled) {
  const events = new Map(batch.files.map((file) => [file, []]));
  for (const result of results) {
    const own = events.get(batch.find(result.filepath));
    const fault = describe(result.result?.errors);
    if (fault && !/^(Error: )?No test suite found/.test(fault)) {
      own?.push({ [result.tasks.length ? "file_failed" : "unbuilt"]: fault });
    }
    for (const event of cases(result, [], Boolean(fault))) own?.push(event);
    own?.push({ finished: true });
  }
  for (const error of unhandled ?? []) {
    const culprit = batch.find(error.VITEST_TEST_PATH ?? "");
    for (const file of culprit ? [culprit] : batch.files) events.get(file).push({ file_failed: describe([error]) });
  }
  for (const [file, own] of events) batch.write(file, own);
}

function whyShared({ globalSetup, browser }) {
  if ([globalSetup ?? []].flat().length) return "vitest has a `globalSetup`";
  return browser?.enabled && "vitest runs in a browser";
}

export default class Reporter {
  onInit(vitest) {
    this.vitest = vitest;
    for (const { config } of [vitest, ...vitest.projects]) {
      // Outside CI, vitest would write a snapshot that is missing, and let a stray `.only` pass.
      config.snapshotOptions.updateSnapshot = "none";
      Object.assign(config, { allowOnly: false, bail: 0, includeTaskLocation: true });
      const why = batch.isShared && whyShared(config);
      if (why) {
        batch.refuse(why);
        process.exit(1);
      }
    }
    for (const project of vitest.projects) {
      // To vitest an argument is part of a name, so `a.test.ts` would run `a.test.tsx` too.
      project.filterFiles = (paths) => paths.filter(batch.find);
      if (batch.isShared) {
        project.config.setupFiles = [SETUP, ...project.config.setupFiles];
        // vite loads only the files that it is allowed to.
        (project.vite ?? project.server).config.server.fs.allow.push(SETUP);
      }
    }
  }

  onTaskUpdate(updates) {
    for (const [id, result] of batch.isShared ? updates : []) {
      const file = batch.find(this.vitest.state.idMap.get(id)?.filepath ?? "");
      if (file && result?.state !== "run" && result?.state !== "queued") batch.end(file);
    }
  }

  // vitest 3 and newer.
  onTestRunStart() {
    this.written = false;
  }

  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }

  // vitest 3 and older.
  onFinished(files, errors) {
    if (!this.written) write(files ?? [], errors);
    this.written = true;
  }
}
