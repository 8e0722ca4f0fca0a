"""`release`: giving up a task, or some of its paths."""

from collections.abc import Sequence

from taskfence.core.hints import Hint
from taskfence.core.lifecycle import Action
from taskfence.core.patterns.overlap import lies_within, witness
from taskfence.core.reasons import Reason
from taskfence.core.tasks import Task, as_flags
from taskfence.core.text import BLANK, listed, paragraphs
from taskfence.errors import refused
from taskfence.git import objects
from taskfence.guards.git.task_commits import claimed_by
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, transact
from taskfence.tasks import branches, record_changes
from taskfence.tasks.claims import patterns_from
from taskfence.tasks.context import Context, required_text


def release(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        action: Action = "reopen" if _may_open_again(state, task) else "release"
        context.require(state, task, action)
        if task.state == "open":
            return Outcome("released", f"Task {task.id} is open already.", {"task": task.id})
        record_changes.apply(draft, task, action)
        draft.record("release", context.name, task.id, **{"from": task.owner})
        worktree = state.worktree_of(task)
        text = paragraphs(
            f"Task {task.id} is open for anyone to claim.",
            f"Its worktree stays as it is: {worktree.root}" if worktree else "",
        )
        return Outcome("released", text, {"task": task.id})

    return transact(context.checkout, decide)


def narrow(context: Context, task_id: str, typed: Sequence[str]) -> Outcome:
    patterns = patterns_from(context, [required_text(text, "--path") for text in typed])

    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        context.require(state, task, "narrow")
        if task.committed:
            contract = state.contracts.paths[task.id]
            ask = context.own_argv("request", context.as_typed(contract), "--why", BLANK)
            hint = Hint(f"To ask {state.project.integrator} to change it", ask)
            reason = Reason("policy_file", f"the paths of task {task.id} are those in {contract}.")
            raise refused(reason, hint)
        named = {each for text in patterns for each in _held_within(context, state, task, text)}
        given_up = [text for text in task.terms.exclusive_paths if text in named]
        kept = [text for text in task.terms.exclusive_paths if text not in named]
        if not kept:
            whole = Hint("To give up the whole task", context.own_argv("release", task.id))
            reason = Reason("exclusive_paths_missing", f"that would leave task {task.id} no path.")
            raise refused(reason, whole)
        narrower = _with_paths(task, kept)
        record_changes.record_of(draft, task)["terms"] = as_flags(narrower.terms)
        draft.record("narrow", context.name, task.id, paths=given_up)
        left = sorted(_work_in_progress(state, task) - _work_in_progress(state, narrower))
        text = paragraphs(
            f"Task {task.id} gave up {listed(given_up)}, and holds {listed(kept)}.",
            f"It has changed {listed(left)}, which anyone may now claim." if left else "",
        )
        return Outcome("narrowed", text, {"task": task.id, "paths": kept, "released": given_up})

    return transact(context.checkout, decide)


def _held_within(context: Context, state: State, task: Task, text: str) -> list[str]:
    """The task's patterns that `text` names: itself, or else all that it covers."""
    held = [state.tree.compile(each) for each in task.terms.exclusive_paths]
    if same := [each.text for each in held if each.text.rstrip("/") == text.rstrip("/")]:
        return same
    pattern = state.tree.compile(text)
    overlapping = [each for each in held if witness(each, pattern)]
    wider = [each.text for each in overlapping if not lies_within(each, [pattern])]
    if overlapping and not wider:
        return [each.text for each in overlapping]
    reason = Reason(
        "path_not_claimed",
        f"{listed([text])} is none of task {task.id}'s paths, "
        f"which are {listed(task.terms.exclusive_paths)}.",
    )
    if not wider:
        raise refused(reason, Hint("To see who holds what", context.own_argv("status")))
    raise refused(
        reason,
        Hint(
            f"To keep a part of {wider[0]}, claim that part, then give up the whole",
            context.own_argv("claim", task.id, "--path", BLANK),
            context.own_argv("release", task.id, "--path", context.as_typed(wider[0])),
        ),
    )


def _with_paths(task: Task, paths: list[str]) -> Task:
    return task.replace(terms=task.terms.replace(exclusive_paths=tuple(paths)))


def _work_in_progress(state: State, task: Task) -> set[str]:
    """What the task has changed in its own paths, on its branch or uncommitted."""
    paths = set(claimed_by(state, task, branches.uncommitted_work(state, task)))
    if tip := branches.tip_of(state, task):
        fork = objects.merge_base(state.git, tip, state.trunk)
        paths.update(branches.own_changes(state, task, fork, tip))
    return paths


def _may_open_again(state: State, task: Task) -> bool:
    """A superseded or reverted task may, unless `done/` still calls it ended."""
    return task.ended and not (task.in_done or branches.trunk_contains(state, task))
