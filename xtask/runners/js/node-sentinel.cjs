// Notes that the test file's process ran out of work. After `process.exit(0)` it has not, yet Node
// reports success for the cases that came before and says nothing of the rest.
const { realpathSync, writeFileSync } = require("node:fs");
const { isMainThread } = require("node:worker_threads");
const { XTASK_FILE: file, XTASK_SENTINEL: sentinel } = process.env;

function runsTheFile() {
  try {
    return isMainThread && realpathSync(process.argv[1]) === realpathSync(file);
  } catch {
    return false;
  }
}

const isolated = !process.execArgv.some((flag) => /isolation=none/.test(flag));
if (sentinel && (process.env.NODE_TEST_CONTEXT || !isolated) && runsTheFile()) {
  delete process.env.XTASK_SENTINEL;
  process.once("beforeExit", () => writeFileSync(sentinel, ""));
}
