"""Git commands whose target cannot be read: each is judged as if it hit all that it could."""

from __future__ import annotations

import os

from taskfence.errors import Refused
from taskfence.shell.effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import Effects, GitAction, RefChange

    Step = TypeVar("Step", GitAction, RefChange)


def spread(hook: HookCall, effects: Effects) -> None:
    """A command in an unknown folder becomes one in each checkout, and each of those is watched."""

    def everywhere(step: Step) -> list[Step]:
        guarded = hook.checkouts.around(step.cwd) or hook.home
        if not (step.anywhere and guarded):
            return [step]
        roots = _roots(guarded)
        effects.opaque += roots
        return [step.replace(cwd=root) for root in roots]

    effects.git = [each for action in effects.git for each in everywhere(action)]
    effects.refs = [each for change in effects.refs for each in everywhere(change)]


def _roots(guarded: GuardedCheckout) -> list[str]:
    checkout = guarded.checkout
    return [checkout.main_root, *(each.root for each in checkout.linked_worktrees())]


def widened(action: GitAction) -> GitAction:
    """With pathspecs that cover whatever its own may turn out to be."""
    paths: list[str] = []
    for path in action.paths:
        is_loose = action.anywhere and os.path.normpath(path).startswith((".", ":"))
        if path.startswith(UNKNOWN) or is_loose:
            paths.append(":/")
        else:
            path = os.path.normpath(path.replace(UNKNOWN, "*"))
            paths += [path, f"*/{path}", f"*/{path}/*"] if action.anywhere else [path]
    return action.replace(paths=tuple(paths))


def explained(refusal: Refused, is_folder: bool) -> Refused:
    from taskfence.core.reasons.writes import PathsRefused, TargetUnread, WriteReason
    from taskfence.errors import refused

    if not isinstance(refusal.reason, WriteReason):
        return refusal
    reason = refusal.reason
    is_for_people = isinstance(reason, PathsRefused) and reason.verdict.violations[0].is_for_people
    hints = () if is_for_people else refusal.hints  # That one's hint is for the widened paths.
    return refused(TargetUnread(reason, is_folder), *hints)
