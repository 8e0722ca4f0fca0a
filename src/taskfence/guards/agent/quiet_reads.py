"""Commands that only read, in a lull. They pass without the record: see `store/lulls.py`."""

from __future__ import annotations

import os

from taskfence.clients import BEFORE, CLIENTS
from taskfence.git.checkout import checkouts_around
from taskfence.store import lulls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.payloads import ToolCall
    from taskfence.guards.checkouts import GuardedCheckout

_LONGEST_LULL = 30.0  # Seconds.
_SHARE_OF_SILENCE = 0.1  # Of the time after which a claim is stale, if the project's is short.


def is_quiet(call: ToolCall) -> bool:
    if call.event != BEFORE or not call.command or CLIENTS[call.client].hides_its_cd:
        return False
    checkout = next(checkouts_around(call.cwd), None)
    if not (checkout and lulls.goes_on(checkout, call.conversation, call.cwd)):
        return False
    from taskfence.shell.analysis import only_reads

    return only_reads(call.command, call.folder, os.environ)


def begin_lull(home: GuardedCheckout, call: ToolCall) -> None:
    """The hook's last step, once the conversation has been told all its news."""
    conversations = home.conversations
    with home.record:
        me = conversations.get(call.conversation)
        if home.record.trouble or me is None or me.has_stopped or me.has_ended:
            return
        # Its binding is made at its first call, which must therefore be heard.
        if me.binding is None or conversations.has_notices(me.id) or home.calls.of(me.id):
            return
        lasts = min(_LONGEST_LULL, conversations.stale_after * _SHARE_OF_SILENCE)
        stamps = home.files.stamps_of_work(me.id)
        lull = lulls.Lull(call.cwd, me.last_seen, lasts, home.cache.witnesses, stamps)
        lulls.begin(home.checkout, me.id, lull)
