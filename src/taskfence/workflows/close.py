"""`close`: ending a task whose work reached the integration branch some other way."""

from taskfence.core.errors import Refused
from taskfence.core.records import Integration
from taskfence.core.shapes import path_key
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import branches, objects
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, remote_of, transact
from taskfence.workflows import custody
from taskfence.workflows.context import Context, Outcome, paragraphs, require_live


def close(context: Context, task_id: str) -> Outcome:
    def decide(draft: Draft) -> Outcome:
        state, task = draft.state, draft.state.task(task_id)
        data: dict[str, object] = {"task": task.id, "commit": state.require_trunk()}
        if task.record.get("state") == "integrated" and branches.trunk_contains(state, task):
            return Outcome("integrated", f"Task {task.id} is integrated already.", data)
        if task.state != "integrated":
            require_live(task)
        if task.owner or not branches.is_in_done(state, task):
            context.require_owner(task, "close it")
        if remote := remote_of(state):
            remote.fetch(f"refs/heads/{task.branch}")
        superseded = custody.mark_integrated(draft, task, _proof(state, task))
        draft.record("close", context.name, task.id, commit=state.trunk, superseded=superseded)
        rivals = (
            f"Superseded, with their worktrees kept: {listed(superseded)}." if superseded else ""
        )
        text = paragraphs(
            f"{state.sources.branch} has the work of task {task.id}; its claim has ended.", rivals
        )
        return Outcome("integrated", text, data | {"superseded": superseded})

    return transact(context.checkout, decide)


def _proof(state: State, task: Task) -> Integration:
    git, package = state.git, task.record.get("package")
    work = (
        branches.tip_of(state, task) or (package and objects.commit_id(git, package["tip"])) or ""
    )
    started = task.record.get("base") or task.record.get("decided_on") or ""
    if missing := branches.unmerged_commits(git, state.trunk, work):
        raise _not_merged(state, task, f"lacks the work of {listed(missing, 3)}")
    if work and work != started:
        fork = objects.merge_base(git, state.trunk, work)
        return Integration(
            how="close", work=work, base=started if fork == work else fork, commit=state.trunk
        )
    # With no commit to look for, the least proof is that the task's paths have changed.
    if not branches.is_in_done(state, task) and not _paths_changed(state, task, started):
        raise _not_merged(state, task, "shows no work in the task's paths")
    return Integration(how="close", work="", base="", commit=state.trunk)


def _paths_changed(state: State, task: Task, since: str) -> bool:
    if not since and (contract := state.contracts.paths.get(task.id)):
        since = state.git.run("rev-list", "--reverse", state.trunk, "--", contract).text.partition(
            "\n"
        )[0]
    if not since or not objects.commit_id(state.git, since):
        since = objects.empty_tree(state.git)
    patterns = [state.tree.compile(text) for text in task.terms.exclusive_paths]
    changed = (
        path_key(path, state.sources.fold_case)
        for path in objects.changed_paths(state.git, since, state.trunk)
    )
    return any(pattern.matches(key) for key in changed for pattern in patterns)


def _not_merged(state: State, task: Task, cause: str) -> Refused:
    way = step(
        "If it was merged elsewhere, fetch that first",
        "git fetch",
        command("taskfence", "close", task.id),
    )
    message = f"task {task.id} stays as it is: {state.sources.branch} {cause}.\n{way}"
    return Refused(message, "work_not_merged", status="needs_rework", task=task.id)
