- id: playback-check
  name: playbacks are up to date
  description: Reruns every cycle's evidence and compares it with the committed playback.
  entry: xtask method playback --all --check
  language: python
  pass_filenames: false
  always_run: true
- id: playback-check-recorded
  name: playbacks match their receipts
  description: Runs no test. Fails on a stale receipt, or a sign-off that was not rendered.
  entry: xtask method playback --all --check --no-run
  language: python
  pass_filenames: false
  always_run: true
