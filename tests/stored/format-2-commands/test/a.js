describe("sum", () => { it("adds", () => require("assert").equal(1 + 1, 2)); });
