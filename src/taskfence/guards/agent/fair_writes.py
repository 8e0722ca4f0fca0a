"""Writes in a command line that pass whoever owns the path."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.core.layout import is_inside
from taskfence.core.safeguards import clears_a_lock_of_gits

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
        if not _clears_a_leftover(hook, write, writes)
    ]


def _foreign_at_home(hook: HookCall, folder: str, found: list[Write]) -> list[Write]:
    guarded = hook.checkouts.around(folder)
    if not guarded or not guarded.checkout.name:
        return []
    checkout, fence = guarded.checkout, guarded.fence(hook.actor(guarded))
    here = [write for write in found if hook.checkouts.holding(write.path) is guarded]
    names = {checkout.relative(write.path) for write in here}
    spared = set(fence.left_to_the_watch(names, checkout.relative(folder), guarded is hook.home))
    return [write for write in here if checkout.relative(write.path) in spared]


def _clears_a_leftover(hook: HookCall, write: Write, line: list[Write]) -> bool:
    if not (write.tree and write.kind == acts.REMOVE and (home := hook.home)):
        return False
    if write.path.startswith(f"{home.checkout.common_dir}/modules/"):
        from taskfence.guards.agent.leftovers import is_spent_submodule

        return is_spent_submodule(write.path, line)
    if is_inside(write.path, home.checkout.root) or is_inside(write.path, home.checkout.main_root):
        return False
    from taskfence.guards.agent.leftovers import holds_only_fresh_copies

    return holds_only_fresh_copies(hook, write.path)


def _clears_abandoned_lock(hook: HookCall, write: Write) -> bool:
    if write.tree or not write.path.endswith(".lock"):
        return False
    from taskfence.git.lock_files import is_abandoned

    if not (guarded := hook.checkouts.holding(write.path)):
        return False
    name = guarded.checkout.relative(write.path)
    return clears_a_lock_of_gits(name, write.kind) and is_abandoned(guarded.checkout, write.path)
