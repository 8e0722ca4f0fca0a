"""Edits to contracts that look as if they count, and do not yet."""

from taskfence.core import layout
from taskfence.repo import objects, working_tree
from taskfence.repo.state import State


def edits_not_in_force(state: State) -> list[str]:
    """The contract files that this checkout has changed and the integration branch has not."""
    git = state.git
    if not state.sources.contracts_tree or state.checkout.root == state.checkout.git_dir:
        return []
    edited = set(working_tree.dirty_paths(git, [layout.FOLDER]))
    head = objects.commit_id(git, "HEAD")
    if head and (fork := objects.merge_base(git, state.trunk, head)) and fork != head:
        edited.update(objects.changed_paths(git, fork, head))
    return sorted(path for path in edited if layout.is_inside(path, layout.FOLDER))
