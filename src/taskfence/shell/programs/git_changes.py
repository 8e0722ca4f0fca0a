"""The git subcommands that change the index, the working tree or history."""

from __future__ import annotations

from .. import effects
from ..command import Command, Options
from ..disk import FILE, FOLDER
from ..effects import UNKNOWN
from . import git_history, guard
from .git_repository import is_path, is_true, top_level, tracked_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..state import Shell
    from .git_repository import GitRun

# These change the repository's own records, and no file of the working tree.
_BOOKKEEPING = """
    commit-tree config gc hash-object maintenance mktree notes pack-refs prune remote repack tag
    update-index write-tree
"""
# These make a change of the caller's choosing, in files that only git can tell.
_APPLYING = ("am", "cherry-pick", "revert")
_RECORDING = (*_APPLYING, "merge", "pull", "push", "rebase")
# The operands that name what the current branch gains.
_REVISIONS = {
    "cherry-pick": slice(None),
    "merge": slice(None),
    "pull": slice(1, None),
    "rebase": slice(1),
}
_PATHSPECS = " pathspec-from-file= pathspec-file-nul n|dry-run"
_CHECKING_OUT = " recurse-submodules? conflict= pathspec-from-file= pathspec-file-nul"


def change(git: GitRun, subcommand: str, args: list[str]) -> bool:
    """False for a subcommand that is not known here, which may be an alias."""
    is_judged = subcommand == "commit" and git.is_plain
    guard.check_git(git.shell, subcommand, args, is_judged)
    if subcommand in git_history.SUBCOMMANDS:
        git_history.SUBCOMMANDS[subcommand](git, args)
    if subcommand in _SUBCOMMANDS:
        spec, handler = _SUBCOMMANDS[subcommand]
        handler(git, Options(args, spec, abbreviate=True))
    elif subcommand in _RECORDING:
        _record(git, subcommand, Options(args, guard.MERGE_OPTIONS, abbreviate=True))
    elif subcommand == "apply":
        from .diffs import git_apply

        git_apply(git.shell, args)
        if args in (["-R"], ["--reverse"], ["-R", "-"]):
            _reverse_a_diff(git)
    elif subcommand in ("submodule", "sparse-checkout"):
        from .git_parts import sparse_checkout, submodule

        (submodule if subcommand == "submodule" else sparse_checkout)(git, args)
    elif subcommand == "init":
        git.shell.disk.unsure = True
    else:
        return subcommand in git_history.SUBCOMMANDS or subcommand in _BOOKKEEPING.split()
    return True


def _reverse_a_diff(git: GitRun) -> None:
    """`git diff PATH... | git apply -R` is a discard."""
    match git.shell.stdin.sources:
        case [Command(name="git", args=["diff", *words])]:
            paths = [each for each in words if each not in ("HEAD", "--")]
            if all(map(git.shell.kind, paths)):
                git.act(effects.DISCARD, paths)


def _record(git: GitRun, subcommand: str, options: Options) -> None:
    if subcommand == "merge" and options.has("continue"):
        git.act(effects.COMMIT)
        return
    if options.has("abort skip"):
        git.act(effects.ABORT, everything=subcommand == "rebase")
    elif _stashes_first(git, subcommand, options):
        git.act(effects.DISCARD, is_autostash=True)
    git.act(effects.RECORD, target=subcommand)
    git.shell.disk.unsure |= subcommand != "push"
    for revision in options.operands[_REVISIONS.get(subcommand, slice(0))]:
        git.change(effects.MERGE, to=revision.rpartition("..")[2])
    if subcommand == "rebase":
        for script in options.values("x"):
            git.shell.run_program(["sh", "-c", script])
    if subcommand in _APPLYING or (subcommand == "rebase" and options.has("x")):
        git.shell.opaque()


