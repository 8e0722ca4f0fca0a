"""Following a conversation through its client's events: its start, its turns, its end."""

from __future__ import annotations

import os
import time

from taskfence.clients import AFTER, BEFORE, END, PROMPT, START, STOP
from taskfence.core import notices
from taskfence.core.actor import generated_name
from taskfence.core.authorship import ENDED, IDLE_AFTER, is_subagent, session_of
from taskfence.core.notices import Notice
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import head_of, reflog_stamp
from taskfence.guards import identity
from taskfence.store.record.conversations import REFLOG_OF, STASHED, THE_CLONE, Conversation
from taskfence.system import processes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.payloads import ToolCall
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.conversations import Conversations

MOST_SIDE_BY_SIDE = 200  # No client runs more calls at once, so any older one never ran.


def follow(hook: HookCall, guarded: GuardedCheckout) -> None:
    """Bring the conversation up to date in this repository's record."""
    call, conversations = hook.call, guarded.conversations
    try:
        with guarded.record:
            me = conversations.get(call.conversation)
            if me is None and call.event == END:
                return
            me = me or Conversation(call.conversation)
            if not me.first_seen or call.event == START:
                me = _begun(hook, guarded, me)
            if call.prompt:
                me = _prompted(guarded, me, call.prompt)
            open_calls = guarded.calls.of(me.id)
            me = conversations.put(_in_its_turn(call, _located(hook, guarded, me), open_calls))
            if me.name:
                conversations.beat(me.name, me.id)
            _keep_parent_alive(conversations, me)
        _look(hook, guarded, open_calls)
        if call.event == START or _begins_a_turn(call):
            from taskfence.guards.agent import prompt_news

            (prompt_news.note_briefed if call.event == START else prompt_news.post)(guarded, me)
    except TaskfenceError as error:
        conversations.post(call.conversation, Notice(notices.NOT_CHECKED, text=error.cause))
    if call.event == END and is_subagent(call.conversation):
        conversations.hand_on(call.conversation, session_of(call.conversation))


def _begun(hook: HookCall, guarded: GuardedCheckout, me: Conversation) -> Conversation:
    call, conversations, home = hook.call, guarded.conversations, hook.home
    is_new = not me.first_seen
    me = me.replace(
        first_seen=me.first_seen or time.time(),
        client=call.client,
        process=processes.caller(),
        trunk=me.trunk or guarded.cache.trunk,
        began_on=me.began_on if me.first_seen else head_of(guarded.checkout).commit,
    )
    goes_on = call.source in ("clear", "compact", "resume")
    if is_new and goes_on and (former := _predecessor(conversations, me)):
        return _succeed(conversations, former, me)
    was_forgotten = is_new and conversations.were_forgotten()
    if was_forgotten:
        conversations.post(me.id, Notice(notices.RECORD_LOST))
        if guarded.board.tasks_of(name := generated_name(me.id)):
            me.binding = name
    # Where the record was lost, the folder that it stands in by now says nothing.
    if call.source in ("startup", "resume") or (
        is_new and me.binding is None and not was_forgotten
    ):
        root = home.checkout.root if home and home.checkout.name else ""
        parent = conversations.get(session_of(me.id)) if is_subagent(me.id) else None
        me.started_in = parent.started_in if parent and parent.stands_in == root else root
    return conversations.put(me)


def _predecessor(conversations: Conversations, me: Conversation) -> Conversation | None:
    """The conversation that last ended in this client process."""
    candidates = [
        each
        for each in conversations.in_process(me.process)
        if each.id != me.id and not each.successor and not is_subagent(each.id)
        if conversations.state(each) == ENDED
    ]
    return max(candidates, key=lambda each: each.last_seen, default=None)


def _succeed(conversations: Conversations, former: Conversation, me: Conversation) -> Conversation:
    conversations.update(former.id, has_ended=True, successor=me.id)
    conversations.hand_on(former.id, me.id)
    kept = ("started_in", "borrows_its_name", "first_seen", "turn_began", "trunk", "began_on")
    me = me.replace(**{field: getattr(former, field) for field in kept})
    return conversations.put(me.replace(binding=former.binding or me.binding))


def _located(hook: HookCall, guarded: GuardedCheckout, me: Conversation) -> Conversation:
    home, name = hook.home, hook.name(guarded)
    # It may have been resumed in another process, or run its hooks through a shell.
    is_as_before = me.process and me.process.pid == os.getppid()
    return me.replace(
        process=me.process if is_as_before else processes.caller(),
        name=name,
        was_launched_by_name=bool(name) and name == identity.launch_name(),
        stands_in=home.checkout.root if home and guarded.is_of_its_clone(home) else "",
    )


