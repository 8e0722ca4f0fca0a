"""`check`: asking the guards' question by hand."""

import os
from collections.abc import Sequence

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.reasons.writes import CheckRefused
from taskfence.core.text import counted, paragraphs, printable
from taskfence.errors import broken_contracts
from taskfence.git.checkout import Checkout
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.guards.folders import everything_below
from taskfence.guards.git.commit import pending_in_hook
from taskfence.guards.git.ranges import check_range
from taskfence.guards.writes import by_checkout
from taskfence.messages.outcome import Outcome
from taskfence.store.state import needs_init, supplies_a_project
from taskfence.system.paths import resolved
from taskfence.tasks.context import Context


def check_staged(context: Context) -> Outcome:
    _require_contracts_in_force(context)
    guarded = context.guarded
    pending = pending_in_hook(guarded)
    if violations := pending.judge(context.actor):
        raise pending.refusal(context.actor, violations, context.here)
    if guarded.board.problems and not pending.staged:
        raise broken_contracts(guarded.board.problems)
    staged = counted(len(pending.staged), "path")
    action = f"commit what is staged ({staged})"
    return _allowed(context.actor, action, pending.warning(context.actor), guarded.board.has_claims)


def check_paths(context: Context, typed_paths: Sequence[str]) -> Outcome:
    _require_contracts_in_force(context)
    checkouts, paths = GuardedCheckouts(), []
    checkouts.around(context.here)
    for typed in typed_paths:
        path = resolved(os.path.join(context.here, typed))
        below = everything_below(checkouts, path) if os.path.isdir(path) else []
        paths += below or [path]
    for guarded, names in by_checkout(checkouts, paths).items():
        if violations := guarded.fence(context.actor).verdict_on(acts.EDIT, names):
            denial = guarded.denial(context.actor, violations, context.here)
            raise denial.refusal(CheckRefused(denial.verdict))
    subject = typed_paths[0] if len(typed_paths) == 1 else "these paths"
    return _allowed(context.actor, f"write {subject}", by_name=context.guarded.board.has_claims)


def check_span(
    checkout: Checkout, caller: Actor | None, span: str, task_id: str, as_name: str
) -> Outcome:
    judgement = check_range(checkout, span, caller, task_id, as_name)
    return _allowed(judgement.actor, f"make the changes in {span}")


def _require_contracts_in_force(context: Context) -> None:
    """A script that gates on this command must not take the defaults' yes for the contracts'."""
    if context.guarded.board.runs_on_defaults and supplies_a_project(context.checkout):
        raise needs_init(context.checkout, "`check`")


def _allowed(actor: Actor, action: str, warning: str = "", by_name: bool = True) -> Outcome:
    """Where nobody plans, a name would mean nothing to the reader."""
    who = (actor.name or "anyone") if by_name else "you"
    text = f"allowed: {who} may {printable(action)}."
    return Outcome(
        "allowed", paragraphs(text, warning), {"actor": actor.name or None, "violations": []}
    )
