"""gh: most of it only talks to the server, and the rest runs git."""

from __future__ import annotations

from .. import effects
from ..command import Command, Options
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status
    from .git_repository import GitRun

_OPTIONS = (
    "R|repo= b|body|branch= t|subject= F|body-file= A|author-email= match-head-commit= comment= "
    "source= d|delete-branch f|force"
)
_ON_THE_SERVER = """
    api auth browse cache gist gpg-key help issue label org pr project release repo ruleset run
    search secret ssh-key status variable version workflow
"""
_WRITING_HERE = ("checkout", "clone", "co", "develop", "download", "fork", "sync", UNKNOWN)
_USUAL_TRUNKS = ("main", "master")


def gh(command: Command) -> Status:
    options = Options(command.args, _OPTIONS)
    words = ["pr", *options.operands] if options.operands[:1] == ["co"] else options.operands
    group, verb, subject = [*words, "", "", ""][:3]
    deletes = group == "pr" and verb in ("merge", "close") and options.has("d")
    makes_clone = group == "repo" and verb in ("create", "new")
    writes_here = verb in _WRITING_HERE or deletes or makes_clone or options.has("o output editor")
    if group in _ON_THE_SERVER.split() and not writes_here:
        return None
    from .git_repository import GitRun

    git = GitRun(command.shell)
    command.shell.opaque()
    if deletes:
        _delete_branch(git, options, subject, is_merged=verb == "merge")
    elif group == "pr" and verb in ("checkout", "co"):
        _switch(git)
        if options.has("f"):
            branch = options.value("b") or _branch_of(subject)
            git.change(effects.MOVE, branch, f"origin/{branch}", remote="origin", forced=True)
    elif (group, verb) == ("issue", "develop") and options.has("c checkout"):
        _switch(git)
    elif (group, verb, subject) == ("repo", "sync", "") and options.has("f"):
        branch = options.value("b") or _default_branch(git)
        if branch == git.branch:
            git.act(effects.DISCARD)
        git.change(effects.MOVE, branch, f"origin/{branch}", remote="origin", forced=True)
    return None


def _delete_branch(git: GitRun, options: Options, subject: str, is_merged: bool) -> None:
    branch = _branch_of(subject) if subject else git.branch
    if not is_merged:
        git.change(effects.PUSH, branch, remote="origin")
    if options.has("R auto"):  # It leaves the clone alone.
        return
    if branch in (UNKNOWN, git.branch) and git.branch != _default_branch(git):
        _switch(git)
    git.change(effects.MOVE, branch, remote="origin", forced=True)


def _switch(git: GitRun) -> None:
    git.change(effects.ENTER, UNKNOWN)
    git.act(effects.SWITCH, target=UNKNOWN)


def _branch_of(pull_request: str) -> str:
    """Only the server knows the branch of one that is given by its number or address."""
    is_named = not (pull_request.lstrip("#").isdigit() or "://" in pull_request)
    return pull_request.rpartition(":")[2] if pull_request and is_named else UNKNOWN


def _default_branch(git: GitRun) -> str:
    known = git.ask("for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/origin/HEAD")
    return "".join(known or ()) or (git.branch if git.branch in _USUAL_TRUNKS else "main")
