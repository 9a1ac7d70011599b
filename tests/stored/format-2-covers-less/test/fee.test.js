const test = require("node:test");
const assert = require("node:assert");
const sample = require("./data/case.json");
test("a tenth", () => assert.equal(require("../fee.js").fee(sample.amount), sample.fee));
