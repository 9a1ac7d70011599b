base: 58cb4af7524c57743f3fd9a582355d482cc91a41
mutate:
  files: [xtask/inputs/ssh.py, xtask/inputs/statements.py, xtask/inputs/signers.py]
  limit: 20

questions:
  - question_id: q-001
    question: Does the verifier agree with ssh-keygen, for every kind of key?
    tests: tests/inputs/test_ssh.py::test_the_verifier_*

  - question_id: q-002
    question: Is a corrupt signature or statement never accepted?
    tests:
      - tests/inputs/test_ssh.py::test_no_corrupt_signature_*
      - tests/inputs/test_ssh.py::test_a_corrupt_statement_*

  - question_id: q-003
    question: Is a signers line that cannot be enforced refused?
    tests:
      - tests/inputs/test_ssh.py::test_a_signers_line_*
      - tests/inputs/test_ssh.py::test_a_key_for_another_namespace_*
