base: "858c9b9dff7b953bb5bdcb17b14086aed302b1d8"
mutate: true
questions:
  - question_id: q-001
    question: Is the fee a tenth?
    tests: test/fee.test.js
    witness: sh test/check.sh
