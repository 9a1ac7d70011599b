sponsors: Sample seat
base: "0506aabdafa6520d850fb369b9ab0323978e26f0"
setup: "true"
files: prompt.txt
env: { LANGUAGE: en }
mutants: { file: add.js, find: a + b, replace: a * b, question_id: q1 }
questions:
  - question_id: q1
    question: Does it add?
    note: Whole numbers only.
    tests: add.test.js
    witness: node -p 'require("./add.js").add(1, 1)'
  - question_id: q2
    question: Is every setting of a witness kept?
    files: add.js
    witness:
      - run: seq 170; exit 1
        exit: 1
        expect: "42"
        cwd: docs
        env: { A: b }
        redact: { pattern: "^7$", with: seven }
        sort: true
      - { run: date, record: false }
