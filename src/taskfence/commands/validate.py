"""`validate`: evidence that one commit of the whole repository passes its checks."""

from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.errors import refused
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.transactions import Draft, latest, transact
from taskfence.tasks import checks
from taskfence.tasks.context import Context


def validate(context: Context) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    state = latest(context.checkout)
    branch, commit = state.sources.branch, state.require_trunk()
    evidence = checks.validate(state, commit, context.progress)
    if evidence is None:
        text = (
            "the project has no `validate` commands.\n"
            f'They go in {layout.PROJECT_FILE}, as in validate = ["pytest -q"].'
        )
        raise refused(
            Reason("no_validate_commands", text, "repository_validation_required"),
            Hint("Add them and commit, then", taskfence("validate")),
        )

    def decide(draft: Draft) -> None:
        checks.keep_evidence(draft.state, evidence, newest=draft.state.trunk)
        draft.record("validate", context.name, commit=commit, passed=evidence["passed"])

    transact(context.checkout, decide)
    if failure := checks.first_failure(evidence["checks"]):
        mend = Hint(f"Mend {branch}, then", taskfence("validate"))
        raise refused(checks.ValidationFailed(evidence, failure, []), mend)
    return Outcome("validated", f"{branch} passes at {commit[:12]}.", {"evidence": evidence})
