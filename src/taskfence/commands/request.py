"""`request`, the way out of every denial."""

import codecs
import time

from taskfence.core.actor import generated_name
from taskfence.core.records import Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, paragraphs, step
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import objects
from taskfence.git.process import GitError
from taskfence.git.tree_builder import other_paths_in
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger.transactions import Draft, transact
from taskfence.store.state import State
from taskfence.tasks.context import Context, required_text
from taskfence.tasks.requests import (
    addressee,
    is_applicable,
    request_key,
    requests_for,
    words_about,
)

MAX_PATCH_BYTES = 8 << 20


def request(
    context: Context, typed_path: str, why: str, patch: bytes | None, task_id: str
) -> Outcome:
    required_text(why, "--why")
    path = context.path_from_root(typed_path)
    diff = None if patch is None else as_git_reads_it(patch)
    warning = "" if diff is None else review_patch(context, path, diff)

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        task = _asking_task(context, state, task_id, required=diff is not None)
        made = Request(
            path=path, by=_asker(context), task=task.id if task else None, why=why, at=time.time()
        )
        if diff is not None:
            made["patch"] = diff.decode("utf-8", "surrogateescape")
            made["base"] = objects.commit_id(state.git, "HEAD")
        state.records["requests"][request_key(made)] = made
        to = addressee(state, path)
        draft.record("request", made["by"], made["task"] or "", path=path, to=to, why=why)
        text = paragraphs(
            f"Asked {to} to change {path}; they see it in `taskfence status`.",
            warning or _fate_of_patch(context, state, made),
        )
        return Outcome("requested", text, {"path": path, "to": to, "task": made["task"]})

    return transact(context.checkout, decide)


def show(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The open requests for a path, with their patches."""
    path = context.path_from_root(typed_path)
    found = list(requests_for(State(context.checkout), path, task_id).values())
    if not found:
        raise _no_request(f"there is no request for {path}.")
    parts = (f"{each['by']} asks: {each['why']}\n{each.get('patch', '')}" for each in found)
    return Outcome("open", paragraphs(*parts).rstrip("\n"), {"path": path, "requests": found})


def withdraw(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The asker takes a request back. Its addressee closes it the same way, once it is answered."""
    path, asker, actor = context.path_from_root(typed_path), _asker(context), context.actor

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        found, own_tasks = requests_for(state, path, task_id), state.board.tasks_of(actor.name)
        keys = [
            key for key, each in found.items() if each["by"] == asker or each["task"] in own_tasks
        ]
        if not keys and (actor.is_integrator or actor.owns(addressee(state, path))):
            keys = list(found)
        if not keys:
            raise _no_request(f"you have no request for {path}.")
        for key in keys:
            del state.records["requests"][key]
        draft.record("withdraw", asker, task_id, path=path)
        return Outcome("withdrawn", f"The request for {path} is closed.", {"path": path})

    return transact(context.checkout, decide)


def _no_request(cause: str) -> Refused:
    look = step("To see the open requests", "taskfence status")
    return Refused(paragraphs(cause, look), "no_such_request")


def _asker(context: Context) -> str:
    conversation = context.actor.conversation
    return context.name or (generated_name(conversation) if conversation else "unknown")


def _asking_task(context: Context, state: State, task_id: str, required: bool) -> Task | None:
    if task_id:
        context.require(state, state.task(task_id), "request")
        return state.task(task_id)
    own = state.board.tasks_of(context.actor.name)
    host = state.board.worktree_holder(context.checkout.name)
    if host and host.task in own:
        return state.tasks[host.task]
    if required and len(own) > 1:
        cause = f"a patch goes in with one task, and you hold {listed(own)}."
        raise TaskfenceError(cause, f"Name it, as in: --task {own[0]}")
    return state.tasks[own[0]] if len(own) == 1 else None


def _fate_of_patch(context: Context, state: State, request: Request) -> str:
    if is_applicable(state, request):
        return f"The patch is applied when {request['task']} is integrated."
    if "patch" in request:
        how = command("taskfence", *words_about(context, request), "--show")
        return step("Integration will not apply this patch. They can read it with", how)
    return ""


def as_git_reads_it(patch: bytes) -> bytes:
    """PowerShell's `>` writes UTF-16, and a patch passed as a string loses its last newline."""
    if len(patch) > MAX_PATCH_BYTES:
        hint = "Ask the integrator to lend you the file instead."
        raise TaskfenceError("a patch may be at most 8 MiB.", hint)
    if patch.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        patch = patch.decode("utf-16", "replace").encode()
    return patch.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"


def review_patch(context: Context, path: str, patch: bytes) -> str:
    """A warning if integration would refuse the patch. Raises if it is no patch at all."""
    labels = ("--label", f"a/{path}", "--label", f"b/{path}")
    diff = command("diff", "-u", *labels, context.as_typed(path), "COPY")
    how = step("To make one from an edited copy", diff)
    try:
        others = other_paths_in(context.checkout.git, patch, path)
    except GitError as error:
        raise TaskfenceError(f"--patch holds no unified diff ({error.reason}).", how) from None
    if others:
        return f"The patch also touches {listed(others)}, so integration will refuse it.\n{how}"
    return ""