def _stashes_first(git: GitRun, subcommand: str, options: Options) -> bool:
    is_settled = options.has("autostash no-autostash continue quit edit-todo show-current-patch")
    if is_settled or subcommand not in ("merge", "pull", "rebase"):
        return options.has("autostash")
    if subcommand != "pull":
        return git.is_on(f"{subcommand}.autoStash")
    rebases = options.has("r") and options.value("r") != "false"
    if not options.has("r no-r"):
        rebases = git.is_on(f"branch.{git.branch}.rebase", "pull.rebase")
    return git.is_on("pull.autoStash", "rebase.autoStash" if rebases else "merge.autoStash")


def _recurses(git: GitRun, options: Options) -> bool:
    if options.has("recurse-submodules no-recurse-submodules"):
        return options.has("recurse-submodules")
    has_any = git.shell.kind(f"{top_level(git.shell)}/.gitmodules")
    return bool(has_any) and git.is_on("submodule.recurse")


def _pathspecs(shell: Shell, options: Options, skipped: int = 0) -> list[str]:
    """Each says itself how it is to be read, where a global flag or a variable has said it."""
    typed = _typed_pathspecs(shell, options, skipped)
    if is_true(shell.exported_text("GIT_ICASE_PATHSPECS")):
        return [each if each.startswith((":", UNKNOWN)) else f":(icase){each}" for each in typed]
    if is_true(shell.exported_text("GIT_LITERAL_PATHSPECS")):
        is_wild = {each: effects.is_pattern(each) and UNKNOWN not in each for each in typed}
        return [f":(literal){each}" if is_wild[each] else each for each in typed]
    return typed


def _typed_pathspecs(shell: Shell, options: Options, skipped: int) -> list[str]:
    named, file = options.operands[skipped:], options.value("pathspec-from-file")
    if not file:
        return named
    text = shell.read(file)
    if not options.has("pathspec-file-nul"):
        return named + text.splitlines()
    # Only in a file that is really on disk does a NUL stand for itself.
    is_real = file != "-" and text != UNKNOWN and not shell.disk.written(shell.path(file))
    return named + (text.rstrip("\0").split("\0") if is_real else [UNKNOWN])


def _revision_and_paths(shell: Shell, options: Options) -> tuple[str, list[str]]:
    count = options.separator
    if count is None:
        count = int(bool(options.operands) and not is_path(shell, options.operands[0]))
    count = min(count, 1)
    return "".join(options.operands[:count]), _pathspecs(shell, options, count)


def _add(git: GitRun, options: Options) -> None:
    paths = _pathspecs(git.shell, options)
    # Which hunks `-p` takes shows only in the index, where the commit is judged.
    if not options.has("n p") and (paths or options.has("A u")):
        git.act(effects.STAGE, paths, untracked=not options.has("u"), ignored=options.has("f"))


def _commit(git: GitRun, options: Options) -> None:
    if not options.has("dry-run short porcelain long"):
        target = effects.WITH_INDEX if options.has("i") else ""
        paths = _pathspecs(git.shell, options)
        everything, no_verify = options.has("a"), options.has("n")
        git.act(effects.COMMIT, paths, target, everything=everything, no_verify=no_verify)
        git.change(effects.AMEND if options.has("amend") else effects.NEW_COMMIT)


def _reset(git: GitRun, options: Options) -> None:
    revision, paths = _revision_and_paths(git.shell, options)
    if revision and not paths:
        git.change(effects.MOVE, to=revision, forced=True)
    if options.has("hard merge"):
        nested, staged_only = _recurses(git, options), not options.has("hard")
        git.act(effects.DISCARD, target=revision, nested=nested, staged_only=staged_only)
    elif not options.has("soft") and (paths or UNKNOWN not in revision):
        git.act(effects.UNSTAGE, paths)


def _restore(git: GitRun, options: Options) -> None:
    paths = _pathspecs(git.shell, options) or (["."] if options.has("p") else [])
    if paths and options.has("S"):
        git.act(effects.UNSTAGE, paths)
    if options.has("W") or not options.has("S"):
        _put_back(git, options, options.value("s"), paths)


