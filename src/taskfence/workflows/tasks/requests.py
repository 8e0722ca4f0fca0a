"""`request`, the way out of every denial, and `lend`, one of the integrator's answers."""

import codecs
import os
import time

from taskfence.core import layout
from taskfence.core.actor import generated_name, named
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.overlap import witness
from taskfence.core.ownership import Fence
from taskfence.core.records import Loan, Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import objects
from taskfence.repo.git import GitError
from taskfence.repo.ledger.transactions import Draft, transact
from taskfence.repo.state import State
from taskfence.repo.tree_builder import other_paths_in
from taskfence.workflows.context import Context, Outcome, paragraphs, require_held, required_text

MAX_PATCH_BYTES = 8 << 20


def request_key(request: Request) -> str:
    """A second request for one path, by one task, replaces the first."""
    asker = request["task"] or f"@{request['by']}"
    return f"{asker}:{request['path']}"


def addressee(state: State, path: str) -> str:
    """Whoever may write the path now; it follows the path when its owner changes."""
    violation = Fence(state.board, named(state.board, "")).judge(path)
    return (violation.owner if violation else "") or state.project.integrator


def open_requests(state: State) -> list[dict[str, object]]:
    return [
        {
            **{key: value for key, value in request.items() if key not in ("patch", "base")},
            "to": addressee(state, request["path"]),
            "has_patch": "patch" in request,
        }
        for request in sorted(state.records["requests"].values(), key=lambda request: request["at"])
    ]


def is_applicable(state: State, request: Request) -> bool:
    """Only a shared artifact is the integrator's to patch. Other requests wait for their owners."""
    path = request["path"]
    is_shared = bool(state.board.shared_pattern(path)) and not layout.is_policy(path.lower())
    return is_shared and "patch" in request and request["task"] is not None


def requested_patches(state: State, task: Task) -> dict[str, Request]:
    """The requests that integrating the task answers, by their keys."""
    return {
        key: request
        for key, request in state.records["requests"].items()
        if request["task"] == task.id and is_applicable(state, request)
    }


def patch_bytes(request: Request) -> bytes:
    return request["patch"].encode("utf-8", "surrogateescape")


def withdraw_command(context: Context, request: Request) -> str:
    return _command_about(context, request, "--withdraw")


def request(
    context: Context, typed_path: str, why: str, patch: bytes | None, task_id: str
) -> Outcome:
    required_text(why, "--why")
    path = context.path_from_root(typed_path)
    diff = None if patch is None else _as_git_reads_it(patch)
    warning = "" if diff is None else _review_patch(context, path, diff)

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
    found = list(_requests_for(State(context.checkout), path, task_id).values())
    if not found:
        raise _no_request(f"there is no request for {path}.")
    parts = (f"{each['by']} asks: {each['why']}\n{each.get('patch', '')}" for each in found)
    return Outcome("open", paragraphs(*parts).rstrip("\n"), {"path": path, "requests": found})


