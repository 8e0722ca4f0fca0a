"""Writes in a command line that pass whoever owns the path."""

from __future__ import annotations

from taskfence.core.layout import is_inside
from taskfence.shell.effects import DELETE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import Write


def to_judge(hook: HookCall, writes: list[Write]) -> list[Write]:
    left_to_the_watch: set[Write] = set()
    for folder in {write.found_in for write in writes} - {""}:
        found = [write for write in writes if write.found_in == folder]
        left_to_the_watch.update(_foreign_at_home(hook, folder, found))
    return [
        write
        for write in writes
        if write not in left_to_the_watch and not _clears_abandoned_lock(hook, write)
    ]


def _foreign_at_home(hook: HookCall, folder: str, found: list[Write]) -> list[Write]:
    """Others' files that a formatter comes across in one's own worktree, and mostly leaves as they
    are. A folder that is wholly another's is not come across by chance."""
    guarded = hook.checkouts.around(folder)
    if not guarded or not guarded.checkout.name:
        return []
    checkout, fence = guarded.checkout, guarded.fence(hook.actor(guarded))
    is_home = not fence.trespass() and (
        guarded.board.worktree_holder(checkout.name) or guarded is hook.home
    )
    foreign = [
        write
        for write in found
        if hook.checkouts.holding(write.path) is guarded
        and fence.judge(checkout.relative(write.path))
    ]
    return foreign if is_home and (folder == checkout.root or foreign != found) else []


def _clears_abandoned_lock(hook: HookCall, write: Write) -> bool:
    if write.kind != DELETE or write.tree or not write.path.endswith(".lock"):
        return False
    from taskfence.git.lock_files import is_abandoned

    if not (guarded := hook.checkouts.holding(write.path)):
        return False
    name = guarded.checkout.relative(write.path)
    is_gits = is_inside(name, ".git") and not is_inside(name, ".git/taskfence")
    return is_gits and is_abandoned(guarded.checkout, write.path)
