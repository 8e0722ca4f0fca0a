"""Who ran this process? In an agent's shell the answer may be known to the tool hook alone."""

from __future__ import annotations

import os

from taskfence.clients import conversation_in, may_have_run
from taskfence.core.acts import GIT
from taskfence.guards import identity
from taskfence.shell.effects import UNKNOWN
from taskfence.system.processes import ancestors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.core.actor import Actor
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call

# These act on their caller's own work, so they must never guess who that is.
WORK_COMMANDS = ("diff", "commit", "undo", "try")


def possible_callers(
    guarded: GuardedCheckout, command: Sequence[str], as_name: str = "", unmarked: bool = False
) -> list[tuple[Actor, Call | None]]:
    """The likeliest first. There are several only when agents announced `command` at once.

    With `unmarked`, an announcement counts even if no variable marks the shell as an agent's.
    """
    is_agent = identity.in_agent_shell()
    found = _announcers(guarded, command, is_agent) if is_agent or unmarked else []
    if found:
        return [(identity.agent_actor(guarded, call.conversation, as_name), call) for call in found]
    if is_agent:
        return [(identity.agent_actor(guarded, conversation_in(os.environ), as_name), None)]
    return [(identity.person_actor(guarded, as_name), None)]


def _announcers(guarded: GuardedCheckout, command: Sequence[str], is_agent: bool) -> list[Call]:
    candidates = _calls_of_this_shell(guarded)
    announced = [call for call in candidates if any(_same(seen, command) for seen in call.commands)]
    fresh = [call for call in announced if not call.is_used]
    if fresh or not is_agent:
        return fresh
    # A script may run anything, and a loop may run an announced command again.
    scripts = [call for call in candidates if call.reach not in ("", GIT)]
    if "".join(command[:1]) not in WORK_COMMANDS:
        return [call for call in candidates if call in announced or call in scripts][:1]
    # The hook has let only the newest of those that announced it go on to run it.
    return announced[:1] or [call for call in scripts if not call.left_at] or scripts


def _calls_of_this_shell(guarded: GuardedCheckout) -> list[Call]:
    # A command in the background comes last: any call in flight is likelier.
    in_flight = sorted(guarded.calls.in_shells(), key=lambda call: bool(call.left_at))
    found = [call for call in in_flight if may_have_run(call.conversation, os.environ)]
    if len(found) > 1:
        for pid in ancestors():
            if of_this_client := [call for call in found if call.client_pid == pid]:
                return of_this_client
    return found


def _same(announced: Sequence[str], command: Sequence[str]) -> bool:
    return len(announced) == len(command) and all(
        seen in (UNKNOWN, word) for seen, word in zip(announced, command, strict=True)
    )
