// Puts `jest-test-runner.cjs` round each file of a batch. The results come from jest's own report.
const { readFileSync } = require("node:fs");
const batch = require("./batch.cjs");

module.exports = class Reporter {
  constructor(globalConfig) {
    this.globalConfig = globalConfig;
  }

  onTestFileStart({ context }) {
    const { config } = context;
    if (this.globalConfig.globalSetup || config.globalSetup) batch.refuse("jest has a `globalSetup`");
    if (!config.innerTestRunner) {
      // These are loaded before the file is given its own variables.
      const own = config.setupFiles.filter((path) => !path.includes("/node_modules/"));
      if (own.some((path) => /XTASK_FILE|tmpdir/i.test(readFileSync(path, "utf8")))) {
        batch.refuse("one of jest's `setupFiles` reads `TMPDIR` or `XTASK_FILE`");
      }
      const testRunner = require.resolve("./jest-test-runner.cjs");
      context.config = { ...config, testRunner, innerTestRunner: config.testRunner };
    }
  }
};
