"""What git commands do to branches: commits that they add, rewrite, or take off a remote."""

from __future__ import annotations

from ..command import Options
from ..effects import AMEND, ENTER, MOVE, NEW_COMMIT, PUSH, REBASE, UNKNOWN, RefChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell

_HEADS = "refs/heads/"
_BRANCH = (
    "d|delete D f|force m|move M c|copy C r|remotes t|track? no-track q|quiet u|set-upstream-to= "
    "contains= no-contains= merged= no-merged= points-at= format= sort="
)
_REBASE = (
    "onto= i|interactive x|exec= s|strategy= X|strategy-option= "
    "abort continue skip quit edit-todo root"
)
_PUSH = "f|force force-with-lease? d|delete all|branches n|dry-run o|push-option= repo="
_EDITORS_THAT_CHANGE_NOTHING = ("", ":", "true", "cat", "touch")


def report(shell: Shell, kind: str, branch: str = "", to: str = "", **more: str | bool) -> None:
    """One whose place or target cannot be known is left to the pre-push hook and the reflog."""
    words = (shell.cwd, branch, to, *(each for each in more.values() if isinstance(each, str)))
    if not shell.doubtful and not any(UNKNOWN in word for word in words):
        shell.world.effects.refs.append(RefChange(kind, shell.cwd, branch, to, **more))  # type: ignore[arg-type]


def commit(shell: Shell, options: Options) -> None:
    report(shell, AMEND if options.has("amend") else NEW_COMMIT)


def switch(shell: Shell, options: Options) -> None:
    start = "".join(options.operands[:1])
    if name := "".join(options.values("b B c C orphan")[-1:]):
        report(shell, MOVE, name, start or "HEAD", forced=options.has("B C"))
        report(shell, ENTER, name, "" if options.has("orphan") else start or "HEAD")
    elif options.has("d"):
        report(shell, ENTER, to=start or "HEAD")
    elif start not in ("", "HEAD", "@"):
        report(shell, ENTER, start)


def branch(shell: Shell, args: list[str]) -> None:
    options = Options(args, _BRANCH, abbreviate=True)
    names, forced = options.operands, options.has("f D M C")
    if options.has("d D"):
        for name in names if forced and not options.has("r") else ():
            report(shell, MOVE, name, forced=True)
    elif options.has("m M c C"):
        if names:
            report(shell, MOVE, names[-1], names[0] if names[1:] else "HEAD", forced=forced)
    elif names and options.has_only("f t no-track q"):
        report(shell, MOVE, names[0], "".join(names[1:2]) or "HEAD", forced=forced)


def update_ref(shell: Shell, args: list[str]) -> None:
    options = Options(args, "m= d|delete")
    ref, to = [*options.operands, "", ""][:2]
    if (ref == "HEAD" or ref.startswith(_HEADS)) and (to or options.has("d")):
        name = "" if ref == "HEAD" else ref.removeprefix(_HEADS)
        report(shell, MOVE, name, "" if options.has("d") else to, forced=True)


def rebase(shell: Shell, args: list[str]) -> None:
    options = Options(args, _REBASE, abbreviate=True)
    if options.has("abort continue skip quit edit-todo root"):
        return
    upstream, name = [*options.operands, "", ""][:2]
    if name not in ("", "HEAD"):
        report(shell, ENTER, name)
    editor = shell.text_of("GIT_SEQUENCE_EDITOR") if "GIT_SEQUENCE_EDITOR" in shell.exported else ""
    edits = options.has("i") and editor not in _EDITORS_THAT_CHANGE_NOTHING
    if edits or options.has("onto"):
        since = upstream or "@{upstream}"
        report(shell, REBASE, to=options.value("onto"), since=since, forced=edits)


def push(shell: Shell, args: list[str]) -> None:
    options = Options(args, _PUSH, abbreviate=True)
    remote, *refspecs = options.operands or [options.value("repo")]
    is_forced = options.has("f force-with-lease")
    if options.has("n"):
        return
    if is_forced and not refspecs:
        report(shell, PUSH, "*" if options.has("all") else "", "HEAD", remote=remote)
    for refspec in refspecs:
        source, colon, target = refspec.removeprefix("+").partition(":")
        name = (target if colon else source).removeprefix(_HEADS)
        source = "" if options.has("d") else source
        if name and (is_forced or refspec.startswith("+") or not source):
            report(shell, PUSH, name, source, remote=remote)


SUBCOMMANDS = {"branch": branch, "push": push, "rebase": rebase, "update-ref": update_ref}
