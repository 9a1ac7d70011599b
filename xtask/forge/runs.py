"""Runs of a workflow on GitHub Actions."""

from msgspec import Struct

from xtask.forge.api import Api


class _Run(Struct):
    id: int
    workflow_id: int
    head_sha: str


class _Runs(Struct):
    workflow_runs: list[_Run]


def rerun_failures(api: Api, run_id: int) -> None:
    """Starts again the failed jobs of this workflow's other runs on the same commit.

    A push and a review each have their own run, and a failure in either holds the merge.
    """
    actions = f"{api.repository}/actions"
    ours = api.get(f"{actions}/runs/{run_id}", _Run)
    query = f"head_sha={ours.head_sha}&status=failure"
    for run in api.get(f"{actions}/workflows/{ours.workflow_id}/runs?{query}", _Runs).workflow_runs:
        if run.id != ours.id:
            api.send("POST", f"{actions}/runs/{run.id}/rerun-failed-jobs", {})