def _put_back(git: GitRun, options: Options, revision: str, paths: list[str]) -> None:
    shell, is_undo = git.shell, revision in ("", "HEAD", "@")
    write = effects.RESTORE if is_undo else effects.CHANGE
    source = "" if is_undo or UNKNOWN in revision else revision
    sweeping = []
    for name in paths:
        path, kind = shell.path(name, follow=False), tracked_kind(shell, name)
        is_many = kind == FOLDER or name.endswith("/") or (effects.is_pattern(name) and not kind)
        # Behind a condition, `record` would only watch these.
        is_unsure = shell.is_doubtful(path) or (shell.behind_condition and not is_undo)
        if is_many or is_unsure or path == UNKNOWN:
            sweeping.append(name)
        elif shell.record(path, write, source=source):
            shell.disk.put(path, FILE)
    if sweeping:
        git.act(effects.DISCARD, sweeping, revision, nested=_recurses(git, options))


def _checkout(git: GitRun, options: Options) -> None:
    revision, paths = _revision_and_paths(git.shell, options)
    if paths:
        _put_back(git, options, revision, paths)
    elif options.has("orphan") and not (revision or options.has("f")):  # It keeps the files.
        git_history.switch(git, options)
    else:
        _switch(git, options)


def _switch(git: GitRun, options: Options) -> None:
    target = "".join(options.operands[:1])
    source = "" if options.has("orphan") else _before_the_line(git, target)
    git_history.switch(git, options)
    if options.has("f p"):
        git.act(effects.DISCARD, target=target, nested=_recurses(git, options))
    elif target not in ("", "HEAD", "@") or options.has("orphan"):
        git.act(effects.SWITCH, target=options.value("orphan", target), source=source)


def _before_the_line(git: GitRun, revision: str) -> str:
    """A name that git knows already for this commit; nothing once the line has moved HEAD."""
    done = git.shell.world.effects
    if any(each.kind == effects.RECORD and each.target != "push" for each in done.git):
        return ""
    for change in reversed(done.refs):
        if change.kind != effects.MOVE or not change.branch:
            return ""
        revision = change.to if change.branch == revision else revision
    return "" if UNKNOWN in revision else "@{-1}" if revision == "-" else revision


def _bisect(git: GitRun, options: Options) -> None:
    verb, *revisions = options.operands or ["log"]
    if verb not in ("log", "reset", "terms", "view", "visualize") and (
        verb != "start" or revisions
    ):
        git.change(effects.ENTER, UNKNOWN)
        git.act(effects.SWITCH, target=UNKNOWN)
    git.shell.opaque()


def _stash(git: GitRun, options: Options) -> None:
    named = options.operands and options.separator != 0
    verb, *operands = options.operands if named else ["push"]
    if verb in ("push", "save"):
        git.act(
            effects.STASH,
            _pathspecs(git.shell, options, 1 if named else 0) if verb == "push" else [],
            untracked=options.has("u a"),
            ignored=options.has("a"),
            staged_only=options.has("S"),
        )
    elif verb in ("pop", "drop", "apply", "branch"):
        stash = "".join(operands[verb == "branch" :][:1]) or "0"
        kind = effects.APPLY_STASH if verb == "apply" else effects.TAKE_STASH
        target = f"stash@{{{stash}}}" if stash.isdigit() else stash
        git.act(kind, target=target, drops=verb == "drop")
    elif verb == "clear":
        git.act(effects.TAKE_STASH, everything=True, drops=True)
    elif UNKNOWN in verb:
        git.act(effects.STASH, [UNKNOWN])


def _clean(git: GitRun, options: Options) -> None:
    if options.has("n"):
        return
    may_be_forced = options.has("f i") or any(each.startswith(UNKNOWN) for each in options.operands)
    if may_be_forced or not git.is_on("clean.requireForce", default=True):
        paths, unread = _pathspecs(git.shell, options), "*" if options.has("X") else ""
        if git.has_other_index:  # Whatever that one lacks is untracked.
            git.act(effects.DISCARD, paths or ["."])
        git.act(
            effects.CLEAN,
            paths,
            excluded=tuple(unread if UNKNOWN in each else each for each in options.values("e")),
            untracked=not options.has("X"),
            ignored=options.has("x X"),
            nested=len(options.values("f")) > 1,
            everything=options.has("d"),
        )


