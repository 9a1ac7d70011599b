name: xtask
description: Lets a change merge if its tests vouch for it, or a sponsor approves exactly that change.
inputs:
  job:
    description: "`check` runs the branch's tests. `gate` reads the reviews, and keeps the comment."
    required: true
  install:
    description: For `check`, the commands that install what the tests need.
    default: ""
  budget:
    description: For `check`, the seconds that it may take.
    default: "900"
  folder:
    description: The project's folder, if it is not the repository's top.
    default: .
runs:
  using: composite
  steps:
    # A review or a new title changes no code, so the last result of this commit stands.
    - id: kept
      if: inputs.job == 'check' && github.run_attempt == 1 && (github.event_name == 'pull_request_review' || github.event.action == 'edited')
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/xtask-result
        key: xtask-${{ github.event.pull_request.head.sha }}-${{ github.event.pull_request.base.ref }}:${{ github.run_id }}
        restore-keys: "xtask-${{ github.event.pull_request.head.sha }}-${{ github.event.pull_request.base.ref }}:"

    - id: python
      if: steps.kept.outputs.cache-matched-key == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # From this action's own commit, and with nothing of the branch on Python's path.
    - name: Install xtask
      if: steps.kept.outputs.cache-matched-key == ''
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv xtask-program
        xtask-program/bin/python -I -m pip install -q "$GITHUB_ACTION_PATH"

    - name: Install what the tests need
      if: inputs.job == 'check' && steps.kept.outputs.cache-matched-key == ''
      shell: bash
      env:
        INSTALL: ${{ inputs.install }}
      run: |
        bash -eo pipefail -c "$INSTALL"
        # What that has left behind is no part of the change.
        mkdir -p .git/info
        left=$(git -c core.quotePath=false ls-files --others --exclude-standard --directory)
        sed '/^$/d; s|^|/|' <<< "$left" >> .git/info/exclude

    - name: Check
      if: inputs.job == 'check' && steps.kept.outputs.cache-matched-key == ''
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        BUDGET: ${{ inputs.budget }}
        TRUSTED: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.event.pull_request.base.ref) }}
      run: |
        xtask=$RUNNER_TEMP/xtask-program/bin/xtask result=$RUNNER_TEMP/xtask-result code=0
        mkdir -p "$result"
        "$xtask" method check --json --trust "$TRUSTED" --budget "$BUDGET" > "$result/result.json" || code=$?
        "$xtask" method report --output "$result/report.html" || echo "No report was written."
        # Findings are for the gate to judge. This step fails only if there is no verdict.
        case $code in 0 | 1 | 3) ;; *) exit "$code" ;; esac

    - if: inputs.job == 'check' && github.event_name != 'merge_group' && steps.kept.outputs.cache-matched-key == ''
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/xtask-result
        key: xtask-${{ github.event.pull_request.head.sha }}-${{ github.event.pull_request.base.ref }}:${{ github.run_id }}-${{ github.run_attempt }}

    - if: always() && inputs.job == 'check'
      uses: actions/upload-artifact@v4
      with:
        name: xtask
        path: ${{ runner.temp }}/xtask-result
        overwrite: true

    # Without a result, the next step says so.
    - if: inputs.job != 'check'
      uses: actions/download-artifact@v5
      continue-on-error: true
      with:
        name: xtask
        path: ${{ runner.temp }}/xtask-result

    - name: Gate
      if: inputs.job != 'check'
      shell: bash
      working-directory: ${{ inputs.folder }}
      env:
        GITHUB_TOKEN: ${{ github.token }}
        NUMBER: ${{ github.event.pull_request.number }}
        QUEUED: ${{ github.event.merge_group.head_ref }}
        TRUSTED: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.event.pull_request.base.ref) }}
      run: |
        # A merge queue names the pull request only in its branch.
        if [[ $QUEUED =~ /pr-([0-9]+)-[0-9a-f]+$ ]]; then NUMBER=${BASH_REMATCH[1]}; fi
        "$RUNNER_TEMP/xtask-program/bin/xtask" method pr "$NUMBER" --trust "$TRUSTED" \
          --result "$RUNNER_TEMP/xtask-result/result.json"
