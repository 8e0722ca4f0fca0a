"""Where a task's work is, and whether the integration branch has it."""

from taskfence.core import layout
from taskfence.core.tasks import Task
from taskfence.repo import objects
from taskfence.repo.git import Git
from taskfence.repo.state import State

_MOST_COMMITS_TO_SEARCH = 100


def tip_of(state: State, task: Task, acting_here: bool = False) -> str:
    """The newest commit of the task's branch, or nothing if it has none.

    The remote's copy counts where it is ahead, and where another machine holds the task.
    """
    local = objects.commit_id(state.git, f"refs/heads/{task.branch}")
    remote = objects.commit_id(
        state.git, f"refs/remotes/{state.project.remote or 'origin'}/{task.branch}"
    )
    if not local or not remote:
        return local or remote
    held_elsewhere = (
        not acting_here and task.record.get("clone", state.sources.clone) != state.sources.clone
    )
    return remote if held_elsewhere or objects.is_ancestor(state.git, local, remote) else local


def is_merged(git: Git, trunk: str, tip: str) -> bool:
    """Whether merging `tip` again would change nothing, which is also true after a squash."""
    if objects.is_ancestor(git, tip, trunk):
        return True
    tree, conflicts = objects.merge_trees(git, trunk, tip)
    if not conflicts:
        return not objects.changed_paths(git, trunk, tree)
    # The paths may have been edited again since the squash, so look for the squash itself.
    search = ("rev-list", "--first-parent", "--reverse", f"{tip}..{trunk}", "--", *conflicts[:50])
    for commit in git.run("--literal-pathspecs", *search).text.split()[:_MOST_COMMITS_TO_SEARCH]:
        tree, conflicts = objects.merge_trees(git, commit, tip)
        if not conflicts and not objects.changed_paths(git, commit, tree):
            return True
    return False


def unmerged_commits(git: Git, trunk: str, tip: str) -> list[str]:
    """One line for each commit of `tip`, if the integration branch lacks their work."""
    if not tip or is_merged(git, trunk, tip):
        return []
    return git.run(
        "rev-list", "--format=%h %s", "--no-commit-header", f"{trunk}..{tip}", "--"
    ).text.split("\n")


def is_in_done(state: State, task: Task) -> bool:
    return task.id in state.contracts.done and task.id not in state.contracts.tasks


def trunk_contains(state: State, task: Task) -> bool:
    """Whether an integrated task's work is at the integration tip, and was not taken out again."""
    git, integration = state.git, task.record.get("integration")
    if task.state != "integrated":
        return False
    if integration is None:  # Only `done/` says so: the branch moved its own contract.
        return not unmerged_commits(git, state.trunk, _known(git, _last_work(state, task)))
    landed = _known(git, integration["commit"])
    in_history = bool(landed) and objects.is_ancestor(git, landed, state.trunk)
    moved_contract = integration["how"] == "integrate" and bool(state.sources.contracts_tree)
    recorded = is_in_done(state, task) or (in_history and not moved_contract)
    return recorded and not _was_undone(state, integration["base"], integration["work"])


def _last_work(state: State, task: Task) -> str:
    package = task.record.get("package")
    return package["tip"] if package else tip_of(state, task)


def _was_undone(state: State, base: str, work: str) -> bool:
    git = state.git
    if not _known(git, base) or not _known(git, work):
        return False
    paths = {
        path
        for path in objects.changed_paths(git, base, work)
        if not layout.is_inside(path, layout.FOLDER)
    }
    return bool(paths) and paths.isdisjoint(objects.changed_paths(git, base, state.trunk))


def _known(git: Git, commit: str) -> str:
    return commit and objects.commit_id(git, commit)
