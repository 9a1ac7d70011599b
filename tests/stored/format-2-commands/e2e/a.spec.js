const { test, expect } = require("@playwright/test");
// @playback c1/q2
test("adds", () => expect(1 + 1).toBe(2));
test.fixme("is unmended", () => {});
test.describe.parallel("apart", () => {
  test("subtracts", () => expect(1 - 1).toBe(0));
});