def _prompted(guarded: GuardedCheckout, me: Conversation, prompt: str) -> Conversation:
    from taskfence.core.prompts import words_after
    from taskfence.store.record import journal

    if (words := words_after(me.prompt, prompt)) != me.prompt:
        journal.add(guarded.record, journal.PROMPT, me.name, conversation=me.id, words=words)
    return me.replace(prompt=words)


def _in_its_turn(call: ToolCall, me: Conversation, open_calls: list[Call]) -> Conversation:
    now = time.time()
    was_silent = now - me.last_seen > IDLE_AFTER and not open_calls
    if was_silent or _ends_a_turn(call):
        me.turn_began = now
    if call.event in (PROMPT, BEFORE):
        me.has_stopped = False
    elif _ends_a_turn(call):
        me.has_stopped = True
    me.last_seen, me.has_ended, me.successor = now, call.event == END, ""
    return me


def _begins_a_turn(call: ToolCall) -> bool:
    return call.event == PROMPT and not call.continues_turn


def _ends_a_turn(call: ToolCall) -> bool:
    """One that was interrupted has no stop. A compaction may come in the middle of one."""
    return (call.event in (START, STOP, END) and call.source != "compact") or _begins_a_turn(call)


def _keep_parent_alive(conversations: Conversations, me: Conversation) -> None:
    """It is still there while its subagent works, though it makes no call of its own."""
    if is_subagent(me.id) and not me.has_ended:
        alike = {"client": me.client, "process": me.process, "last_seen": me.last_seen}
        conversations.update(session_of(me.id), has_ended=False, **alike)


def _look(hook: HookCall, guarded: GuardedCheckout, open_calls: list[Call]) -> None:
    """A `stat` of its own files sees the writers that no hook can. A prompt looks at them all."""
    call, home = hook.call, hook.home
    _follow_resets(guarded)
    guarded.look_at_changed(guarded.files.stamps_of_work(call.conversation))
    if call.event != AFTER:
        _settle(call, guarded, [each for each in open_calls if each.id != call.id])
    if call.event == PROMPT and home and guarded.is_of_its_clone(home):
        from taskfence.guards.agent.checkout_looks import look_around

        look_around(home, call.conversation)
    # What a subagent leaves in a stash, its parent may yet finish.
    is_over = _ends_a_turn(call) and not is_subagent(call.conversation)
    if is_over and guarded.conversations.recall(call.conversation, STASHED):
        from taskfence.guards import stash_losses

        stash_losses.review_turn(guarded, call.conversation)


def _follow_resets(guarded: GuardedCheckout) -> None:
    """A reset makes committed lines work again, and changes no file that a look would notice."""
    conversations, kind = guarded.conversations, REFLOG_OF + guarded.checkout.root
    stamp, seen = reflog_stamp(guarded.checkout), conversations.recall(THE_CLONE, kind)
    if any(each.partition(":")[0] == stamp for each in seen):
        return
    from taskfence.git import reflog

    with guarded.record:  # First and apart, so that no failure below comes back at every hook.
        conversations.forget(THE_CLONE, kind, seen)
        conversations.remember(THE_CLONE, kind, [f"{stamp}:{reflog.end(guarded.checkout)}"])
    for each in seen:
        if resets := reflog.resets_since(guarded.checkout, int(each.partition(":")[2])):
            from taskfence.guards.returned_work import after_resets

            with guarded.record:
                after_resets(guarded, resets)


def _settle(call: ToolCall, guarded: GuardedCheckout, unanswered: list[Call]) -> None:
    """A call that was allowed and never ran holds nothing once its conversation goes on."""
    are_over = _ends_a_turn(call) or call.event == START  # A compaction, too, comes between calls.
    for newer, each in enumerate(unanswered):
        is_overdue = time.time() > each.counts_until or newer >= MOST_SIDE_BY_SIDE
        if are_over or is_overdue:
            _close(guarded, each, each.may_run_on(call.client), is_overdue)
        elif not (each.has_lapsed or each.left_at):  # It may be running beside this one.
            guarded.calls.lapse(each.id)


def _close(guarded: GuardedCheckout, call: Call, may_run_on: bool, is_overdue: bool) -> None:
    from taskfence.guards.agent.checkout_looks import close

    writes = guarded.files.announced_by(call.id)
    close(guarded, call, goes_on=may_run_on and not is_overdue)
    if may_run_on or call.has_lapsed:  # One that has lapsed may have run, and failed unreported.
        return
    if paths := guarded.files.changed_by(call.id, call.began):
        from taskfence.guards.handing_over import doubt_work_of

        doubt_work_of(guarded, call.id, paths, writes)
