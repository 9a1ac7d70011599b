sponsors: [Sponsor 1]
runners:
  gotestsum: { files: "*_test.go", command: "bash report.sh > {junit}" }
mutants:
  - { file: add.go, find: a + b, replace: a - b }
questions:
  - { question_id: q1, question: "Does it add?", tests: add_test.go }
  - { question_id: q2, question: "Is it there?", witness: cat rig_test.go }