def _worktree(git: GitRun, options: Options) -> None:
    verb, target, start = [*options.operands, "", "", ""][:3]
    if verb in ("remove", "move") and target:
        git.act(effects.REMOVE_WORKTREE, target=target, everything=verb == "remove")
    elif verb == "add" and options.has("B"):
        git.change(effects.MOVE, options.value("B"), start or "HEAD", forced=True)
    git.shell.disk.unsure |= verb in ("add", "move")


def _move(git: GitRun, options: Options) -> None:
    from .copies import move_files

    if not options.has("n"):
        move_files(git.shell, options)


def _remove(git: GitRun, options: Options) -> None:
    shell = git.shell
    paths = _pathspecs(shell, options)
    if options.has("n") or not paths:
        return
    if options.has("cached"):
        git.act(effects.UNTRACK, paths)
        return
    is_unsure = UNKNOWN in shell.cwd + "".join(paths) or any(map(shell.is_doubtful, paths))
    if options.has("f") and is_unsure:
        git.act(effects.DISCARD, paths, nested=True)
    if any(effects.is_pattern(name) and not shell.kind(name, follow=False) for name in paths):
        tracked = shell.ask_git("ls-files", "-z", "--", *paths)
        paths = [UNKNOWN] if tracked is None else tracked
    for name in paths:
        if options.has("r") and shell.path(name) == top_level(shell):
            for child in set(shell.disk.names(shell.path(name))) - {".git"}:
                shell.remove(f"{name}/{child}", recursive=True)
        else:  # A submodule is one path to git, and goes whole without `-r`.
            shell.remove(name, options.has("r") or bool(shell.kind(f"{name}/.git")))


def _checkout_index(git: GitRun, options: Options) -> None:
    if not options.has_only("f a u q stdin z"):
        git.shell.opaque()
    elif options.has("f"):
        named = [UNKNOWN] if options.has("stdin") else options.operands
        _put_back(git, options, "", ["."] if options.has("a") else named)


def _read_tree(git: GitRun, options: Options) -> None:
    if options.has("u") and options.has("reset"):
        target = "".join(options.operands[-1:])
        git.act(effects.DISCARD, target=target, nested=_recurses(git, options))
    git.shell.opaque()


def _archive(git: GitRun, options: Options) -> None:
    git.shell.write(options.value("o"))


_ADD = ("A|all|no-ignore-removal u|update p|patch|i|interactive f|force" + _PATHSPECS, _add)
_SUBCOMMANDS: dict[str, tuple[str, Callable[[GitRun, Options], None]]] = {
    "add": _ADD,
    "archive": ("o|output= format= prefix=", _archive),
    "bisect": ("", _bisect),
    "checkout": ("b= B= orphan= d|detach f|force p|patch" + _CHECKING_OUT, _checkout),
    "checkout-index": ("f|force a|all u|index q|quiet stdin", _checkout_index),
    "clean": ("f|force n|dry-run i|interactive e|exclude=", _clean),
    "commit": (guard.COMMIT_OPTIONS, _commit),
    "mv": ("n|dry-run", _move),
    "read-tree": ("reset recurse-submodules?", _read_tree),
    "reset": ("hard merge soft mixed" + _CHECKING_OUT, _reset),
    "restore": ("s|source= S|staged W|worktree p|patch" + _CHECKING_OUT, _restore),
    "rm": ("cached f|force" + _PATHSPECS, _remove),
    "stage": _ADD,
    "stash": ("m|message= u|include-untracked a|all S|staged" + _PATHSPECS, _stash),
    "switch": (
        "c|create= C|force-create= orphan= d|detach f|force|discard-changes" + _CHECKING_OUT,
        _switch,
    ),
    "worktree": ("b= B= reason=", _worktree),
}
