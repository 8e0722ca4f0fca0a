"""`claim`: taking a task, or making one from flags."""

from taskfence.core.hints import Hint
from taskfence.core.text import listed, paragraphs
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.install.worktree import equip
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.claims import Claim, Flags, naming_undone_on_failure
from taskfence.tasks.context import Context
from taskfence.tasks.task_worktrees import is_bound


def claim(context: Context, task_id: str, flags: Flags) -> Outcome:
    def decide(draft: Draft) -> tuple[Claim, bool]:
        allowed = Claim(context, draft.state, task_id, flags)
        is_new = allowed.write(draft)
        adopted = _adopt_worktree(draft, allowed, context.checkout)
        if adopted and not is_new:
            draft.record("adopt", allowed.owner, allowed.task.id)
        return allowed, adopted

    with naming_undone_on_failure(context):
        made, adopted = transact(context.checkout, decide)
    made.bind_conversation()
    task, terms, here = made.task, made.task.terms, context.checkout
    lines = [f"{made.owner} holds task {task.id}: {listed(terms.exclusive_paths)}"]
    if requested := terms.requested_shared_writes:
        integrator = made.state.project.integrator
        lines.append(f"{listed(requested)}: shared, so requested from {integrator}.")
    if task.committed and flags.set_terms:
        lines.append("Its committed contract decides, so the flags were not used.")
    worktree = here if adopted else made.state.worktree_of(task)
    if worktree is None:
        hints = [Hint("For a worktree of its own", context.own_argv("start", task.id))]
    elif adopted:
        hints = []
        lines.append(f"This worktree, {here.root}, is now the task's.")
    else:
        hints = [Hint("Its worktree is ready. To work there", ("cd", worktree.root))]
    if worktree:
        lines += equip(here, worktree)
    data = {"task": task.id, "owner": made.owner, "worktree": worktree.root if worktree else None}
    return Outcome(made.verdict.status, paragraphs(*lines), made.verdict.as_json() | data, hints)


def _adopt_worktree(draft: Draft, made: Claim, here: Checkout) -> bool:
    """A claim made in a linked worktree that is bound to nothing makes it the task's."""
    state, task = draft.state, made.task
    if not here.name or is_bound(state, here) or state.worktree_of(task):
        return False
    branch = objects.current_branch(here.git)
    others = (other.branch for other in state.tasks.values() if other.holds and other.id != task.id)
    if branch == state.sources.branch or branch in others:
        return False
    base = objects.merge_base(here.git, "HEAD", state.require_trunk())
    record_changes.bind_worktree(draft, task, here, base)
    return True
