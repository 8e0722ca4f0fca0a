"""Moving a conversation's uncommitted lines into its task's worktree.

They are undone in the first checkout only once the worktree has them, so a kill at any moment
leaves them in one place or in both, and the next `start` goes on from there.
"""

import os
from collections.abc import Iterator
from contextlib import suppress

from taskfence.core.actor import Actor
from taskfence.core.authorship import SELF, kinship
from taskfence.core.board import Board
from taskfence.core.lines.text import Text, split
from taskfence.git import objects, working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.texts import Texts
from taskfence.guards import handing_over
from taskfence.guards.catching_up import on_disk
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.file_lines import FileLines, compact
from taskfence.guards.scope import Scope
from taskfence.guards.undo_plan import Plan
from taskfence.system import confinement, drafts, storage
from taskfence.tasks.undoing import carry_out
from taskfence.tasks.whose_work import selection_of


def in_paths_of(task: str, board: Board, paths: list[str]) -> list[str]:
    def is_its_own(path: str) -> bool:
        is_claimed = any(holding.task == task for holding, _ in board.claims_on(path))
        return is_claimed and not board.is_policy(path) and not board.shared_pattern(path)

    return list(filter(is_its_own, paths))


def unclaimed_to_move(
    task: str, actor: Actor, here: GuardedCheckout, worktree: Checkout, paths: list[str]
) -> list[str]:
    """Those that `actor` may now write only in a worktree, and that no other task of its claims.

    With a second undelivered task there are none, since they could be that one's work.
    """
    if [each.task for each in here.board.confining_tasks(actor.name)] != [task]:
        return []
    judge_here = here.fence(actor).judge
    judge_there = GuardedCheckout(worktree, here.clone).fence(actor).judge

    def belongs_there(path: str) -> bool:
        violation = judge_here(path)
        if not (violation and violation.is_misplaced(actor)) or judge_there(path):
            return False
        own = (each for each, _ in here.board.claims_on(path) if actor.owns(each.owner))
        return all(each.task == task for each in own)

    return list(filter(belongs_there, paths))


def with_work_of(actor: Actor, source: GuardedCheckout, paths: list[str]) -> list[str]:
    """Those that hold uncommitted lines of `actor`, or of those of its name."""
    files = {f"{source.checkout.root}/{path}": path for path in paths}
    found = source.authors.of(files, verified=True)
    return [
        path
        for file, path in files.items()
        if any(kinship(actor, each) == SELF and not each.is_pending for each in found.get(file, ()))
    ]


def move(guarded: GuardedCheckout, worktree: Checkout, actor: Actor, paths: list[str]) -> list[str]:
    """Moves the work in `paths` of `actor`, and of those of its name. Returns the paths."""
    source = guarded.checkout
    is_busy = any(map(working_tree.operation_in_progress, (source, worktree)))
    if not paths or is_busy or confinement.is_read_only(source.root):
        return []
    if not (authors := guarded.authors.going_by(actor)):
        return []

    def copy_then_plan() -> Plan:
        guarded.record.require_unlocked()
        scope = Scope(guarded, actor, source.root, authors)
        plan = Plan(scope, turn=False, change=None)
        copied = set(_copy(plan, worktree, paths))
        plan.steps = {path: step for path, step in plan.steps.items() if path in copied}
        return plan

    plan, _ = carry_out(guarded, copy_then_plan)
    return list(map(source.relative, plan.steps))


def _copy(plan: Plan, worktree: Checkout, wanted: list[str]) -> Iterator[str]:
    """Yields the files whose work the worktree now holds. Nothing that only it has is replaced."""
    scope, source = plan.scope, plan.scope.guarded.checkout
    found = {path: step.lines for path, step in plan.steps.items()}
    work = selection_of(scope, found, list(scope.authors.values()))
    heads = (objects.commit_id(each.git, "HEAD") for each in (source, worktree))
    # Over another version of the file, the edit would undo the commits in between.
    outdated = objects.changed_paths(source.git, *heads)
    tied = (tie.path for tie in (*work.included, *plan.kept))
    files = filter(None, map(scope.guarded.files.get, found))
    unsaved = (source.relative(file.path) for file in files if file.unsaved)
    movable = set(work.free).intersection(wanted).difference(outdated, tied, unsaved)
    staged = Texts(source.git).staged(movable)
    changed = working_tree.dirty_paths(worktree.git)
    committed = set(working_tree.committed_paths(worktree.git, ()))

    def has_room_for(name: str) -> bool:
        target = f"{worktree.root}/{name}"
        is_untouched = name not in changed and (name in committed or not os.path.lexists(target))
        return _is_plain(worktree, name) and (is_untouched or on_disk(target) == work.files[name])

    for group in _with_renames_whole(found):
        names = [source.relative(lines.path) for lines in group]
        if not (movable.issuperset(names) and all(map(has_room_for, names))):
            continue
        if any(_has_other_lines(staged.get(name), group) for name in names):
            continue
        turns = {
            lines.credit(change).turn
            for lines, name in zip(group, names, strict=True)
            for change in work.changes[name]
        }
        with suppress(OSError):  # An edit that cannot be copied stays, and is reported.
            for name in names:
                _write(target := f"{worktree.root}/{name}", work.files[name])
                for author in work.contributors[name][-1:]:
                    handing_over.carried_in(scope.guarded, worktree, target, author, turns)
            yield from (lines.path for lines in group)


def _with_renames_whole(found: dict[str, FileLines]) -> list[list[FileLines]]:
    groups = {path: [lines] for path, lines in found.items()}
    for path, lines in found.items():
        if (rename := lines.live_rename) and path in groups:
            groups[path] += groups.pop(rename.source, [])
    return list(groups.values())


def _has_other_lines(staged: Text | None, group: list[FileLines]) -> bool:
    """Lines that are only in the index would not arrive."""
    known = [line for each in group for line in each.weave.head_lines()]
    known += [line for each in group for line in each.weave.present_lines()]
    return not set(split(compact(staged), like=known)).issubset(known)


def _is_plain(checkout: Checkout, path: str) -> bool:
    """A file, a symlink or nothing, with only real folders above it."""
    file = f"{checkout.root}/{path}"
    folder = os.path.dirname(file)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    is_in_real_folders = os.path.isdir(folder) and os.path.realpath(folder) == folder
    return is_in_real_folders and not storage.is_folder(file)


def _write(target: str, text: Text | None) -> None:
    if text:
        drafts.remove_abandoned(os.path.dirname(target))
        drafts.write(target, text.content, drafts.mode_for(target, text.mode))
    elif os.path.lexists(target):
        os.unlink(target)
