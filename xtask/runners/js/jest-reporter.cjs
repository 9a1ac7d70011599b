// Puts `jest-test-runner.cjs` round each file of a batch. The results come from jest's own report.
const batch = require("./batch.cjs");

module.exports = class Reporter {
  constructor(globalConfig) {
    this.globalConfig = globalConfig;
  }

  onTestFileStart({ context }) {
    const { config } = context;
    if (this.globalConfig.globalSetup || config.globalSetup) batch.refuse("jest has a `globalSetup`");
    if (!config.innerTestRunner) {
      const testRunner = require.resolve("./jest-test-runner.cjs");
      context.config = { ...config, testRunner, innerTestRunner: config.testRunner };
    }
  }
};
