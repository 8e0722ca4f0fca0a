"""`validate`: evidence that one commit of the whole repository passes its checks."""

import time

from taskfence.core.errors import Refused
from taskfence.core.records import Evidence
from taskfence.core.text import step
from taskfence.repo import ledger_ref
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, latest, transact
from taskfence.workflows import checks
from taskfence.workflows.context import Context, Outcome, Progress

SCOPE = "repository"
FAILED = "repository_validation_required"


def gather_evidence(state: State, commit: str, progress: Progress) -> Evidence | None:
    """None if the project has no command to run: nothing checked is not the same as passed."""
    if all(map(checks.is_manual, state.project.validate)):
        return None
    results = checks.run_on_commit(state, commit, state.project.validate, progress)
    return Evidence(
        commit=commit, passed=not checks.first_failure(results), checks=results, at=time.time()
    )


def require_passed(evidence: Evidence, consequence: str) -> None:
    if failure := checks.first_failure(evidence["checks"]):
        message = f"validation failed: {checks.describe_failure(failure)}\n{consequence}"
        raise Refused(message, "repository_validation_failed", status=FAILED, evidence=evidence)


def validate(context: Context) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    state = latest(context.checkout)
    evidence = gather_evidence(state, state.require_trunk(), context.progress)
    if evidence is None:
        add = step(
            'Add them to .taskfence/project.toml, as in validate = ["pytest -q"]; commit; then',
            "taskfence validate",
        )
        raise Refused(
            f"the project has no `validate` commands.\n{add}", "no_validate_commands", status=FAILED
        )

    def decide(draft: Draft) -> None:
        draft.state.records["evidence"][SCOPE] = evidence
        draft.record("validate", context.name, commit=state.trunk, passed=evidence["passed"])

    transact(context.checkout, decide)
    require_passed(evidence, step(f"Mend {state.sources.branch}, then", "taskfence validate"))
    return Outcome(
        "validated", f"{state.sources.branch} passes at {state.trunk[:12]}.", {"evidence": evidence}
    )
