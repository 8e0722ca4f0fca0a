"""What only a person may do: destroy the repository, take the guard out, or go around it."""

from __future__ import annotations

from taskfence.core import acts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.board import Board

COMMANDS_FOR_PEOPLE = ("grant", "uninstall")
NO_VERIFY = "--no-verify"
_SKIPPING_HOOKS = (NO_VERIFY, "SKIP=", "HUSKY=0")
_ABOUT_WHAT_INIT_ADDS = (*_SKIPPING_HOOKS, "core.hooksPath", "git config hook.*", "moving refs/")

# Names in a git directory. They hold commits, saves, and what starts the guard.
_VITAL_FOLDERS = (
    *("lfs", "logs", "modules", "objects", "refs", "reftable", "worktrees"),
    *("taskfence", "taskfence-hooks"),
)
_VITAL_FILES = ("commondir", "gitdir", "head", "packed-refs", "shallow")
_MAY_CHANGE_BUT_NOT_GO = ("config", "hooks")


def harms_repository(path: str, act: str) -> bool:
    """Whether doing this to a path can lose commits or saves, which nothing could bring back."""
    top, *names = path.lower().split("/")
    if top != ".git":
        return False
    if names[:1] == ["worktrees"] and names[1:]:
        names = names[2:]
    if not names or (names[0] in _VITAL_FOLDERS and not names[1:]):
        return act != acts.EDIT  # To edit a folder is to change the modes in it.
    if names[0].startswith("taskfence"):
        return True
    if names[-1].endswith(".lock") or names[:2] == ["refs", "remotes"]:
        return False  # A lock holds nothing, and a fetch brings the remote's refs back.
    if names[0] in _MAY_CHANGE_BUT_NOT_GO:
        return act == acts.REMOVE and not names[1:]
    return names[0] in _VITAL_FOLDERS + _VITAL_FILES


def clears_a_lock_of_gits(path: str, act: str) -> bool:
    """Anybody may do that once the lock is abandoned. Taskfence's own end with their process."""
    is_gits = path.startswith(".git/") and not harms_repository(path, act)
    return act == acts.REMOVE and is_gits and path.endswith(".lock")


def may_pose_as(board: Board, actor: Actor, name: str) -> bool:
    """An agent may spell out its own name, and no other."""
    return actor.owns(name) or (actor.is_integrator and name == board.integrator)


def may_skip_hooks(board: Board, how: str, is_on_judged_commits: bool) -> bool:
    """A commit that was judged before it runs needs no hook, until there are claims to keep.

    A push or a merge is judged in its hooks alone, and `core.hooksPath` leaves no hook at all.
    Without `init` there is no git hook of ours to skip, and no ledger to move.
    """
    if board.runs_on_defaults:
        return how.startswith(_ABOUT_WHAT_INIT_ADDS)
    is_plain_project = not (board.has_claims or board.problems)
    return how in _SKIPPING_HOOKS and is_on_judged_commits and is_plain_project


def may_sweep_unsaved(board: Board, is_own: bool, is_beyond_bounds: bool) -> bool:
    """Whether a command that does not name a file may destroy it, though there is no copy.

    An agent may clear away its own output, however large. On a full disk it must name the file.
    """
    return not board.holds or (is_own and is_beyond_bounds)
