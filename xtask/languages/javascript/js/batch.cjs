// The runner's side of `runners/batch.py`, which describes the files and the log.
const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { fileURLToPath } = require("node:url");

let log, isShared, byPath, byRealPath;

function load(manifest) {
  const batch = JSON.parse(readFileSync(manifest, "utf8"));
  [log, isShared, byRealPath] = [batch.log, batch.files.length > 1, undefined];
  byPath = new Map(batch.files.map((file) => [file.path, file]));
  Object.assign(module.exports, { files: batch.files, isShared });
}

// The batch's file at this path or URL, if it has one.
function find(path) {
  if (byPath.has(path)) return byPath.get(path);
  try {
    byRealPath ??= new Map(module.exports.files.map((file) => [realpathSync(file.path), file]));
    return byRealPath.get(realpathSync(path.startsWith("file:") ? fileURLToPath(path) : path));
  } catch {
    return undefined;
  }
}

function note(word, about) {
  if (isShared) appendFileSync(log, `${word} ${about}\n`);
}

module.exports = {
  load,
  find,
  start: (file) => note("start", file.number),
  end: (file) => note("end", file.number),
  refuse: (why) => note("refuse", why),
  write: (file, events) => appendFileSync(file.report, events.map((event) => `${JSON.stringify(event)}\n`).join("")),
};
load(process.env.XTASK_BATCH);
