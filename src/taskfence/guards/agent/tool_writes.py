"""The files that a tool call writes: judging them, and remembering those that were allowed."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.guards import identity
from taskfence.guards.writes import by_checkout
from taskfence.store.conversations import activity, presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout


def judge_writes(
    hook: HookCall, writes: Mapping[str, str], sources: Mapping[str, str] | None = None
) -> dict[GuardedCheckout, dict[str, str]]:
    """Raises `Refused`, or returns the paths by checkout.

    `writes` has the act on each path, and `sources` the revision that git takes some from.
    """
    written = by_checkout(hook.checkouts, writes)
    for guarded, paths in written.items():
        content = None
        if sources:
            from taskfence.guards.git.changes import Restoration

            restored = {name: sources[path] for name, path in paths.items() if path in sources}
            content = Restoration(guarded, restored)
        acts = {name: writes[path] for name, path in paths.items()}
        if violations := guarded.fence(hook.actor(guarded)).verdict(acts, content):
            raise refuse_writes(hook, guarded, violations)
    return written


def refuse_writes(hook: HookCall, guarded: GuardedCheckout, violations: list[Violation]) -> Refused:
    from taskfence.core.reasons.writes import CommandRefused, EditRefused

    denial = hook.denial(guarded, violations)
    return denial.refusal((CommandRefused if hook.call.command else EditRefused)(denial.verdict))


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
