import assert from "node:assert/strict";
import test from "node:test";

import { retryAfter } from "../retry.js";

test("retry", async (t) => {
  await t.test("rounds the wait up", () => {
    assert.equal(retryAfter(11, 0, 2), 6);
  });

  await t.test("does not wait when there are tokens", () => {
    assert.equal(retryAfter(1, 5, 2), 0);
  });
});
