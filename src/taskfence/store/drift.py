"""Edits to contracts that look as if they count, and do not yet."""

from collections.abc import Collection

from taskfence.core import layout
from taskfence.git import objects, working_tree
from taskfence.git.checkout import head_of
from taskfence.store.contracts.reader import kind_of
from taskfence.store.state import State


def edits_not_in_force(state: State, dirty: Collection[str] | None = None) -> list[str]:
    """The contract files that this checkout has changed and the integration branch has not.

    `dirty` spares a question to git, if the caller has its uncommitted paths.
    """
    if not state.sources.contracts_tree or state.checkout.is_bare:
        return []
    if dirty is None:
        dirty = working_tree.dirty_paths(state.git, [layout.FOLDER])
    return sorted(filter(kind_of, {*dirty, *_unmerged(state)}))


def _unmerged(state: State) -> set[str]:
    git, trunk = state.git, state.trunk
    head = head_of(state.checkout).commit
    if head in ("", trunk) or not (fork := objects.merge_base(git, trunk, head)):
        return set()
    edited = set(filter(kind_of, objects.changed_paths(git, fork, head)))
    # After a squash the integration branch has the edit, though not its commit.
    return edited and edited.intersection(objects.changed_paths(git, trunk, head))
