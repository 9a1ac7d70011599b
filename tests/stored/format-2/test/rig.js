exports.same = (a, b) => require("assert").equal(a, b);
