"""A tool hook's event in full: judging or reviewing it, and all that the reply tells."""

from __future__ import annotations

from taskfence.clients import AFTER, BEFORE, END, PROMPT, START, STOP
from taskfence.core.text import paragraphs, printable_lines
from taskfence.errors import Refused
from taskfence.guards.agent import news, quiet_reads
from taskfence.guards.agent.answers import Answer, Overdue, cause_of, denial, not_judged
from taskfence.guards.agent.hook_call import HookCall
from taskfence.store import marks
from taskfence.store.record.database import READERS_PATIENCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.clients import Client, Json
    from taskfence.clients.payloads import ToolCall

    Brief = Callable[[str, str], str]


def handle(call: ToolCall, named: Client, sender: Client, brief: Brief) -> Answer:
    hook = HookCall(call)
    try:
        if sender.hides_its_cd:
            from taskfence.guards.agent import shell_folder

            shell_folder.follow(hook)
        told = _by_event(hook, brief)
    except (Exception, Overdue) as error:  # A crash would let the write through.
        if _must_deny(hook, error):
            return denial(printable_lines(_why_denied(hook, error)), named, sender)
        if not (task := _left_undone(hook)):
            _update_marks(call, needs_after=True)
            return Answer({})
        told = [f"taskfence: could not {task}: {cause_of(error)}"]
    return _let_pass(hook, told, named, sender)


def _by_event(hook: HookCall, brief: Brief) -> list[str]:
    """Raises to deny. What it returns is told to the model."""
    call = hook.call
    if call.event == BEFORE:
        from taskfence.guards.agent.before import guard

        guard(hook)
    elif call.event == AFTER:
        from taskfence.guards.agent.after import review

        return review(hook)
    elif call.event and (home := hook.home):
        hook.follow(home)
        if call.event in (START, PROMPT) and call.conversation:
            news.check_installation(home, call.conversation)
        if call.event == START:
            hook.check_in(writes=False)
            return [brief(call.cwd, call.conversation)]
    return []


def _let_pass(hook: HookCall, told: list[str], named: Client, sender: Client) -> Answer:
    call, is_borrowed = hook.call, sender is not named
    # A client that borrows these hooks may show notices only after a call.
    _update_marks(call, needs_after=hook.has_opened_a_call or hook.must_be_judged or is_borrowed)
    # `wait` would sit out its time for a notice that came with the reply before it.
    if takes_news := call.shows_context and not hook.waits:
        told = told + _notices(hook)
    # A loss always comes with a notice, though a turn may end before that can be shown.
    shown = _for_the_person(hook, sender) if told or call.event == STOP else {}
    _tidy_up(hook)
    if hook.has_opened_a_call and not is_borrowed:
        _fill_in_mark(hook)
    elif takes_news and not hook.has_opened_a_call:
        _begin_lull(hook)
    event, text = call.event_name, printable_lines(paragraphs(*told))
    reply = named.context(event, text) | sender.context(event, text) if text else {}
    return Answer(reply, preface=shown) if sender.tells_its_person_apart else Answer(reply | shown)


def _update_marks(call: ToolCall, needs_after: bool) -> None:
    if call.event == BEFORE:
        marks.before(call.conversation, call.id, needs_after)
    elif call.event == AFTER:
        marks.after(call.conversation, call.id)
    elif call.event in (PROMPT, STOP, END):
        marks.between_turns(call.conversation)


def _fill_in_mark(hook: HookCall) -> None:
    """With what lets the launcher shorten the hook after this call."""
    try:
        if hook.to_list:
            from taskfence.guards.agent.open_calls import mark_script

            mark_script(hook.call, hook.to_list.checkout)
        elif not hook.call.command:
            from taskfence.guards.agent.quiet_edits import mark_if_quiet

            mark_if_quiet(hook)
    except (Exception, Overdue):  # Then that hook runs in full.
        pass


def _begin_lull(hook: HookCall) -> None:
    hook.checkouts.wait_at_most(READERS_PATIENCE)
    try:
        if hook.home:
            quiet_reads.begin_lull(hook.home, hook.call)
    except (Exception, Overdue):  # Then its next read opens the record.
        pass


def _notices(hook: HookCall) -> list[str]:
    try:
        return news.take(hook)
    except (Exception, Overdue) as error:  # The verdict stands without them.
        return [f"taskfence: could not gather your notices: {cause_of(error)}"]


def _for_the_person(hook: HookCall, client: Client) -> Json:
    call = hook.call
    if call.event == END or not (call.conversation and client.to_its_person(call.event_name, "")):
        return {}
    try:
        repositories = hook.checkouts.repositories
        text = paragraphs(*(news.for_the_person(each, call.conversation) for each in repositories))
    except (Exception, Overdue):  # The losses still stand in `status`.
        return {}
    return client.to_its_person(call.event_name, text) if text else {}


def _tidy_up(hook: HookCall) -> None:
    try:
        hook.tidy_up()
    except (Exception, Overdue):  # It is tried again later, and `taskfence saves` says why.
        pass


def _must_deny(hook: HookCall, error: BaseException) -> bool:
    return hook.call.event == BEFORE and (hook.must_be_judged or isinstance(error, Refused))


def _why_denied(hook: HookCall, error: BaseException) -> str:
    if not isinstance(error, Refused):
        return not_judged(error)
    told = _notices(hook)
    _begin_lull(hook)
    return paragraphs(*told, f"taskfence: {error}")


def _left_undone(hook: HookCall) -> str:
    """By a failure that denies nothing. Empty if that is not worth a word, as around a read."""
    if hook.call.event == START:
        return "brief this conversation"
    is_watched = hook.must_be_judged or hook.has_opened_a_call
    return "check what your command changed" if is_watched else ""
