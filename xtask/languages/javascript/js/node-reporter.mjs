// Writes node:test's results as the events that `runners/events.py` reads.
import batch from "./batch.cjs";
import errors from "./errors.cjs";

const isSet = (flag) => flag !== undefined && flag !== false;

function status(failed, { skip, todo, details }) {
  if (isSet(todo) || (isSet(skip) && !failed)) return "skipped";
  if (!failed) return "pass";
  const kind = details.error?.failureType;
  if (kind === "hookFailed" || kind === "cancelledByParent") return "error";
  return details.type === "suite" && kind !== "subtestsFailed" ? "error" : "fail";
}

export default async function* report(source) {
  const states = batch.files.map((file) => ({ file, events: [], hasCases: false, stderr: "" }));
  const byFirstLine = new Map(states.map((state) => [state.file.report, state]));
  const open = [];
  let current = states[0];

  function record(failed, data) {
    const error = data.details?.error;
    const detail = failed ? String(error?.cause?.stack ?? error?.cause ?? error?.message) : "";
    const atTop = (data.line ?? 1) === 1 && (data.column ?? 1) === 1;
    // Node reports the file itself as a test when it has none, or fails outside them.
    const whole = data.nesting === 0 && (atTop || error?.failureType === "hookFailed") && batch.find(data.name);
    if (whole) {
      const { events, hasCases, stderr } = states[whole.number];
      if (failed) events.push({ [hasCases ? "file_failed" : "unbuilt"]: stderr || detail });
      return;
    }
    current.hasCases = true;
    current.events.push({
      path: [...open.slice(0, data.nesting), data.name],
      status: status(failed, data),
      suite: data.details?.type === "suite",
      detail,
      errors: failed ? errors(error?.cause ?? error) : [],
      flaky: data.details?.attempt > 0,
      expected_failure: isSet(data.expectFailure),
      ...(batch.find(data.file ?? "") === current.file && { line: data.line, column: data.column }),
    });
  }

  for await (const { type, data } of source) {
    if (type === "test:stdout") {
      current = byFirstLine.get(data.message.split("\n")[0]) ?? current;
    } else if (type === "test:start") {
      open.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr") {
      current.stderr = (current.stderr + data.message).slice(-4000);
    } else if (type === "test:diagnostic" && /^(Error|Warning): .*asynchronous activity/s.test(data.message)) {
      current.events.push({ file_failed: data.message });
    } else if (type === "test:pass" || type === "test:fail") {
      record(type === "test:fail", data);
    }
  }
  for (const { file, events } of states) batch.write(file, events);
}
