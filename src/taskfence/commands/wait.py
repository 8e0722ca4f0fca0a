"""`wait`: until some paths may be edited, or until the next notice."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from taskfence.core import acts
from taskfence.core.hints import Hint
from taskfence.core.reasons.writes import NoNotice, StillHeld
from taskfence.core.text import listed, paragraphs
from taskfence.errors import Refused, refused
from taskfence.guards.agent import news
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.folders import everything_below
from taskfence.guards.writes import by_checkout
from taskfence.messages.outcome import Outcome
from taskfence.store.record.calls import Call
from taskfence.system.paths import resolved
from taskfence.tasks.context import Context

_PAUSE = 0.3


def for_paths(context: Context, typed_paths: Sequence[str], timeout: float) -> Outcome:
    paths = [resolved(os.path.join(context.here, typed)) for typed in typed_paths]
    names = list(map(context.path_from_root, paths))
    with _waiting(context):
        for _ in _attempts(timeout):
            if not (refusal := _refusal(context, paths, timeout)):
                text = f"You may edit {listed(typed_paths)} now. Read it again first."
                text = paragraphs(text, *_still_others(context, paths))
                return Outcome("ready", text, {"paths": names})
    assert refusal is not None
    raise refusal


def for_notice(context: Context, timeout: float) -> Outcome:
    conversation = context.require_conversation("has notices")
    with _waiting(context):
        for _ in _attempts(timeout):
            guarded = GuardedCheckouts().require(context.here)
            guarded.authors.observer.look_at_known(guarded.files.stamps_of_work(conversation))
            if found := news.collect(guarded, conversation, lambda: context.actor):
                remarks = news.in_words(guarded, found, context.here)
                texts = [text for text, _ in remarks]
                hints = [hint for _, hints in remarks for hint in hints]
                return Outcome("notified", paragraphs(*texts), {"notices": texts}, hints)
    raise refused(NoNotice(timeout), Hint("To go on waiting", context.own_argv("wait")))


def _refusal(context: Context, paths: list[str], timeout: float) -> Refused | None:
    for guarded, names in _files_in(paths).items():
        fence = guarded.fence(context.actor)
        named = [name for name, path in names.items() if path in paths]
        # Of a folder, only what a conversation holds is waited for.
        held = fence.held({name: acts.TAKE for name in names if name not in named})
        if violations := fence.verdict_on(acts.EDIT, named) + held:
            denial = guarded.denial(context.actor, violations, context.here)
            return denial.refusal(StillHeld(denial.verdict, timeout))
    return None


def _still_others(context: Context, paths: list[str]) -> Iterator[str]:
    for guarded, names in _files_in(paths).items():
        if held := guarded.fence(context.actor).held(dict.fromkeys(names, acts.REMOVE)):
            yield (
                f"Others' uncommitted work is still in {listed([each.path for each in held])}, "
                "so removing, moving or overwriting that is still refused."
            )


def _files_in(paths: list[str]) -> Mapping[GuardedCheckout, Mapping[str, str]]:
    checkouts = GuardedCheckouts()  # Afresh, since a claim or a loan may have changed meanwhile.
    groups = (everything_below(checkouts, p) if os.path.isdir(p) else [p] for p in paths)
    return by_checkout(checkouts, [file for group in groups for file in group])


def _attempts(timeout: float) -> Iterator[None]:
    deadline = time.monotonic() + timeout
    yield
    while (left := deadline - time.monotonic()) > 0:
        time.sleep(min(_PAUSE, left))
        yield


@contextmanager
def _waiting(context: Context) -> Iterator[None]:
    """The tool hook has noted this too, unless the command is in a script."""
    calls, conversation = context.guarded.calls, context.actor.conversation
    if not context.guarded.conversations.get(conversation):
        yield
        return
    call = Call(f"wait {os.getpid()}", conversation, time.time(), is_shell=True, waits=True)
    calls.put(call)
    try:
        yield
    finally:
        calls.end(call.id)
        calls.stop_waiting(conversation)  # What follows on the same command line is not waiting.
