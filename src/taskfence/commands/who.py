"""`who`: whose a path is, and by which rule."""

import os
from collections.abc import Sequence

from taskfence.core import ownership
from taskfence.core.actor import Actor
from taskfence.core.authorship import Author
from taskfence.core.board import Board
from taskfence.core.layout import is_inside
from taskfence.core.patterns.shapes import anchors_above
from taskfence.core.value import Value
from taskfence.errors import broken_contracts
from taskfence.git import working_tree
from taskfence.guards.spellings import as_among
from taskfence.merging.sides import all_checkouts
from taskfence.system.paths import resolved
from taskfence.tasks.context import Context
from taskfence.tasks.tallies import tallies

# No pattern holds this character, so asking about it is asking about all of a folder.
_ANY_NAME = "\0"


class Ownership(Value):
    """`merge` is its rule in `[merge]`. With one, the rest does not bind a task's worktree."""

    rule: str
    owner: str | None = None
    task: str | None = None
    pattern: str | None = None
    merge: str | None = None


class MapNode(Value):
    """A file or folder on the map. A folder that is all one owner's is not opened."""

    name: str
    files: int
    ownership: Ownership | None
    children: Sequence["MapNode"] = ()


_RULES = {
    ownership.POLICY_FILE: "policy_file",
    ownership.SHARED_ARTIFACT: "shared_artifact",
    ownership.OWNERSHIP_CONFLICT: "ownership_conflict",
    ownership.OWNED_BY_OTHER: "claimed",
    ownership.OUTSIDE_CLAIM: "unowned_denied",
}
UNOWNED = Ownership("unowned")


def owners(context: Context, typed_paths: Sequence[str]) -> list[tuple[str, Ownership]]:
    board, found = _sound_board(context), []
    for typed in typed_paths:
        real = resolved(os.path.join(context.here, typed))
        path = context.path_from_root(real)
        whose = _ownership(board, path)
        if whose.owner is None and os.path.isdir(real):
            whose = _ownership(board, f"{path}/{_ANY_NAME}")
        found.append((path, whose))
    return found


def authors(context: Context, paths: Sequence[str], from_root: bool) -> list[list[Author]]:
    """For each path, those of a file's uncommitted work, or of any in a folder."""
    start = context.checkout.root if from_root else context.here
    known = context.guarded.files.stamps_of_work()
    tops = [as_among(context.guarded, resolved(os.path.join(start, path)), known) for path in paths]
    found: dict[str, dict[str, Author]] = {top: {} for top in tops}

    def asked_above(file: str) -> set[str]:
        return found.keys() & anchors_above(file)

    for checkout in all_checkouts(context.checkout):
        root = checkout.root
        is_asked = asked_above(root) or any(is_inside(top, root) for top in found)
        if is_asked and (guarded := context.guarded.at(root)):
            dirty = working_tree.all_dirty_paths(checkout)
            for each in tallies(guarded, dirty, lambda file: bool(asked_above(file))):
                for top in asked_above(f"{root}/{each.path}"):
                    found[top][each.author.conversation] = each.author
    return [list(found[top].values()) for top in tops]


def is_planned(context: Context, whose: Ownership) -> bool:
    """Whether there is anything to say of a path's owner. With no task, most have none."""
    if whose.rule not in (UNOWNED.rule, _RULES[ownership.POLICY_FILE]) or whose.merge:
        return True
    return context.guarded.board.has_claims


def ownership_map(
    context: Context, typed_paths: Sequence[str]
) -> tuple[MapNode, list[tuple[str, Ownership]]]:
    board = _sound_board(context)
    tops = [context.path_from_root(typed) for typed in typed_paths] or ["."]
    files = [
        (path, _ownership(board, path))
        for path in sorted(set(working_tree.files_below(context.checkout.git, "")))
        if any(top == "." or is_inside(path, top) for top in tops)
    ]
    root = _node(
        os.path.basename(context.checkout.root) + "/",
        [(path.split("/"), whose) for path, whose in files],
    )
    return root, files


def _node(name: str, files: list[tuple[list[str], Ownership]]) -> MapNode:
    kinds = {(whose.rule, whose.owner, whose.task, whose.merge) for _, whose in files}
    if len(kinds) <= 1:
        return MapNode(name, len(files), files[0][1] if files else UNOWNED)
    groups: dict[str, list[tuple[list[str], Ownership]]] = {}
    for (first, *rest), whose in files:
        groups.setdefault(first + "/" * bool(rest), []).append((rest, whose))
    return MapNode(name, len(files), None, [_node(child, group) for child, group in groups.items()])


def _sound_board(context: Context) -> Board:
    if (board := context.guarded.board).problems:
        raise broken_contracts(board.problems)
    return board


def _ownership(board: Board, path: str) -> Ownership:
    """What stops a stranger is what says whose a path is."""
    merge = rule.kind if (rule := board.merge_rule(path)) else None
    if violation := ownership.Fence(board, Actor("")).judge(path):
        return Ownership(
            _RULES[violation.reason],
            violation.owner or None,
            violation.task or None,
            violation.rule or None,
            merge,
        )
    return Ownership(UNOWNED.rule, merge=merge)
