"""`request`, the way out of every denial, and `lend`, one of the integrator's answers."""

import time

from taskfence.core.actor import generated_name, named
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.overlap import witness
from taskfence.core.ownership import Fence
from taskfence.core.records import Loan, Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import objects
from taskfence.repo.git import GitError
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, transact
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


def request(
    context: Context, typed_path: str, why: str, patch: bytes | None, task_id: str
) -> Outcome:
    required_text(why, "--why")
    path = context.path_from_root(typed_path)
    warning = "" if patch is None else _review_patch(context, path, patch)

    def decide(draft: Draft) -> Outcome:
        state = draft.state
        task = _asking_task(context, state, task_id, required=patch is not None)
        made = Request(
            path=path, by=_asker(context), task=task.id if task else None, why=why, at=time.time()
        )
        if patch is not None:
            made["patch"] = patch.decode("utf-8", "surrogateescape")
            made["base"] = objects.commit_id(state.git, "HEAD")
        state.records["requests"][request_key(made)] = made
        to = addressee(state, path)
        draft.record("request", made["by"], made["task"] or "", path=path, to=to, why=why)
        applied = task and patch is not None and state.board.shared_pattern(path)
        then = f"The patch is applied when {task.id} is integrated." if task and applied else ""
        text = paragraphs(
            f"Asked {to} to change {path}; they see it in `taskfence status`.", warning or then
        )
        return Outcome("requested", text, {"path": path, "to": to, "task": made["task"]})

    return transact(context.checkout, decide)


def withdraw(context: Context, typed_path: str, task_id: str) -> Outcome:
    """The asker takes a request back. Its addressee closes it the same way, once it is answered."""
    path = context.path_from_root(typed_path)

    def decide(draft: Draft) -> Outcome:
        state, requests = draft.state, draft.state.records["requests"]
        about = {
            key: each
            for key, each in requests.items()
            if each["path"] == path and task_id in ("", each["task"])
        }
        own_tasks = state.board.tasks_of(context.actor.name)
        keys = [
            key
            for key, each in about.items()
            if each["by"] == _asker(context) or each["task"] in own_tasks
        ]
        if not keys and (context.actor.is_integrator or context.actor.owns(addressee(state, path))):
            keys = list(about)
        if not keys:
            look = step("To see the open requests", "taskfence status")
            raise Refused(f"you have no request for {path}.\n{look}", "no_such_request")
        for key in keys:
            del requests[key]
        draft.record("withdraw", _asker(context), task_id, path=path)
        return Outcome("withdrawn", f"The request for {path} is closed.", {"path": path})

    return transact(context.checkout, decide)


def lend(context: Context, typed_path: str, task_id: str) -> Outcome:
    """With no task, ends the loan."""
    context.require_integrator("lend a shared artifact")
    path = context.path_from_root(typed_path)

    def decide(draft: Draft) -> Outcome:
        state, loans = draft.state, draft.state.records["loans"]
        if not task_id:
            if loan := loans.pop(path, None):
                draft.record("end_loan", context.name, loan["task"], path=path)
            return Outcome("ended", f"{path} is not lent to anyone.", {"path": path})
        task = state.task(task_id)
        require_held(task)
        _require_lendable(state, path, task)
        loans[path] = Loan(task=task.id)
        answered = state.records["requests"].get(key := f"{task.id}:{path}")
        if answered and "patch" not in answered:
            del state.records["requests"][key]
        draft.record("lend", context.name, task.id, path=path)
        text = f"Until it ends, task {task.id} (owner {task.owner}) alone may write {path}."
        return Outcome("lent", text, {"path": path, "task": task.id})

    return transact(context.checkout, decide)


def _require_lendable(state: State, path: str, task: Task) -> None:
    if not state.board.shared_pattern(path) and not state.isolation_gate().is_shared(
        state.tree.compile(path)
    ):
        look = step("To see whose it is", command("taskfence", "who", path))
        raise Refused(f"{path} is not a shared artifact.\n{look}", "shared_artifact_not_declared")
    for lent, loan in state.records["loans"].items():
        borrower = state.tasks.get(loan["task"])
        overlaps = witness(state.tree.compile(lent), state.tree.compile(path))
        if borrower and borrower.holds and borrower.id != task.id and overlaps:
            end = step("To end that loan first", command("taskfence", "lend", lent, "--end"))
            raise Refused(f"{lent} is lent to task {borrower.id}.\n{end}", "already_lent")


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
        raise TaskfenceError(
            f"a patch goes in with one task, and you hold {listed(own)}.", "Name it with --task ID."
        )
    return state.tasks[own[0]] if len(own) == 1 else None


def _review_patch(context: Context, path: str, patch: bytes) -> str:
    how = f"Make one from an edited copy: diff -u --label a/{path} --label b/{path} {path} COPY"
    if len(patch) > MAX_PATCH_BYTES:
        raise TaskfenceError(
            "a patch may be at most 8 MiB.", "Ask the integrator to lend you the file instead."
        )
    try:
        others = other_paths_in(context.checkout.git, patch, path)
    except GitError as error:
        raise TaskfenceError(f"--patch holds no unified diff ({error.reason}).", how) from None
    return (
        f"The patch also touches {listed(others)}, so integration will refuse it.\n{how}"
        if others
        else ""
    )
