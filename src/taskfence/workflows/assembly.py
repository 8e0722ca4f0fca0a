"""Building an integration's commits. No ref or checkout changes here."""

from dataclasses import asdict, dataclass, field

import tomli_w

from taskfence.core import layout
from taskfence.core.errors import Refused
from taskfence.core.records import Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import objects
from taskfence.repo.state import State
from taskfence.repo.tree_builder import PatchConflict, PatchOutOfBounds, TreeBuilder, tree_builder
from taskfence.workflows.context import Progress

_MOST_PATCH_LINES = 60


@dataclass
class Assembly:
    commit: str
    applied: dict[str, Request] = field(default_factory=dict)


def assemble(state: State, tasks: list[Task], progress: Progress) -> Assembly:
    """One merge commit for each task, on top of the integration tip."""
    assembly = Assembly(state.trunk)
    with tree_builder(state.git) as builder:
        for task in tasks:
            package = task.record["package"]
            tree = _merge(state, task, assembly.commit, package["tip"])
            for key, request in requested_patches(state, task).items():
                tree = _patch(state, builder, tree, task, request, progress)
                assembly.applied[key] = request
            tree = builder.with_files(tree, _contract_move(state, builder, tree, task))
            assembly.commit = _commit(state, task, tree, assembly.commit)
    return assembly


def requested_patches(state: State, task: Task) -> dict[str, Request]:
    """Only a shared artifact is the integrator's to patch. Other requests wait for their owners."""
    return {
        key: request
        for key, request in state.records["requests"].items()
        if request["task"] == task.id
        and "patch" in request
        and state.board.shared_pattern(request["path"])
        and not layout.is_policy(request["path"].lower())
    }


def _merge(state: State, task: Task, ours: str, theirs: str) -> str:
    tree, conflicts = objects.merge_trees(state.git, ours, theirs)
    if conflicts:
        way = step(
            f"In the task's worktree, {task.owner} settles it and delivers again",
            command("git", "merge", state.sources.branch),
            command("taskfence", "deliver", task.id),
        )
        message = f"task {task.id} conflicts in {listed(conflicts)}. Nothing was changed.\n{way}"
        raise Refused(
            message, "merge_conflict", status="state_conflict", task=task.id, paths=conflicts
        )
    return tree


def _patch(
    state: State, builder: TreeBuilder, tree: str, task: Task, request: Request, progress: Progress
) -> str:
    path, lines = request["path"], request["patch"].splitlines()
    progress(f"patch to {path}, requested by {request['by']}: {request['why']}")
    for line in lines[:_MOST_PATCH_LINES]:
        progress(f"  | {line.expandtabs()}")
    if len(lines) > _MOST_PATCH_LINES:
        progress(f"  and {len(lines) - _MOST_PATCH_LINES} more lines, which --json shows")
    withdraw = command("taskfence", "request", path, "--task", task.id, "--withdraw")
    way = "Nothing was changed.\n" + step(
        f"{task.owner} can request it afresh. To go on without it", withdraw
    )
    if (borrower := state.board.borrower(path)) and borrower.task != task.id:
        message = (
            f"task {task.id} has a patch to {path}, which is lent to task {borrower.task}. {way}"
        )
        raise Refused(
            message, "shared_artifact", status="state_conflict", task=task.id, paths=[path]
        )
    candidates = (request.get("base", ""), task.record["package"]["base"], state.trunk)
    bases = [
        base for base in dict.fromkeys(candidates) if base and objects.commit_id(state.git, base)
    ]
    try:
        return builder.with_patch(
            tree, path, request["patch"].encode("utf-8", "surrogateescape"), bases
        )
    except PatchOutOfBounds as stray:
        message = f"task {task.id}'s patch to {path} also touches {listed(stray.paths)}. {way}"
        raise Refused(
            message, "patch_out_of_bounds", status="needs_rework", task=task.id, paths=stray.paths
        ) from None
    except PatchConflict:
        message = f"task {task.id}'s patch does not fit {path} as it now is. {way}"
        raise Refused(
            message, "patch_conflict", status="state_conflict", task=task.id, paths=[path]
        ) from None


def _contract_move(
    state: State, builder: TreeBuilder, tree: str, task: Task
) -> dict[str, objects.Entry | None]:
    live, done = (
        state.contracts.paths.get(task.id, layout.task_file(task.id)),
        layout.done_file(task.id),
    )
    if entry := builder.entry(tree, live):
        return {live: None, done: entry}
    if builder.entry(tree, done):
        return {}
    keys = {
        key: value for key, value in (asdict(task.terms) | {"owner": task.owner}).items() if value
    }
    text = tomli_w.dumps(keys).encode("utf-8", "replace")
    return {done: objects.Entry("100644", "blob", objects.write_blob(state.git, text))}


def _commit(state: State, task: Task, tree: str, previous: str) -> str:
    git, package = state.git, task.record["package"]
    already_in = objects.is_ancestor(git, package["tip"], previous)
    parents = [previous] if already_in else [previous, package["tip"]]
    message = "\n\n".join(
        filter(None, [f"Integrate task {task.id}", package["note"], f"Task-Owner: {task.owner}\n"])
    )
    if git.attempt("var", "GIT_COMMITTER_IDENT").code:
        git = objects.as_taskfence(git)
    # commit-tree does not read this setting itself.
    signs = git.attempt("config", "--type=bool", "commit.gpgsign").text == "true"
    return objects.write_commit(git, tree, parents, message, *(["-S"] if signs else []))
