const assert = require("node:assert");
const test = require("node:test");
const { add } = require("./add.js");

for (const n of [2]) test(`adds ${n}`, () => assert.equal(add(n, 3), 5));
