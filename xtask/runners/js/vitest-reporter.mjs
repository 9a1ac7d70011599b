// Writes vitest's results for one file as the events that `npm.read_events` reads.
import { realpathSync, writeFileSync } from "node:fs";

const target = realpathSync(process.env.XTASK_FILE);
const describe = (errors) => (errors ?? []).map((e) => e.stack ?? e.message ?? String(e)).join("\n");

function status({ type, mode, result }) {
  if (result?.state === "fail") {
    const hooks = Object.values(result.hooks ?? {});
    const broken = type === "suite" ? result.errors?.length : hooks.some((each) => each !== "pass");
    return broken ? "error" : "fail";
  }
  if (mode === "skip" || mode === "todo" || result?.state === "skip") return "skipped";
  return result?.state === "pass" ? "pass" : "not-run";
}

function* cases(suite, outer, hookFailed) {
  for (const task of suite.tasks ?? []) {
    const path = [...outer, task.name];
    const state = status(task);
    yield {
      path,
      // vitest calls a test skipped when the hook before it failed.
      status: hookFailed && state === "skipped" ? "error" : state,
      suite: task.type === "suite",
      detail: describe(task.result?.errors),
      ...task.location,
    };
    yield* cases(task, path, hookFailed);
  }
}

function write(files, errors) {
  // A file argument is only a filter, so other files may have run too.
  const own = files.filter((file) => realpathSync(file.filepath) === target);
  const events = [];
  for (const file of own) {
    const fault = describe(file.result?.errors);
    if (fault && !/^(Error: )?No test suite found/.test(fault)) {
      events.push({ [file.tasks.length ? "file_failed" : "unbuilt"]: fault });
    }
    for (const each of cases(file, [], Boolean(fault))) events.push(each);
  }
  if (!own.length) events.push({ file_failed: "vitest did not run this file. Check its `include`." });
  if (errors?.length) events.push({ file_failed: describe(errors) });
  events.push({ finished: true });
  writeFileSync(process.env.XTASK_REPORT, events.map((each) => JSON.stringify(each)).join("\n"));
}

export default class Reporter {
  // Outside CI, vitest would write a snapshot that is missing and pass the test.
  onInit(vitest) {
    for (const { config } of [vitest, ...vitest.projects]) config.snapshotOptions.updateSnapshot = "none";
  }

  // vitest 3 and newer.
  onTestRunEnd(modules, errors) {
    write(modules.map((each) => each.task), errors);
  }

  // vitest 3 and older.
  onFinished(files, errors) {
    write(files ?? [], errors);
  }
}
