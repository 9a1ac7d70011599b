tests: [tests/limiter.rs, "web/test/*.test.js"]
setup: cargo build -q
questions:
  - question_id: q-001
    question: Is a burst over the limit refused?
    tests: ["refuses_*", "src/lib.rs::drains_to_zero"]
    witness:
      - target/debug/limiter --burst 11
      - run: target/debug/limiter --burst -1
        exit: 2

  # Its test claims it, with a marker in src/lib.rs.
  - question_id: q-002
    question: Does a refill stop at the capacity?

  - question_id: q-003
    question: Is the client told how long to wait?
    tests: retry
