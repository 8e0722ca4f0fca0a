"""The files that a tool call writes: judging them, and remembering those that were allowed."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.guards import identity
from taskfence.guards.writes import by_checkout, judge_files
from taskfence.store.conversations import activity, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout

NOTHING_RAN = "nothing was run or changed"


def judge_paths(
    hook: HookCall, paths: Collection[str], verb: str, moves: bool
) -> dict[GuardedCheckout, dict[str, str]]:
    """Raises `Refused`, or returns the paths by scene."""
    written = by_checkout(hook.checkouts, paths)
    for guarded, names in written.items():
        actor = hook.actor(guarded)
        if violations := judge_files(guarded, actor, names, moves):
            from taskfence.guards.agent.conflicts import without_conflicts

            violations = without_conflicts(guarded, actor, violations)
        if violations:
            outcome = "the file is unchanged" if verb == "edit" and len(paths) == 1 else NOTHING_RAN
            raise hook.denial(guarded, violations).of_write(verb, outcome)
    return written


def note_writes(hook: HookCall, written: dict[GuardedCheckout, dict[str, str]]) -> None:
    for guarded, names in written.items():
        activity.note(guarded.checkout, hook.actor(guarded), names.values())
        keep_borrowed_rights(hook, guarded, names)


def keep_borrowed_rights(hook: HookCall, guarded: GuardedCheckout, paths: Collection[str]) -> None:
    """The conversation that writes the contracts stays the integrator once they make claims."""
    actor = hook.actor(guarded)
    borrowed = actor.is_integrator and actor.name != guarded.board.integrator and actor.conversation
    if borrowed and any(layout.is_inside(path, layout.FOLDER) for path in paths):
        holder = actor.conversation if actor.name else identity.session_of(actor.conversation)
        presence.bind(guarded.checkout, holder, guarded.board.integrator)
