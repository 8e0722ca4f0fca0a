"""Following a conversation through its client's events: its start, its turns, its end."""

from __future__ import annotations

import os
import time

from taskfence.clients import AFTER, BEFORE, CLIENTS, END, PROMPT, START, STOP
from taskfence.core import notices
from taskfence.core.authorship import ENDED, IDLE_AFTER, LONGEST_CALL, session_of
from taskfence.core.notices import Notice
from taskfence.errors import TaskfenceError
from taskfence.guards import identity
from taskfence.store.conversations import presence
from taskfence.store.conversations.records import PAST
from taskfence.system import processes, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.authors import Authors
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.conversations.records import Conversation, Conversations

_PROMPT_KEPT = 200
MOST_SIDE_BY_SIDE = 200  # No client runs more calls at once, so any older one never ran.


def follow(hook: HookCall, guarded: GuardedCheckout) -> None:
    """Bring the conversation's record in this repository up to date."""
    call = hook.call
    with guarded.conversations as conversations:
        if call.event == END and not conversations.get(call.conversation):
            return
        me, now = conversations.edit(call.conversation), time.time()
        if not me.first_seen or call.event == START:
            _begin(hook, guarded, me)
        if now - me.last_seen > IDLE_AFTER and not me.calls:
            me.this_turn = ()
        me.last_seen, me.has_ended, me.successor = now, False, ""
        _locate(hook, guarded, me)
        try:
            if me.calls:
                with guarded.authors as authors:
                    _settle_open_calls(hook, authors, me)
            _check_own_files(guarded, me)
        except TaskfenceError as error:
            conversations.post(me.id, Notice(notices.NOT_CHECKED, text=error.cause))
        _turn(hook, conversations, me)


def _begin(hook: HookCall, guarded: GuardedCheckout, me: Conversation) -> None:
    call, conversations, home = hook.call, guarded.conversations, hook.home
    is_new = not me.first_seen
    me.first_seen = me.first_seen or time.time()
    me.client, me.process = call.client, processes.caller()
    me.trunk = me.trunk or guarded.cache.trunk
    me.has_old_settings = _has_old_settings(call.client, guarded)
    goes_on = call.source in ("clear", "compact", "resume")
    if is_new and goes_on and (former := _predecessor(conversations, me, call.source)):
        _succeed(guarded, former, me)
        return
    # Where its record was lost, the folder that it stands in by now says nothing.
    is_start = call.source in ("startup", "resume")
    if is_start or (is_new and presence.binding(guarded.checkout, me.id) is None):
        root = home.checkout.root if home and home.checkout.name else ""
        parent = conversations.get(session_of(me.id))
        is_with_parent = parent and parent is not me and parent.stands_in == root
        me.started_in = parent.started_in if parent and is_with_parent else root


def _has_old_settings(client_name: str, guarded: GuardedCheckout) -> bool:
    client, checkout = CLIENTS[client_name], guarded.checkout
    roots = dict.fromkeys((checkout.root, checkout.main_root))
    texts = [storage.read(f"{root}/{name}") or b"" for root in roots for name in client.files]
    ours = b"".join(text for text in texts if b"taskfence" in text)
    events = {event for event, _ in client.tracking_hooks}
    return bool(ours) and not all(event.encode() in ours for event in events)


def _predecessor(
    conversations: Conversations, me: Conversation, source: str
) -> Conversation | None:
    """The conversation that last ended in this client process."""
    # Old settings report no end. There, `clear` itself is the news that the last one is over.
    is_unreported = me.has_old_settings and source == "clear"
    candidates = [
        record
        for record in (*conversations.listed(PAST), *conversations.listed())
        if record.process == me.process
        and record is not me
        and not record.successor
        and "/" not in record.id
        and (is_unreported or conversations.state(record) == ENDED)
    ]
    return max(candidates, key=lambda record: record.last_seen, default=None)


