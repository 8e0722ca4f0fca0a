"""`validate`: evidence that one commit of the whole repository passes its checks."""

from taskfence.core import layout
from taskfence.core.text import step
from taskfence.errors import Refused
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.transactions import Draft, latest, transact
from taskfence.tasks.context import Context
from taskfence.tasks.validation import FAILED, gather_evidence, keep_evidence, require_passed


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
