// Loaded into the process of each node:test file. It gives the file its own variables, and notes
// when the process runs out of work. After `process.exit(0)` it has not, yet Node reports success
// for the cases that came before and says nothing of the rest.
const { isMainThread } = require("node:worker_threads");

const isolated = !process.env.XTASK_DIRECT && !/isolation[= ]none/.test(process.execArgv.join(" "));
// A process that a test starts inherits this module, but not the batch.
if (process.env.XTASK_BATCH && isMainThread && (process.env.NODE_TEST_CONTEXT || !isolated)) {
  const batch = require("./batch.cjs");
  const file = batch.find(process.argv[1] ?? "");
  if (file) {
    delete process.env.XTASK_BATCH;
    delete process.env.XTASK_DIRECT;
    Object.assign(process.env, file.env);
    batch.start(file);
    // Node reports the files in turn, so this line tells the reporter whose events follow.
    if (batch.isShared) process.stdout.write(`${file.report}\n`);
    process.once("beforeExit", () => batch.write(file, [{ finished: true }]));
    process.once("exit", () => batch.end(file));
  }
}
