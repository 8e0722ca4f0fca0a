"""The refs of a push, as git lists them for a pre-push or a pre-receive hook."""

from __future__ import annotations

from taskfence.core.value import Value
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.refs import HEADS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.git.process import Git


class RefUpdate(Value):
    """`old` is empty if the push creates the ref, and `new` if it deletes it."""

    ref: str
    old: str
    new: str
    source: str = ""

    @property
    def branch(self) -> str:
        """The branch that gets commits; nothing for a deletion or another kind of ref."""
        return self.ref.removeprefix(HEADS) if self.new and self.ref.startswith(HEADS) else ""

    def local_branch(self, git: Git) -> str:
        is_head = self.source == "HEAD"
        return objects.current_branch(git) if is_head else self.source.removeprefix(HEADS)

    def is_forced(self, git: Git) -> bool:
        """Whether it deletes the ref, or moves it to a commit that lacks the old one."""
        if not (self.old and self.new):
            return bool(self.old)
        old = objects.commit_id(git, self.old)
        return not (old and objects.is_ancestor(git, old, self.new))


def being_pushed(lines: Iterable[str]) -> list[RefUpdate]:
    rows = _rows(lines, "LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID")
    return [RefUpdate(ref, _id(old), _id(new), source) for source, new, ref, old in rows]


def being_received(lines: Iterable[str]) -> list[RefUpdate]:
    rows = _rows(lines, "OLD_ID NEW_ID REF")
    return [RefUpdate(ref, _id(old), _id(new)) for old, new, ref in rows]


def _id(field: str) -> str:
    """Git writes zeros for no commit."""
    return field if field.strip("0") else ""


def _rows(lines: Iterable[str], form: str) -> list[list[str]]:
    # Only the first field can hold a space, as in `HEAD@{1 day ago}`.
    gaps = form.count(" ")
    rows = [line.rsplit(" ", gaps) for line in lines]
    if any(len(row) <= gaps for row in rows):
        raise TaskfenceError(
            f"this hook's input is not git's: each line should read {form}.",
            "Pass git's standard input on to it unchanged.",
        )
    return rows
