// The runner's side of `runners/batch.py`, which describes the files and the log.
const { appendFileSync, readFileSync, realpathSync } = require("node:fs");
const { fileURLToPath } = require("node:url");

const { log, files } = JSON.parse(readFileSync(process.env.XTASK_BATCH, "utf8"));
const isShared = files.length > 1;
const byPath = new Map(files.map((file) => [file.path, file]));
let byRealPath;

// The batch's file at this path or URL, if it has one.
function find(path) {
  if (byPath.has(path)) return byPath.get(path);
  try {
    byRealPath ??= new Map(files.map((file) => [realpathSync(file.path), file]));
    return byRealPath.get(realpathSync(path.startsWith("file:") ? fileURLToPath(path) : path));
  } catch {
    return undefined;
  }
}

function note(word, about) {
  if (isShared) appendFileSync(log, `${word} ${about}\n`);
}

module.exports = {
  files,
  isShared,
  find,
  start: (file) => note("start", file.number),
  end: (file) => note("end", file.number),
  refuse: (why) => note("refuse", why),
  write: (file, events) => appendFileSync(file.report, events.map((event) => `${JSON.stringify(event)}\n`).join("")),
};
