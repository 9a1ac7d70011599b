module.exports = { testDir: "e2e", globalSetup: "./up.js", projects: [{ name: "wide" }] };
