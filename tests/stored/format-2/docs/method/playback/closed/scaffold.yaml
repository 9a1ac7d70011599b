# The questions of this cycle, and the evidence that answers each. When it is
# filled in, run: xtask method playback closed
#
# Never change a question_id: sign-offs are keyed by it. Give each question
#   tests: [path/to/file.rs::test_name, "prefix_*"]
#   witness: a command whose output answers it
#   manual: true, if only a person can judge
# If you reword a question, keep the design's wording under `covers`.

# sponsors: [Human, Agent]

questions:
  - question_id: q-001
    question: "Does it add?"
    tests:
      - "test/add.test.js::does it add"
    witness:
      - 'node -p "require(\"./add\").add(1, 1)"'
    # witness:

base: "41f2baa09f4c151f994b6760270604b357219fc0"
mutate: true
