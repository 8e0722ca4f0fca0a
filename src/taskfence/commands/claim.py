"""`claim`: taking a task, or making one from flags."""

import time

from taskfence.core.authorship import is_stranger
from taskfence.core.gates.isolation import Candidate
from taskfence.core.hints import Hint
from taskfence.core.layout import PROJECT_FILE
from taskfence.core.reasons.tasks import why_not_claimable
from taskfence.core.records import Request
from taskfence.core.text import listed, paragraphs
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.messages.outcome import Outcome
from taskfence.store.transactions import Draft, transact
from taskfence.tasks import record_changes
from taskfence.tasks.claims import (
    Claim,
    Flags,
    naming_undone_on_failure,
    past_landed_tasks,
    patterns_from,
)
from taskfence.tasks.context import Context
from taskfence.tasks.requests import not_covered, request_key
from taskfence.tasks.roster import roster


def claim(context: Context, task_id: str, flags: Flags) -> Outcome:
    def decide(draft: Draft) -> tuple[Claim, bool, list[str]]:
        allowed = Claim(context, draft.state, task_id, flags)
        is_new = allowed.write(draft)
        adopted = _adopt_worktree(draft, allowed, context.checkout)
        if adopted and not is_new:
            draft.record("adopt", allowed.owner, allowed.task.id)
        return allowed, adopted, _ask_to_widen(context, draft, allowed, flags)

    with naming_undone_on_failure(context):
        made, adopted, asked = past_landed_tasks(
            context, lambda: transact(context.checkout, decide)
        )
    made.take_effect_here()
    task, terms, here = made.task, made.task.terms, context.checkout
    lines = [f"{made.owner} holds task {task.id}: {listed(terms.exclusive_paths)}"]
    if made.owner == made.state.project.integrator == context.name and _is_the_first(made):
        lines.append(f"You are {made.owner}, the integrator that {PROJECT_FILE} names.")
    if requested := terms.requested_shared_writes:
        integrator = made.state.project.integrator
        lines.append(f"{listed(requested)}: shared, so requested from {integrator}.")
    lines += _others_work(context, made)
    if asked:
        lines += _describe_widening(made, asked)
    if task.committed and flags.replace(paths=()).set_terms:
        unused = "the other flags" if asked else "the flags"
        lines.append(f"Its committed contract decides, so {unused} were not used.")
    worktree = here if adopted else made.state.worktree_of(task)
    if worktree is None:
        hints = [Hint("For a worktree of its own", context.own_argv("start", task.id))]
    elif adopted:
        hints = []
        lines.append(f"This worktree, {here.root}, is now the task's.")
    else:
        from taskfence.tasks.task_worktrees import catch_up

        news, hints = catch_up(made.state, task, worktree, context.here)
        lines += news
        purpose = "Then, to work there" if hints else "Its worktree is ready. To work there"
        hints.append(Hint(purpose, ("cd", worktree.root)))
    if worktree:
        from taskfence.install.worktree import equip  # Most claims have no worktree yet.

        lines += equip(here, worktree)
    data: dict[str, object] = {
        "task": task.id,
        "owner": made.owner,
        "worktree": worktree.root if worktree else None,
    }
    if asked:
        data["requested_paths"] = asked
    return Outcome(made.verdict.status, paragraphs(*lines), made.verdict.as_json() | data, hints)


def _is_the_first(made: Claim) -> bool:
    """Until there is a task, nothing mentions that name."""
    return all(each == made.task.id for each in made.state.tasks)


def _others_work(context: Context, made: Claim) -> list[str]:
    covered, lines = set(made.covered(context.guarded.files.stamps_of_work())), []
    for entry in roster(context.guarded, covered.__contains__):
        if entry.files and is_stranger(context.actor.replace(name=made.owner), entry.author):
            lines.append(
                f"{listed(entry.paths)}: uncommitted work of {entry.author.label}, which may still "
                "finish and commit it. Do not discard it."
            )
    return lines


def _ask_to_widen(context: Context, draft: Draft, made: Claim, flags: Flags) -> list[str]:
    """Only the integrator changes a contract. Returns the paths that it is asked to add."""
    state, task = draft.state, made.task
    typed = patterns_from(context, flags.paths) if task.committed else []
    if not (wanted := not_covered(state, task, typed)):
        return []
    contract, requests = state.contracts.paths[task.id], state.records["requests"]
    request = Request(path=contract, by=made.owner, task=task.id, why="", at=time.time())
    key = f"{request_key(request)}:widen"
    earlier = requests[key].get("widen", []) if key in requests else []
    paths = not_covered(state, task, dict.fromkeys([*earlier, *wanted]))
    if paths != earlier:
        why = f"add {', '.join(paths)} to its exclusive_paths"
        requests[key] = request | {"why": why, "widen": paths}
        to = state.project.integrator
        draft.record("request", made.owner, task.id, path=contract, to=to, why=why)
    return wanted


def _describe_widening(made: Claim, asked: list[str]) -> list[str]:
    state, task = made.state, made.task
    wider = Candidate.of(task.id, made.owner, task.terms.replace(exclusive_paths=tuple(asked)))
    verdict = state.isolation_gate(only_for=wider).assess_claim(wider)
    return [
        f"Its committed contract decides, so {state.project.integrator} is asked to widen it to "
        f"{listed(asked)}. That counts once {state.sources.branch} has it in "
        f"{state.contracts.paths[task.id]}.",
        "" if verdict.claimable else f"That may be declined. {why_not_claimable(verdict)}",
    ]


def _adopt_worktree(draft: Draft, made: Claim, here: Checkout) -> bool:
    """A claim made in a linked worktree that is bound to nothing makes it the task's."""
    state, task = draft.state, made.task
    if not here.name or state.board.task_bound_to(here.name) or state.worktree_of(task):
        return False
    branch = objects.current_branch(here.git)
    others = (other.branch for other in state.tasks.values() if other.holds and other.id != task.id)
    if branch == state.sources.branch or branch in others:
        return False
    base = objects.merge_base(here.git, "HEAD", state.require_trunk())
    record_changes.bind_worktree(draft, task, here, base)
    return True
