"""What git commands do to branches: commits that they add, rewrite, or take off a remote."""

from __future__ import annotations

from .. import effects
from ..command import Options
from ..effects import ENTER, MERGE, MOVE, PUSH, REBASE, RENAME, TAKE_STASH, UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .git_repository import GitRun

_HEADS = "refs/heads/"
_BRANCH = (
    "d|delete D f|force m|move M c|copy C r|remotes t|track? q|quiet u|set-upstream-to= "
    "contains= no-contains= merged= no-merged= points-at= format= sort= create-reflog"
)
_REBASE = (
    "onto= i|interactive x|exec= s|strategy= X|strategy-option= empty= C= whitespace= "
    "abort continue skip quit edit-todo show-current-patch root"
)
_PUSH = (
    "f|force force-with-lease? d|delete all|branches n|dry-run o|push-option= repo= prune tags "
    "receive-pack|exec="
)
_FETCH = (
    "f|force dry-run depth= deepen= shallow-since= j|jobs= o|server-option= upload-pack= refmap= "
    "s|strategy= X|strategy-option="
)
_EDITORS_THAT_CHANGE_NOTHING = ("", ":", "true", "cat", "touch")


def switch(git: GitRun, options: Options) -> None:
    start = "".join(options.operands[:1])
    if name := "".join(options.values("b B c C orphan")[-1:]):
        git.change(MOVE, name, start or "HEAD", forced=options.has("B C"))
        git.change(ENTER, name, "" if options.has("orphan") else start or "HEAD")
    elif options.has("d"):
        git.change(ENTER, to=start or "HEAD")
    elif start not in ("", "HEAD", "@"):
        git.change(ENTER, start)


def _branch(git: GitRun, args: list[str]) -> None:
    options = Options(args, _BRANCH, abbreviate=True)
    names, forced = options.operands, options.has("f D M C")
    if options.has("d D"):
        for name in names if forced and not options.has("r") else ():
            git.change(MOVE, name, forced=True)
    elif options.has("m M c C") and names:
        source = names[0] if names[1:] else "HEAD"
        git.change(RENAME if options.has("m M") else MOVE, names[-1], source, forced=forced)
    elif names and options.has_only("f t no-t q create-reflog"):
        git.change(MOVE, names[0], "".join(names[1:2]) or "HEAD", forced=forced)


def _update_ref(git: GitRun, args: list[str]) -> None:
    options = Options(args, "m= d|delete stdin", abbreviate=True)
    updates = [["delete" if options.has("d") else "update", *options.operands]]
    if options.has("stdin"):
        text = git.shell.read("-")
        updates = [["delete", UNKNOWN]] if UNKNOWN in text else [*map(str.split, text.splitlines())]
    for verb, ref, to in ([*update, "", "", ""][:3] for update in updates):
        if verb != "delete" and not (verb == "update" and to):
            continue
        if ref == "refs/stash" and verb == "delete":
            git.act(TAKE_STASH, everything=True)
        elif ref == "HEAD" or ref.startswith((_HEADS, UNKNOWN)):
            name = "" if ref == "HEAD" else ref.removeprefix(_HEADS)
            git.change(MOVE, name, "" if verb == "delete" else to, forced=True)


def _symbolic_ref(git: GitRun, args: list[str]) -> None:
    name, target = [*Options(args, "m=").operands, "", ""][:2]
    if name == "HEAD" and target:
        git.change(ENTER, target.removeprefix(_HEADS))


def _reflog(git: GitRun, args: list[str]) -> None:
    """The list of stashes is a reflog."""
    options = Options(args, "n|dry-run all expire= expire-unreachable=", abbreviate=True)
    verb, *refs = options.operands or [""]
    stashes = [ref.removeprefix("refs/") for ref in refs if ref.split("@")[0].endswith("stash")]
    empties = verb == "drop" or (verb == "expire" and options.has("expire"))
    if options.has("n"):
        return
    if verb == "delete":
        for stash in stashes:
            git.act(TAKE_STASH, target=stash)
    elif empties and (stashes or options.has("all")):
        git.act(TAKE_STASH, everything=True)


def _rebase(git: GitRun, args: list[str]) -> None:
    options = Options(args, _REBASE, abbreviate=True)
    if options.has("abort"):
        git.change(effects.ABANDON)
    elif options.has("skip"):
        git.change(effects.SKIP, to="REBASE_HEAD")
    elif options.has("edit-todo") and _edits_the_steps(git):
        git.change(effects.SKIP)
    if options.has("abort continue skip quit edit-todo show-current-patch"):
        return
    upstream, name = [*[""] * options.has("root"), *options.operands, "", ""][:2]
    if name not in ("", "HEAD"):
        git.change(ENTER, name)
    chooses = options.value("s") == "ours" or (options.has("i") and _edits_the_steps(git))
    if chooses or (options.has("onto") and not options.has("root")):
        since = "" if options.has("root") else upstream or "@{upstream}"
        git.change(REBASE, to=options.value("onto"), since=since, forced=chooses)


