// Writes node:test's results as the events that `npm.read_events` reads.
import { realpathSync } from "node:fs";
import { fileURLToPath } from "node:url";

const target = realpathSync(process.env.XTASK_FILE);
const line = (event) => `${JSON.stringify(event)}\n`;

function isTarget(path) {
  try {
    return realpathSync(path.startsWith("file:") ? fileURLToPath(path) : path) === target;
  } catch {
    return false;
  }
}

function status(failed, { skip, todo, details }) {
  const set = (flag) => flag !== undefined && flag !== false;
  if (set(todo) || (set(skip) && !failed)) return "skipped";
  if (!failed) return "pass";
  const kind = details.error?.failureType;
  if (kind === "hookFailed" || kind === "cancelledByParent") return "error";
  return details.type === "suite" && kind !== "subtestsFailed" ? "error" : "fail";
}

export default async function* report(events) {
  const open = [];
  let seen = false;
  let stderr = "";
  for await (const { type, data } of events) {
    if (type === "test:start") {
      open.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:stderr") {
      stderr = (stderr + data.message).slice(-4000);
    } else if (type === "test:diagnostic") {
      if (/^(Error|Warning): .*asynchronous activity/s.test(data.message)) {
        yield line({ file_failed: data.message });
      }
    } else if (type === "test:pass" || type === "test:fail") {
      const failed = type === "test:fail";
      const error = data.details?.error;
      const detail = failed ? String(error?.cause?.stack ?? error?.cause ?? error?.message) : "";
      const atTop = (data.line ?? 1) === 1 && (data.column ?? 1) === 1;
      // Node reports the file itself as a test when it has none, or fails outside them.
      if (data.nesting === 0 && (atTop || error?.failureType === "hookFailed") && isTarget(data.name)) {
        if (failed) yield line({ [seen ? "file_failed" : "unbuilt"]: stderr || detail });
        continue;
      }
      seen = true;
      yield line({
        path: [...open.slice(0, data.nesting), data.name],
        status: status(failed, data),
        suite: data.details?.type === "suite",
        detail,
        ...(isTarget(data.file ?? "") && { line: data.line, column: data.column }),
      });
    }
  }
}
