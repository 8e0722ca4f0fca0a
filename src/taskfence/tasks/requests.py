"""Open requests, and which of their patches an integration applies."""

from collections.abc import Iterable

from taskfence.core.actor import named
from taskfence.core.ownership import Fence
from taskfence.core.patterns.overlap import lies_within
from taskfence.core.records import Request
from taskfence.core.tasks import Task
from taskfence.store.state import State
from taskfence.tasks import branches
from taskfence.tasks.context import Context


def is_applicable(state: State, request: Request) -> bool:
    """Only a shared artifact is the integrator's to patch. Other requests wait for their owners."""
    path = request["path"]
    is_shared = bool(state.board.shared_pattern(path)) and not state.board.is_policy(path.lower())
    return is_shared and "patch" in request and request["task"] is not None


def requested_patches(state: State, task: Task) -> dict[str, Request]:
    """The requests that integrating the task answers, by their keys."""
    applied = merged_patches(state, task)
    return {
        key: request
        for key, request in state.records["requests"].items()
        if request["task"] == task.id and is_applicable(state, request) and key not in applied
    }


def merged_patches(state: State, task: Task) -> list[str]:
    """The requests that went in by a pull request, whose squash may have lost their trailers."""
    proposal, requests = branches.merged_proposal(state, task), state.records["requests"]
    patches = proposal["patches"] if proposal else {}
    return [key for key, at in patches.items() if key in requests and requests[key]["at"] == at]


def patch_bytes(request: Request) -> bytes:
    return request["patch"].encode("utf-8", "surrogateescape")


def request_key(request: Request) -> str:
    """A second request for one path, by one task, replaces the first."""
    asker = request["task"] or f"@{request['by']}"
    return f"{asker}:{request['path']}"


def addressee(state: State, path: str) -> str:
    """Whoever may write the path now; it follows the path when its owner changes."""
    violation = Fence(state.board, named(state.board, "")).judge(path)
    return (violation.owner if violation else "") or state.project.integrator


def not_covered(state: State, task: Task, patterns: Iterable[str]) -> list[str]:
    held = [state.tree.compile(text) for text in task.terms.exclusive_paths]
    return [text for text in patterns if not lies_within(state.tree.compile(text), held)]


def unanswered(state: State) -> list[Request]:
    """A request to widen a task needs no closing: the contract answers it, or the task's end."""

    def stands(request: Request) -> bool:
        if "widen" not in request:
            return True
        task = state.tasks.get(request["task"] or "")
        return bool(task and task.holds and not_covered(state, task, request["widen"]))

    return list(filter(stands, state.records["requests"].values()))


def open_requests(state: State) -> list[dict[str, object]]:
    return [
        {
            **{key: value for key, value in request.items() if key not in ("patch", "base")},
            "to": addressee(state, request["path"]),
            "has_patch": "patch" in request,
        }
        for request in sorted(unanswered(state), key=lambda request: request["at"])
    ]


def requests_for(state: State, path: str, task_id: str) -> dict[str, Request]:
    return {
        key: request
        for key, request in state.records["requests"].items()
        if request["path"] == path and task_id in ("", request["task"])
    }


def withdraw_argv(context: Context, request: Request) -> tuple[str, ...]:
    return context.own_argv(*words_about(context, request), "--withdraw")


def words_about(context: Context, request: Request) -> tuple[str, ...]:
    task = ("--task", request["task"]) if request["task"] else ()
    return "request", context.as_typed(request["path"]), *task
