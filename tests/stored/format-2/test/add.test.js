const { test } = require("node:test");
const { same } = require("./rig");

test("does it add", () => same(require("../add").add(2, 3), 5));
