"""The patches that come with requests, and which of them an integration applies."""

import codecs

from taskfence.core import layout
from taskfence.core.errors import TaskfenceError
from taskfence.core.records import Request
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo.git import GitError
from taskfence.repo.state import State
from taskfence.repo.tree_builder import other_paths_in
from taskfence.workflows.context import Context

MAX_PATCH_BYTES = 8 << 20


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
