// What a test threw, as the `errors` of an event that `runners/events.py` reads.
const text = (value) => (typeof value === "string" ? value : "");

// How much of a message it takes to recognise it.
const OPENING = 2000;
// The top frame of an error of a matcher that was added to vitest's `expect`.
const ADDED_MATCHER = /^ {4}at \S*(__VITEST_EXTEND_ASSERTION__|expectWrapper) /;

module.exports = function errors(thrown, depth = 0) {
  if (typeof thrown !== "object" || thrown === null) return [{ name: "", message: text(thrown).slice(0, OPENING), stack: "" }];
  const [name, message, stack] = [thrown.name, thrown.message, thrown.stack].map(text);
  const frames = stack.split("\n").filter((line) => line.startsWith("    at "));
  const isOfAMatcher = Boolean(thrown.matcherResult) || ADDED_MATCHER.test(frames[0] ?? "");
  const members = name === "AggregateError" && Array.isArray(thrown.errors) ? thrown.errors : [];
  // vitest 2's `expect.poll` gives the assertion as the cause.
  const inner = message.startsWith("Matcher did not succeed") ? [thrown.cause] : members;
  return [
    { name, message: message.slice(0, OPENING), stack: frames.join("\n"), of_a_matcher: isOfAMatcher },
    ...(depth < 5 ? inner.flatMap((error) => errors(error, depth + 1)) : []),
  ];
};