def _succeed(guarded: GuardedCheckout, former: Conversation, me: Conversation) -> None:
    conversations = guarded.conversations
    former = conversations.edit(former.id)
    former.has_ended, former.successor = True, me.id
    _inherit(former, me)
    me.started_in, me.borrows_its_name = former.started_in, former.borrows_its_name
    me.told, me.first_seen, me.trunk = former.told, former.first_seen, former.trunk
    if name := presence.binding(guarded.checkout, former.id):
        presence.bind(guarded.checkout, me.id, name)


def _inherit(former: Conversation, heir: Conversation) -> None:
    heir.files = former.files | heir.files
    heir.inbox, former.inbox = heir.inbox + former.inbox, ()
    for field in ("commits", "taken", "worked_in", "this_turn"):
        setattr(heir, field, tuple(dict.fromkeys(getattr(former, field) + getattr(heir, field))))


def _locate(hook: HookCall, guarded: GuardedCheckout, me: Conversation) -> None:
    if me.process and me.process[3] != os.getppid():  # It was resumed, or runs behind a shell.
        me.process = processes.caller()
    me.name = hook.name(guarded)
    me.was_launched_by_name = bool(me.name) and me.name == identity.launch_name()
    home = hook.home
    is_here = home and home.checkout.common_dir == guarded.checkout.common_dir
    me.stands_in = home.checkout.root if home and is_here else ""
    if me.started_in and me.started_in not in me.worked_in:
        me.worked_in += (me.started_in,)


def _settle_open_calls(hook: HookCall, authors: Authors, me: Conversation) -> None:
    """A call that was allowed and never ran holds nothing once its conversation goes on."""
    if hook.call.event == AFTER:
        return
    now, last_time = time.time(), me.went_on_at
    me.went_on_at = now
    for newer, (call_id, (began, paths, _, is_shell)) in enumerate(list(me.calls.items())[::-1]):
        if call_id == hook.call.id:  # It is tried again, and lapses with the next.
            me.calls[call_id] = (now, *me.calls[call_id][1:])
            continue
        may_still_end = is_shell or not me.has_old_settings
        is_over = hook.call.event != BEFORE or now - began > LONGEST_CALL
        if may_still_end and not is_over and newer < MOST_SIDE_BY_SIDE:
            if began >= last_time:  # An older one has lapsed already.
                authors.lapse(me.id, paths, for_good=False)
                me.calls[call_id] = (began, paths, False, is_shell)
            continue
        from taskfence.store.conversations import calls

        authors.lapse(me.id, paths, for_good=True)
        del me.calls[call_id]
        if unfinished := calls.find(authors.checkout, call_id):
            calls.end(authors.checkout, unfinished)


def _check_own_files(guarded: GuardedCheckout, me: Conversation) -> None:
    """A `stat` of each sees the writers that no hook can."""
    if changed := [path for path, seen in me.files.items() if storage.signature(path) != seen]:
        with guarded.authors as authors:
            authors.catch_up(changed)
            authors.reindex(me, changed)


def _turn(hook: HookCall, conversations: Conversations, me: Conversation) -> None:
    call = hook.call
    if call.event in (PROMPT, STOP):
        me.this_turn, me.has_old_settings = (), False
        me.prompt = me.prompt or " ".join(call.prompt[:_PROMPT_KEPT].split())
    if call.event in (PROMPT, BEFORE):
        me.has_stopped = False
    elif call.event == STOP or (call.event == START and call.source != "compact"):
        me.has_stopped = True
    elif call.event == END:
        me.has_ended = True
        if (parent := conversations.get(session_of(me.id))) and parent is not me:
            _inherit(me, conversations.edit(parent.id))
    if (parent := conversations.get(session_of(me.id))) is not me and call.event != END:
        # It is still there while its subagent works, though it makes no call of its own.
        parent = conversations.edit(session_of(me.id))
        parent.client, parent.process, parent.has_ended = me.client, me.process, False
        parent.last_seen = max(parent.last_seen, me.last_seen)