def _edits_the_steps(git: GitRun) -> bool:
    """An editor that the line did not choose is interactive, and an agent cannot work it."""
    shell = git.shell
    editor = (
        shell.exported_text("GIT_SEQUENCE_EDITOR")
        or git.setting("sequence.editor")
        or shell.exported_text("GIT_EDITOR")
        or dict(shell.git_settings).get("core.editor")
        or shell.exported_text("EDITOR")
    )
    return editor not in _EDITORS_THAT_CHANGE_NOTHING


def _fetch(git: GitRun, args: list[str]) -> None:
    options = Options(args, _FETCH, abbreviate=True)
    remote, *refspecs = options.operands or [""]
    for refspec in () if options.has("dry-run") else refspecs:
        source, _, target = refspec.removeprefix("+").partition(":")
        if (options.has("f") or refspec.startswith("+")) and (name := _branch_name(target)):
            to = source if remote == "." else f"refs/remotes/{remote}/{_branch_name(source)}"
            git.change(MOVE, name, to, remote=remote, forced=True)
        elif remote == "." and (name := _branch_name(target)):
            git.change(MERGE, name, source)


def _push(git: GitRun, args: list[str]) -> None:
    options = Options(args, _PUSH, abbreviate=True)
    if options.has("n"):
        return
    remote, *refspecs = options.operands or [options.value("repo") or _usual_remote(git)]
    if options.has("d"):
        refspecs = [f":{name}" for name in refspecs]
    elif options.has("all") or git.is_on(f"remote.{remote}.mirror"):
        refspecs = [":" if options.has("all") else f"+{_HEADS}*:{_HEADS}*"]
    elif not refspecs and not options.has("tags"):
        is_matching = git.setting("push.default") == "matching"
        refspecs = git.settings(f"remote.{remote}.push") or [":" if is_matching else git.branch]
    for typed in refspecs:
        refspec = typed if ":" in typed else _with_target(git, remote, typed)
        source, _, target = refspec.removeprefix("+").partition(":")
        is_forced = options.has("f force-with-lease") or "+" in (typed[:1], refspec[:1])
        if "*" in target or not (source or target):
            if is_forced:
                git.change(PUSH, "*", "HEAD", remote=remote)
            if options.has("prune"):
                git.change(PUSH, "*", remote=remote)
        elif (is_forced or not source) and (name := _branch_name(target)):
            git.change(MOVE if remote == "." else PUSH, name, source, remote=remote, forced=True)
        elif remote == "." and (name := _branch_name(target)):
            git.change(MERGE, name, source)


def _usual_remote(git: GitRun) -> str:
    own = f"branch.{git.branch}"
    return git.setting(f"{own}.pushRemote", "remote.pushDefault", f"{own}.remote") or "origin"


def _with_target(git: GitRun, remote: str, refspec: str) -> str:
    """The configuration says where a branch goes that is pushed by its name alone."""
    source = refspec.removeprefix("+")
    if source in ("HEAD", "@"):
        return f"HEAD:{git.branch}"
    name = source.removeprefix(_HEADS)
    for configured in git.settings(f"remote.{remote}.push"):
        before, star, after = configured.removeprefix("+").partition(":")[0].partition("*")
        for ref in (_HEADS + name, name) if ":" in configured else ():
            if (ref.startswith(before) and ref.endswith(after)) if star else ref == before:
                return configured.replace("*", ref.removeprefix(before).removesuffix(after))
    follows = git.setting("push.default") in ("upstream", "tracking")
    return f"{source}:{(follows and git.setting(f'branch.{name}.merge')) or source}"


def _branch_name(ref: str) -> str:
    """Nothing for a tag or any other ref. A pattern may stand for any branch."""
    name = ref.removeprefix(_HEADS).removeprefix("heads/")
    return "" if name.startswith("refs/") else name.replace("*", UNKNOWN)


def _filter(git: GitRun, args: list[str]) -> None:
    if not Options(args).has("analyze dry-run"):
        git.act(effects.DISCARD)
        git.change(REBASE, forced=True)
    git.shell.opaque()


SUBCOMMANDS = {
    "branch": _branch,
    "fetch": _fetch,
    "filter-branch": _filter,
    "filter-repo": _filter,
    "pull": _fetch,
    "push": _push,
    "rebase": _rebase,
    "reflog": _reflog,
    "symbolic-ref": _symbolic_ref,
    "update-ref": _update_ref,
}
