# The questions of this cycle, and the evidence that answers each. When it is
# filled in, run: xtask method playback change
#
# Never change a question_id: sign-offs are keyed by it. Give each question
#   tests: [path/to/file.rs::test_name, "prefix_*"]
#   witness: a command whose output answers it
#   manual: true, if only a person can judge
# If you reword a question, keep the design's wording under `covers`.

questions:
  - question_id: q-001
    question: "Impago"
    witness:
      - "echo sample"
    # tests:
    # witness:
