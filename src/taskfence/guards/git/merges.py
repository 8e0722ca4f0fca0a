"""What the author of a merge is answerable for: their own edits, and the branches they bring in."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.core.actor import named
from taskfence.core.ownership import Content, Fence
from taskfence.git import objects, operations, refs, working_tree
from taskfence.git.checkout import head_of
from taskfence.guards.git.changes import INDEX, TreeChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout


class Merge:
    """The merge of the `incoming` commits into HEAD, with the index as its result."""

    def __init__(
        self, guarded: GuardedCheckout, git: Git, incoming: list[str], staged: Collection[str]
    ) -> None:
        self._guarded = guarded
        self._git = git
        self._head = objects.require_commit(git, "HEAD")
        self._from_base = [
            commit for commit in incoming if self._is_on_trunk(commit) or self._is_below(commit)
        ]
        automatic, self._conflicts = _merged_by_git(git, self._head, incoming)
        self._edits = TreeChange(git, automatic, INDEX, self._trunk_side)
        # A conflict can be settled with no trace in the diff, by keeping one's own side.
        self._edited = sorted({*self._edits.paths(), *self._conflicts})
        branches = [self._range_of(tip) for tip in incoming if tip not in self._from_base]
        self._brought = {branch: sorted({*branch.paths()} & {*staged}) for branch in branches}

    @property
    def written(self) -> set[str]:
        """Every path that did not come from what the branch is built on."""
        return set(self._edited).union(*self._brought.values())

    def judge(self, merger: Actor) -> list[Violation]:
        own_fence = self._guarded.fence(merger)
        edited = self._edited
        violations = []
        for branch, paths in self._brought.items():
            fence = own_fence
            if owner := self._owner_of(branch, merger):
                fence = Fence(self._guarded.board, owner)
                # A conflict in the task's own paths is the integrator's to settle.
                settled = {path for path in self._conflicts if not fence.judge(path)}
                edited = [path for path in edited if path not in settled]
            violations += fence.verdict_on(acts.COMMIT, paths, _Brought(branch, self._edits))
        violations += self._edits.judge(own_fence, edited)
        return list({violation.path: violation for violation in violations}.values())

    def owner_behind(self, path: str, merger: Actor) -> Actor | None:
        """The owner whose task branch brings `path` in, if the merger has left it alone."""
        branches = (branch for branch, paths in self._brought.items() if path in paths)
        owners = (self._owner_of(branch, merger) for branch in branches)
        return None if path in self._edited else next(filter(None, owners), None)

    def leaves_alone(self, paths: set[str]) -> bool:
        """Whether to unstage them drops nothing. AUTO_MERGE cannot say: it obeys `-X ours`."""
        merged = TreeChange(self._git, self._head, self._edits.old).paths()
        return paths.isdisjoint([*merged, *self._conflicts])

    def can_be_given_up(self, actor: Actor) -> bool:
        """Whether git would abort it, and an agent would drop only git's lines and its own."""
        from taskfence.guards.work import Work

        guarded, checkout = self._guarded, self._guarded.checkout
        dirty = working_tree.dirty_paths(checkout.git, untracked=False)
        if not (merge := working_tree.stopped_merge(checkout, dirty)):
            return True
        if any(working_tree.is_staged(dirty[path]) for path in dirty.keys() - merge.staged):
            return False  # Git resets no file that has been edited since it was staged.
        if actor.is_agent and guarded.fence(actor).verdict_on(acts.ABORT, merge.staged):
            return False
        edited = merge.staged - merge.untouched if actor.conversation else ()
        found = Work(guarded).of(f"{checkout.root}/{path}" for path in edited)
        owners = {each.key for lines in found.values() for each in lines.owners().values()}
        return len(found) == len(edited) and owners <= {actor.conversation}

    def _is_on_trunk(self, commit: str) -> bool:
        tips = self._guarded.cache.trunk_tips
        return commit in tips or any(objects.is_ancestor(self._git, commit, tip) for tip in tips)

    def _is_below(self, commit: str) -> bool:
        """Whether it is the work of a task that this branch's task is stacked on, or waits for.

        That work is judged when it is delivered. A squash would make it this branch's own.
        """
        checkout, board = self._guarded.checkout, self._guarded.board
        holding = board.worktree_holder(checkout.name) or board.branch_holder(
            head_of(checkout).branch
        )
        if not holding or not operations.merge_heads(checkout):
            return False
        from taskfence.guards.git.task_commits import Foundation
        from taskfence.store.state import State

        state = State(checkout)
        task = state.tasks.get(holding.task)
        return task is not None and commit in Foundation(state, task, commit).commits

    def _trunk_side(self) -> list[str]:
        """The version of what the branch is built on that this merge must not overwrite."""
        if self._from_base:
            return self._from_base[:1]
        return [self._head if self._is_on_trunk(self._head) else self._guarded.cache.trunk]

    def _range_of(self, tip: str) -> TreeChange:
        bases = self._guarded.cache.trunk_tips or (self._head,)
        fork = objects.merge_base(self._git, tip, *bases)
        return TreeChange(self._git, fork or objects.empty_tree(self._git), tip)

    def _owner_of(self, branch: TreeChange, merger: Actor) -> Actor | None:
        """The integrator merges a task's branch in its owner's name. Anyone else, in their own."""
        if not merger.is_integrator:
            return None
        board, tip = self._guarded.board, branch.new
        kinds = (refs.HEADS, refs.REMOTES)
        names = refs.branches_at(self._git, tip, *kinds)
        names = names or refs.branches_containing(self._git, tip, *kinds)
        holdings = filter(None, map(board.branch_holder, names))
        return next((named(board, each.owner) for each in holdings if each.owner), None)


class _Brought(Content):
    """A branch's own change, as the merge leaves it."""

    def __init__(self, branch: TreeChange, merged: TreeChange) -> None:
        self._branch = branch
        self._merged = merged

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        return self._merged.as_on_trunk(paths)

    def only_moves_contract(self, task: str) -> bool:
        return self._branch.only_moves_contract(task)


def _merged_by_git(git: Git, head: str, incoming: list[str]) -> tuple[str, set[str]]:
    """The tree that git makes by itself, and the paths that it cannot merge."""
    merged, conflicts = head, set()
    for parent in incoming:
        tree, conflicted = objects.merge_trees(git, merged, parent)
        conflicts.update(conflicted)
        if parent != incoming[-1]:  # An octopus is one merge after another.
            merged = objects.write_own_commit(git, tree, [merged, parent], "")
    return tree, conflicts
