"""Evidence that one commit of the whole repository passes its checks."""

import time

from taskfence.core.records import Evidence
from taskfence.errors import Refused
from taskfence.messages.outcome import Progress
from taskfence.store.state import State
from taskfence.tasks import checks

SCOPE = "repository"
FAILED = "repository_validation_required"


def has_commands(state: State) -> bool:
    return not all(map(checks.is_manual, state.project.validate))


def gather_evidence(state: State, commit: str, progress: Progress) -> Evidence | None:
    """None if the project has no command to run: nothing checked is not the same as passed."""
    if not has_commands(state):
        return None
    results = checks.run_on_commit(state, commit, state.project.validate, progress)
    passed = checks.first_failure(results) is None
    return Evidence(commit=commit, passed=passed, checks=results, at=time.time())


def keep_evidence(state: State, evidence: Evidence, newest: str) -> None:
    """A slow run on an older commit never replaces the evidence for the `newest` one."""
    kept = state.records["evidence"].get(SCOPE)
    if kept is None or kept["commit"] != newest or evidence["commit"] == newest:
        state.records["evidence"][SCOPE] = evidence


def require_passed(evidence: Evidence, consequence: str) -> None:
    if failure := checks.first_failure(evidence["checks"]):
        message = f"validation failed: {checks.describe_failure(failure)}\n{consequence}"
        raise Refused(message, "repository_validation_failed", status=FAILED, evidence=evidence)
