"""`request`, the way out of every denial."""

import codecs
import re
import time

from taskfence.core.actor import Actor, generated_name
from taskfence.core.hints import Hint, taskfence
from taskfence.core.ownership import Fence
from taskfence.core.reasons import Reason
from taskfence.core.records import Request
from taskfence.core.tasks import Task
from taskfence.core.text import BLANK, listed, paragraphs, printable, quotation
from taskfence.errors import TaskfenceError, refused
from taskfence.git import objects
from taskfence.git.process import GitError
from taskfence.git.tree_builder import other_paths_in
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, transact
from taskfence.system.encoding import decode
from taskfence.tasks.context import Context, required_text
from taskfence.tasks.requests import (
    addressee,
    is_applicable,
    request_key,
    requests_for,
    words_about,
)

MAX_PATCH_BYTES = 8 << 20

_NO_PART_OF_A_DIFF = re.compile(
    r"^(?![-+ \\]|@@ |$|diff |index |(old|new|new file|deleted file) mode \d+$)", re.MULTILINE
)
_SEE_REQUESTS = Hint("To see the open requests", taskfence("status"))


def request(
    context: Context, typed_path: str, change: str, patch: bytes | None, task_id: str
) -> Outcome:
    required_text(change, "--why")
    path = context.path_from_root(typed_path)
    diff = None if patch is None else _as_git_reads_it(patch)
    authors = [name for name in _authors_of(context, typed_path) if name != _asker(context)]
    other_paths = [] if diff is None else _other_paths_in(context, path, diff)

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        task = _asking_task(context, state, task_id)
        own = state.board.tasks_of(context.actor.name)
        if diff is not None and task is None and own:
            words = ("request", context.as_typed(path), "--why", change, "--patch", BLANK)
            raise TaskfenceError(
                f"a patch goes in with one task, and you hold {listed(own)}.",
                Hint("Name it, as in", context.own_argv(*words, "--task", own[0])),
            )
        made = Request(
            path=path,
            by=_asker(context),
            task=task.id if task else None,
            why=change,
            at=time.time(),
        )
        if diff is not None:
            made["patch"] = diff.decode("utf-8", "surrogateescape")
            made["base"] = objects.commit_id(state.git, "HEAD")
        state.records["requests"][request_key(made)] = made
        to = addressee(state, path)
        if authors and not Fence(state.board, Actor("")).judge(path):
            to = authors[0]
        details = {"path": path, "to": to, "why": change} | (
            {"authors": authors} if authors else {}
        )
        draft.record("request", made["by"], made["task"] or "", **details)
        fate, hints = _fate_of_patch(context, state, made, other_paths)
        text = paragraphs(f"Asked {to} to change {path}; an agent is told at its next call.", fate)
        return Outcome("requested", text, {"path": path, "to": to, "task": made["task"]}, hints)

    return transact(context.checkout, decide)


def show(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The open requests for a path, with their patches."""
    path = context.path_from_root(typed_path)
    found = list(requests_for(State(context.checkout), path, task_id).values())
    if not found:
        raise refused(Reason("no_such_request", f"there is no request for {path}."), _SEE_REQUESTS)
    return Outcome("open", paragraphs(*map(_shown, found)), {"path": path, "requests": found})


def _shown(request: Request) -> str:
    """The diff can still be applied. Any text around it is marked as the asker's."""
    patch = _NO_PART_OF_A_DIFF.sub("> ", request.get("patch", "")).rstrip("\n")
    return paragraphs(f"{printable(request['by'])} asks: {quotation(request['why'])}", patch)


def withdraw(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The asker takes a request back. Its addressee closes it the same way, once it is answered."""
    path, asker, actor = context.path_from_root(typed_path), _asker(context), context.actor

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        found, own_tasks = requests_for(state, path, task_id), state.board.tasks_of(actor.name)
        keys = [
            key for key, each in found.items() if each["by"] == asker or each["task"] in own_tasks
        ]
        is_asked = actor.owns(addressee(state, path)) or asker in _authors_of(context, typed_path)
        if not keys and (actor.is_integrator or is_asked):
            keys = list(found)
        if not keys:
            raise refused(
                Reason("no_such_request", f"you have no request for {path}."), _SEE_REQUESTS
            )
        for key in keys:
            del state.records["requests"][key]
        askers = [found[key]["by"] for key in keys]
        draft.record("withdraw", asker, task_id, path=path, askers=askers)
        return Outcome("withdrawn", f"The request for {path} is closed.", {"path": path})

    return transact(context.checkout, decide)


def _asker(context: Context) -> str:
    conversation = context.actor.conversation
    return (
        context.actor.name
        or (conversation and generated_name(conversation))
        or context.name
        or "unknown"
    )


def _asking_task(context: Context, state: State, task_id: str) -> Task | None:
    if task_id:
        context.require(state, state.task(task_id), "request")
        return state.task(task_id)
    own = state.board.tasks_of(context.actor.name)
    host = state.board.worktree_holder(context.checkout.name)
    if host and host.task in own:
        return state.tasks[host.task]
    return state.tasks[own[0]] if len(own) == 1 else None


def _fate_of_patch(
    context: Context, state: State, request: Request, other_paths: list[str]
) -> tuple[str, list[Hint]]:
    if other_paths:
        fate = f"The patch also touches {listed(other_paths)}, so integration will refuse it."
        return fate, [_diff_hint(context, request["path"])]
    if is_applicable(state, request):
        return f"The patch is applied when {request['task']} is integrated.", []
    if "patch" in request:
        read = Hint("They can read it with", taskfence(*words_about(context, request), "--show"))
        return "Integration will not apply this patch.", [read]
    return "", []


def _authors_of(context: Context, typed_path: str) -> list[str]:
    """Who has uncommitted work in the file, by the names that the ledger's notices address."""
    file = real_path(context.here, typed_path)
    found = context.guarded.authors.of([file], verified=True).get(file, ())
    return [author.name or generated_name(author.conversation) for author in found]


def _as_git_reads_it(patch: bytes) -> bytes:
    """PowerShell's `>` writes UTF-16, and a patch passed as a string loses its last newline."""
    if len(patch) > MAX_PATCH_BYTES:
        hint = "Ask the integrator to lend you the file instead."
        raise TaskfenceError("a patch may be at most 8 MiB.", hint)
    if patch.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        patch = decode(patch, "replace").encode()
    return patch.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"


def _other_paths_in(context: Context, path: str, patch: bytes) -> list[str]:
    try:
        return other_paths_in(context.checkout.git, patch, path)
    except GitError as error:
        cause = f"--patch holds no unified diff ({error.reason})."
        raise TaskfenceError(cause, _diff_hint(context, path)) from None


def _diff_hint(context: Context, path: str) -> Hint:
    labels = ("--label", f"a/{path}", "--label", f"b/{path}")
    diff = ("diff", "-u", *labels, context.as_typed(path), BLANK)
    return Hint("To make one from an edited copy", diff)
