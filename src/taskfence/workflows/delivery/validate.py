"""`validate`: evidence that one commit of the whole repository passes its checks."""

import time

from taskfence.core import layout
from taskfence.core.errors import Refused
from taskfence.core.records import Evidence
from taskfence.core.text import step
from taskfence.repo.ledger import ledger_ref
from taskfence.repo.ledger.transactions import Draft, latest, transact
from taskfence.repo.state import State
from taskfence.workflows import checks
from taskfence.workflows.context import Context, Outcome, Progress

SCOPE = "repository"
FAILED = "repository_validation_required"


def validate(context: Context) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    state = latest(context.checkout)
    branch, commit = state.sources.branch, state.require_trunk()
    evidence = gather_evidence(state, commit, context.progress)
    if evidence is None:
        how = f'Add them to {layout.PROJECT_FILE}, as in validate = ["pytest -q"]; commit; then'
        message = f"the project has no `validate` commands.\n{step(how, 'taskfence validate')}"
        raise Refused(message, "no_validate_commands", status=FAILED)

    def decide(draft: Draft) -> None:
        keep_evidence(draft.state, evidence, newest=draft.state.trunk)
        draft.record("validate", context.name, commit=commit, passed=evidence["passed"])

    transact(context.checkout, decide)
    require_passed(evidence, step(f"Mend {branch}, then", "taskfence validate"))
    return Outcome("validated", f"{branch} passes at {commit[:12]}.", {"evidence": evidence})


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
