"""Which commits are a task's, when its branch may be renamed, or built on other tasks'."""

from collections.abc import Iterable

from taskfence.core.patterns.shapes import path_key
from taskfence.core.tasks import Task, goes_after
from taskfence.git import history, objects, refs
from taskfence.store.state import State


def branch_refs(state: State, task: Task) -> tuple[str, str]:
    """The task's branch here, and this clone's copy of the remote's."""
    remote = state.project.remote or "origin"
    return f"{refs.HEADS}{task.branch}", f"{refs.REMOTES}{remote}/{task.branch}"


def follow_rename(state: State, task: Task) -> Task:
    """The task, with the name that `git branch -m` has given its branch in this clone."""
    if task.ended or objects.commit_id(state.git, branch_refs(state, task)[0]):
        return task
    name = history.renames(state.git).get(task.branch, "")
    if name in ("", state.sources.branch) or state.board.branch_holder(name):
        return task
    return task.replace(record=task.record | {"branch": name})


def task_of_branch(state: State, *names: str) -> Task | None:
    """The task that the first task branch among these names belongs to."""
    for holding in filter(None, map(state.board.branch_holder, names)):
        return state.tasks[holding.task]
    for task in state.tasks.values():
        if task.holds and (pushed := task.record.get("pushed")) and pushed["branch"] in names:
            return task
    former_names = [old for old, now in history.renames(state.git).items() if now in names]
    holdings = filter(None, map(state.board.branch_holder, former_names))
    renamed = (follow_rename(state, state.tasks[holding.task]) for holding in holdings)
    return next((task for task in renamed if task.branch in names), None)


def recorded_tips(task: Task) -> list[str]:
    """Where the ledger has seen the task's branch, for a clone that has not."""
    pushed, package = task.record.get("pushed"), task.record.get("package")
    return [each["tip"] for each in (pushed, package if "branch" in task.record else None) if each]


def claimed_by(state: State, task: Task, paths: Iterable[str]) -> list[str]:
    patterns = [state.tree.compile(text) for text in task.terms.exclusive_paths]
    keys = {path: path_key(path, state.sources.fold_case) for path in paths}
    return [path for path, key in keys.items() if any(each.matches(key) for each in patterns)]


class Foundation:
    """The part of a task's branch that other tasks made, and the integration branch lacks.

    After a squash the integration branch has their work, and still lacks those commits.
    """

    def __init__(self, state: State, task: Task, tip: str) -> None:
        self._state, self._task, self._tip = state, task, tip
        self._below = goes_after(state.tasks, task) if tip else []
        found = {
            other.id: self._shared_with(other, self._tips_ever(other)) for other in self._below
        }
        self.by_task = {name: commits for name, commits in found.items() if commits}
        self.commits = history.independent(state.git, sorted(set().union(*found.values())))

    def has_landed(self) -> bool:
        return all(self._has_landed(self._state.tasks[name]) for name in self.by_task)

    def _shared_with(self, other: Task, tips: set[str]) -> list[str]:
        git, trunk_tips = self._state.git, self._state.sources.trunk_tips
        shared = [
            commit
            for commit in history.newest_shared(git, self._tip, tips)
            if not any(objects.is_ancestor(git, commit, trunk) for trunk in trunk_tips)
        ]
        if own := [commit for commit in shared if self._holds_own_work(commit, other)]:
            earlier = {tip for tip in tips if not objects.is_ancestor(git, own[0], tip)}
            return self._shared_with(other, earlier)
        return shared

    def _tips_ever(self, other: Task) -> set[str]:
        """Its branch may have moved on, been rewritten or been deleted since it was built on."""
        git, record = self._state.git, other.record
        names = branch_refs(self._state, follow_rename(self._state, other))
        tips = set(refs.values(git, *names).values())
        tips.update(*(refs.earlier_values(git, name) for name in names))
        stacks = (each.record.get("stack") for each in (self._task, *self._below))
        tips.update(stack["commit"] for stack in stacks if stack and stack["task"] == other.id)
        tips.update(recorded_tips(other))
        if integration := record.get("integration"):
            tips.add(integration["work"])
        return objects.present_commits(git, tips - {""})

    def _holds_own_work(self, commit: str, other: Task) -> bool:
        """Whether the commit has this task's work, as it does after `other` merged this branch."""
        state = self._state
        fork = objects.merge_base(state.git, commit, *state.sources.trunk_tips)
        own = claimed_by(state, self._task, objects.changed_paths(state.git, fork, commit))
        return own != claimed_by(state, other, own)

    def _has_landed(self, other: Task) -> bool:
        """With its branch gone, nothing is left that the integration branch could still lack."""
        state = self._state
        tips = refs.values(state.git, *branch_refs(state, follow_rename(state, other))).values()
        if other.state == "integrated" or not tips:
            return True
        return any(history.is_merged(state.git, state.trunk, tip) for tip in tips)