def withdraw(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The asker takes a request back. Its addressee closes it the same way, once it is answered."""
    path, asker, actor = context.path_from_root(typed_path), _asker(context), context.actor

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        found, own_tasks = _requests_for(state, path, task_id), state.board.tasks_of(actor.name)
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


def lend(context: Context, typed_path: str, task_id: str) -> Outcome:
    """With no task, ends the loan."""
    context.require_integrator("lend a shared artifact")
    path = context.path_from_root(typed_path)
    if task_id:
        return transact(context.checkout, lambda draft: _start_loan(context, draft, path, task_id))
    return transact(context.checkout, lambda draft: _end_loan(context, draft, path))


def _start_loan(context: Context, draft: Draft, path: str, task_id: str) -> Outcome:
    state, task = draft.state, draft.state.task(task_id)
    require_held(task)
    is_shared = state.isolation_gate().is_shared(state.tree.compile(path))
    if not is_shared and not state.board.shared_pattern(path):
        look = step("To see whose it is", command("taskfence", "who", _as_typed(context, path)))
        raise Refused(f"{path} is not a shared artifact.\n{look}", "shared_artifact_not_declared")
    _require_not_lent(context, state, path, but_to=task.id)
    state.records["loans"][path] = Loan(task=task.id)
    for key, answered in _requests_for(state, path, task.id).items():
        if "patch" not in answered:
            del state.records["requests"][key]
    draft.record("lend", context.name, task.id, path=path)
    text = f"Until it ends, task {task.id} (owner {task.owner}) alone may write {path}."
    return Outcome("lent", text, {"path": path, "task": task.id})


def _end_loan(context: Context, draft: Draft, path: str) -> Outcome:
    if loan := draft.state.records["loans"].pop(path, None):
        draft.record("end_loan", context.name, loan["task"], path=path)
    else:
        _require_not_lent(context, draft.state, path)
    return Outcome("ended", f"{path} is not lent to anyone.", {"path": path})


def _require_not_lent(context: Context, state: State, path: str, but_to: str = "") -> None:
    for lent, loan in state.records["loans"].items():
        borrower = state.tasks.get(loan["task"])
        if borrower is None or not borrower.holds or borrower.id == but_to:
            continue
        if witness(state.tree.compile(lent), state.tree.compile(path)):
            end = command("taskfence", "lend", _as_typed(context, lent), "--end")
            message = f"{lent} is lent to task {borrower.id}.\n{step('To end that loan', end)}"
            raise Refused(message, "already_lent")


def _requests_for(state: State, path: str, task_id: str) -> dict[str, Request]:
    return {
        key: request
        for key, request in state.records["requests"].items()
        if request["path"] == path and task_id in ("", request["task"])
    }


def _no_request(cause: str) -> Refused:
    look = step("To see the open requests", "taskfence status")
    return Refused(paragraphs(cause, look), "no_such_request")


def _as_typed(context: Context, path: str) -> str:
    """A path from the root, as a command run from here must name it."""
    typed = os.path.relpath(f"{context.checkout.root}/{path}", context.here)
    return f"./{typed}" if typed.startswith("-") else typed


def _command_about(context: Context, request: Request, flag: str) -> str:
    task = ("--task", request["task"]) if request["task"] else ()
    return command("taskfence", "request", _as_typed(context, request["path"]), *task, flag)


def _asker(context: Context) -> str:
    conversation = context.actor.conversation
    return context.name or (generated_name(conversation) if conversation else "unknown")


def _asking_task(context: Context, state: State, task_id: str, required: bool) -> Task | None:
    if task_id:
        context.require_owner(state.task(task_id), "make requests for it")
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
        how = _command_about(context, request, "--show")
        return step("Integration will not apply this patch. They can read it with", how)
    return ""


def _as_git_reads_it(patch: bytes) -> bytes:
    """PowerShell's `>` writes UTF-16, and a patch passed as a string loses its last newline."""
    if len(patch) > MAX_PATCH_BYTES:
        hint = "Ask the integrator to lend you the file instead."
        raise TaskfenceError("a patch may be at most 8 MiB.", hint)
    if patch.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        patch = patch.decode("utf-16", "replace").encode()
    return patch.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"


def _review_patch(context: Context, path: str, patch: bytes) -> str:
    """A warning if integration would refuse the patch. Raises if it is no patch at all."""
    labels = ("--label", f"a/{path}", "--label", f"b/{path}")
    diff = command("diff", "-u", *labels, _as_typed(context, path), "COPY")
    how = step("To make one from an edited copy", diff)
    try:
        others = other_paths_in(context.checkout.git, patch, path)
    except GitError as error:
        raise TaskfenceError(f"--patch holds no unified diff ({error.reason}).", how) from None
    if others:
        return f"The patch also touches {listed(others)}, so integration will refuse it.\n{how}"
    return ""
