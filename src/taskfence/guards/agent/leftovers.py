"""Repositories that an agent may remove after all: a spent submodule's, and its own copy."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.core.layout import is_inside
from taskfence.git import leftovers
from taskfence.git.checkout import checkout_at
from taskfence.guards.folders import installed_below

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import Write


def is_spent_submodule(git_dir: str, line: Sequence[Write]) -> bool:
    """Its checkout has gone, or goes with this `line`, and it holds no commit of its own."""
    folder = leftovers.checkout_of_module(git_dir)
    goes = any(each.kind == acts.REMOVE and is_inside(folder, each.path) for each in line)
    return (goes or not folder) and leftovers.is_all_pushed(git_dir)


def holds_only_fresh_copies(hook: HookCall, folder: str) -> bool:
    """Of this repository, made since the conversation began, and where no other one works."""
    home, conversation = hook.home, hook.call.conversation
    if not (home and (me := home.conversations.get(conversation))):
        return False
    original, roots = home.checkout, installed_below(folder)
    if any(is_inside(each.root, folder) for each in original.linked_worktrees()):
        return False

    def is_fresh_copy(root: str) -> bool:
        if not (copy := checkout_at(root)) or copy.name:
            return False
        if leftovers.copied_at(copy.common_dir, original.common_dir) < me.first_seen:
            return False
        there = hook.checkouts.of(copy)
        others = (c for c in there.conversations.recent() if c.id != me.id) if there else ()
        return not any(is_inside(each.stands_in, root) for each in others)

    return bool(roots) and all(map(is_fresh_copy, roots))
