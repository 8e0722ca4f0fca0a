"""`lend`: for a while, one task is a shared artifact's only writer."""

import os

from taskfence.core.hints import Hint, taskfence
from taskfence.core.patterns.overlap import witness
from taskfence.core.patterns.syntax import has_syntax
from taskfence.core.reasons import Reason
from taskfence.core.records import Loan
from taskfence.errors import refused
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, transact
from taskfence.tasks.context import Context
from taskfence.tasks.requests import requests_for


def lend(context: Context, typed_path: str, task_id: str) -> Outcome:
    """With no task, ends the loan."""
    context.require_integrator("lend")
    path = context.path_from_root(typed_path)
    if task_id:
        return transact(context.checkout, lambda draft: _start_loan(context, draft, path, task_id))
    return transact(context.checkout, lambda draft: _end_loan(context, draft, path))


def _start_loan(context: Context, draft: Draft, path: str, task_id: str) -> Outcome:
    state, task = draft.state, draft.state.task(task_id)
    context.require(state, task, "lend")
    is_shared = state.isolation_gate().is_shared(state.tree.literal(path))
    if not is_shared and not state.board.shared_pattern(path):
        look = Hint("To see whose it is", taskfence("who", context.as_typed(path)))
        reason = Reason("shared_artifact_not_declared", f"{path} is not a shared artifact.")
        raise refused(reason, look)
    _require_not_lent(context, state, path, but_to=task.id)
    loan = Loan(task=task.id, literal=True) if has_syntax(path) else Loan(task=task.id)
    state.records["loans"][path] = loan
    for key, answered in requests_for(state, path, task.id).items():
        if "patch" not in answered:
            del state.records["requests"][key]
    draft.record("lend", context.name, task.id, path=path)
    text = f"Until it ends, task {task.id} (owner {task.owner}) alone may write {path}."
    if has_syntax(path) and not os.path.lexists(f"{context.checkout.root}/{path}"):
        text += "\nNo file has that name yet. A loan is of one file or folder, not of a pattern."
    return Outcome("lent", text, {"path": path, "task": task.id})


def _end_loan(context: Context, draft: Draft, path: str) -> Outcome:
    if loan := draft.state.records["loans"].pop(path, None):
        draft.record("end_loan", context.name, loan["task"], path=path)
    else:
        _require_not_lent(context, draft.state, path)
    return Outcome("ended", f"{path} is not lent to anyone.", {"path": path})


def _require_not_lent(context: Context, state: State, path: str, but_to: str = "") -> None:
    tree = state.tree
    for lent, loan in state.records["loans"].items():
        borrower = state.tasks.get(loan["task"])
        if borrower is None or not borrower.holds or borrower.id == but_to:
            continue
        covered = tree.literal(lent) if loan.get("literal") else tree.compile(lent)
        if lent == path or witness(covered, tree.literal(path)):
            end = context.own_argv("lend", context.as_typed(lent), "--end")
            reason = Reason("already_lent", f"{lent} is lent to task {borrower.id}.")
            raise refused(reason, Hint("To end that loan", end))
