"""What a client's hook runs. It answers in the client's protocol, and allows by saying nothing."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]  # `signal` would import `enum`.
import os
import sys

from taskfence.clients import AFTER, BEFORE, CLIENTS, END, PROMPT, START, STOP, sender_of
from taskfence.clients.payloads import MAX_BYTES, ToolCall, read_payload
from taskfence.core.text import paragraphs, printable_lines
from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError, broken_installation
from taskfence.guards.agent import news
from taskfence.guards.agent.hook_call import HookCall
from taskfence.store import installation, marks
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.clients import Client, Json

    Brief = Callable[[str, str], str]

# A client lets the call through when its hook times out, so the hook must give up first.
DEADLINE_SECONDS = 8


class _Overdue(BaseException):
    """No `Exception`, so that code which survives its own failures cannot swallow it."""


class Answer(Value):
    """`reply` is in the protocols of the hook's client and of the one that called."""

    reply: Json
    preface: Json | None = None  # For the person, on a line of its own before the reply.
    denial: str = ""  # The reason, if the reply says no.


def run(client_name: str, brief: Brief) -> int:
    _signal.signal(_signal.SIGALRM, _give_up)
    _signal.alarm(DEADLINE_SECONDS)
    given = answer(client_name, lambda: sys.stdin.buffer.read(MAX_BYTES + 1), brief)
    _signal.alarm(0)
    for line in filter(None, (given.preface, given.reply)):
        print(quick_json.dumps(line))
    if given.denial and CLIENTS[client_name].shell_may_print(os.environ):
        # A reply that follows other output is not read. This exit code denies all the same.
        print(given.denial, file=sys.stderr)
        return 2
    return 0


def answer(client_name: str, read_input: Callable[[], bytes], brief: Brief) -> Answer:
    """The hook is in the settings of the `named` client. Another `sender` may have borrowed it."""
    named = sender = CLIENTS[client_name]
    hook = None
    try:
        data = read_input()
        payload = read_payload(data)
        sender = sender_of(payload, named)
        call = ToolCall(payload, sender)
        if _is_left_to_another_hook(call, data, named, sender):
            return Answer({})
        hook = HookCall(call)
        if sender.hides_its_cd:
            from taskfence.guards.agent import shell_folder

            shell_folder.follow(hook)
        told = _handle(hook, brief)
    except (Exception, _Overdue) as error:  # A crash would let the write through.
        if hook is None or _must_deny(hook, error):
            reason = _why_denied(hook, error)
            return Answer(named.denial(reason) | sender.denial(reason), denial=reason)
        if not (task := _left_undone(hook)):
            _update_marks(hook.call, needs_after=True)
            return Answer({})
        told = [f"taskfence: could not {task}: {_cause(error)}"]
    return _let_pass(hook, told, named, sender)


def _is_left_to_another_hook(call: ToolCall, data: bytes, named: Client, sender: Client) -> bool:
    if sender is not named:
        from taskfence.guards.agent.borrowed_hooks import is_answered_elsewhere

        if is_answered_elsewhere(call, sender, data):
            return True
    if not installation.is_global():
        return False
    from taskfence.guards.agent.twin_hooks import was_taken_by_its_twin

    return was_taken_by_its_twin(named.name, data)


def _handle(hook: HookCall, brief: Brief) -> list[str]:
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
    if call.shows_context and not hook.waits:
        told = told + _notices(hook)
    # A loss always comes with a notice, though a turn may end before that can be shown.
    shown = _for_the_person(hook, sender) if told or call.event == STOP else {}
    _tidy_up(hook)
    if hook.has_opened_a_call and not (call.command or is_borrowed):
        _mark_if_quiet(hook)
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


def _mark_if_quiet(hook: HookCall) -> None:
    from taskfence.guards.agent.quiet_edits import mark_if_quiet

    try:
        mark_if_quiet(hook)
    except (Exception, _Overdue):  # Then the hook after it runs in full.
        pass


def _notices(hook: HookCall) -> list[str]:
    try:
        return news.take(hook)
    except (Exception, _Overdue) as error:  # The verdict stands without them.
        return [f"taskfence: could not gather your notices: {_cause(error)}"]


def _for_the_person(hook: HookCall, client: Client) -> Json:
    call = hook.call
    if call.event == END or not (call.conversation and client.to_its_person(call.event_name, "")):
        return {}
    try:
        repositories = hook.checkouts.repositories
        text = paragraphs(*(news.for_the_person(each, call.conversation) for each in repositories))
    except (Exception, _Overdue):  # The losses still stand in `status`.
        return {}
    return client.to_its_person(call.event_name, text) if text else {}


def _tidy_up(hook: HookCall) -> None:
    try:
        hook.tidy_up()
    except (Exception, _Overdue):  # It is tried again later, and `taskfence saves` says why.
        pass


def _must_deny(hook: HookCall, error: BaseException) -> bool:
    return hook.call.event == BEFORE and (hook.must_be_judged or isinstance(error, Refused))


def _why_denied(hook: HookCall | None, error: BaseException) -> str:
    if isinstance(error, Refused):
        told = [*(_notices(hook) if hook else ()), f"taskfence: {error}"]
    else:
        told = [f"taskfence: could not judge this call, so it did not run: {_cause(error)}"]
    return printable_lines(paragraphs(*told))


def _left_undone(hook: HookCall) -> str:
    """By a failure that denies nothing. Empty if that is not worth a word, as around a read."""
    if hook.call.event == START:
        return "brief this conversation"
    is_watched = hook.must_be_judged or hook.has_opened_a_call
    return "check what your command changed" if is_watched else ""


def _cause(error: BaseException) -> str:
    from taskfence.core.hints import Hint, taskfence

    if isinstance(error, TaskfenceError):
        return str(error)
    if isinstance(error, Exception) and (broken := broken_installation(error)):
        return str(broken)
    cause, purpose = f"this is a bug in taskfence: {error!r}", "To find out more"
    if isinstance(error, OSError):
        cause = str(error)
    elif isinstance(error, _Overdue):
        cause = (
            f"there was no verdict within the deadline of {DEADLINE_SECONDS} seconds. "
            "If the call covers very many files, make it for one part of them at a time."
        )
        purpose = "Run this, which has no deadline, then try again"
    return str(TaskfenceError(cause, Hint(purpose, taskfence("doctor"))))


def _give_up(*_signal_and_frame: object) -> None:
    raise _Overdue
