"""Asks git which files a search would list, as in `git ls-files | xargs sed -i`."""

from __future__ import annotations

import os

from ..command import Options
from ..disk import FOLDER
from ..effects import UNKNOWN
from ..escapes import NUL
from ..globs import matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..command import Command
    from ..state import Shell

_MATCHING = (
    "e|regexp= i|ignore-case w|word-regexp E|extended-regexp F|fixed-strings P|perl-regexp "
    "l|files-with-matches|name-only"
)
_SHARED_WITH_GIT = ("i", "w", "I", "E", "F", "P")
# subcommand: (its options, those that are safe to pass on, the one that makes it list names)
_GIT_LISTINGS = {
    "diff": ("diff-filter= cached|staged", "name-only cached diff-filter relative z", "name-only"),
    "grep": (_MATCHING + " z|null", "e i w E F P I l z untracked", "l"),
    "ls-files": ("c|cached m|modified o|others d|deleted", "c m o d z exclude-standard", ""),
}
_GREP = _MATCHING + " r|R|recursive null|Z include= exclude= exclude-dir="
_RIPGREP = _MATCHING + " null|0 g|glob= hidden"
_DEPENDENCIES = ["node_modules", "site-packages"]


def git_listing(shell: Shell, subcommand: str, args: list[str]) -> str:
    spec, harmless, needed = _GIT_LISTINGS[subcommand]
    options = Options(args, spec)
    if not options.has_only(harmless) or (needed and not options.has(needed)):
        return UNKNOWN
    lists_changes = subcommand == "diff" or options.has("m o d")
    # Git is asked before the line runs, so it knows nothing of what the line has done by now.
    if lists_changes and (shell.disk.unsure or shell.world.effects.git):
        return UNKNOWN
    names = shell.ask_git(subcommand, "-z", *args)
    return _print(shell, names, options.has("z"))


def grep_listing(command: Command) -> str:
    """What `grep -l` prints, less the files of installed dependencies."""
    shell, options = command.shell, Options(command.args, _GREP)
    if not options.has_only("e i w E F P I l r s n null include exclude exclude-dir"):
        return UNKNOWN
    patterns, roots = _patterns_and_roots(options)
    if not options.has("r"):
        roots = [root for root in roots if shell.kind(root) != FOLDER] or [UNKNOWN]
    names = _search(shell, options, ["--no-index", "-G"], patterns, roots)

    def is_wanted(name: str) -> bool:
        *folders, base = name.split("/")
        return (
            (not options.has("include") or _is_listed(base, options.values("include")))
            and not _is_listed(base, options.values("exclude"))
            and not any(_is_listed(each, options.values("exclude-dir")) for each in folders)
        )

    return _print(shell, names and list(filter(is_wanted, names)), options.has("null"))


def ripgrep_listing(command: Command) -> str:
    shell, options = command.shell, Options(command.args, _RIPGREP)
    globs = options.values("g")
    if not options.has_only("e i w F l null g hidden"):
        return UNKNOWN
    if not options.has("l") or any(set(glob) & set("/{!") for glob in globs):
        return UNKNOWN
    names = _search(shell, options, ["--untracked", "-I", "-P"], *_patterns_and_roots(options))

    def is_wanted(name: str) -> bool:
        parts = name.split("/")
        is_hidden = any(part.startswith(".") and part.strip(".") for part in parts)
        is_chosen = not globs or _is_listed(parts[-1], globs)
        return is_chosen and (options.has("hidden") or not is_hidden)

    return _print(shell, names and list(filter(is_wanted, names)), options.has("null"))


def _patterns_and_roots(options: Options) -> tuple[list[str], list[str]]:
    if options.has("e"):
        return options.values("e"), options.operands
    return options.operands[:1] or [UNKNOWN], options.operands[1:]


def _search(
    shell: Shell, options: Options, mode: list[str], patterns: list[str], roots: list[str]
) -> list[str] | None:
    """The files below `roots` that match, spelled from their root as grep spells them."""
    typed = {shell.path(root or "."): root for root in roots or [""]}
    if UNKNOWN in typed:
        return None
    found = shell.ask_git(
        *("grep", "-lz", "--no-color", "--no-full-name", *mode),
        *(f"-{flag}" for flag in _SHARED_WITH_GIT if options.has(flag)),
        *(word for pattern in patterns for word in ("-e", pattern)),
        "--",
        *(f":(literal){path}" for path in typed),
        *(f":(exclude,glob)**/{folder}/**" for folder in _DEPENDENCIES),
    )
    return found and [_spelled(shell.path(name, follow=False), typed) for name in found]


def _spelled(path: str, typed: dict[str, str]) -> str:
    root = path
    while root not in typed and root != os.path.dirname(root):
        root = os.path.dirname(root)
    return (
        typed[root] if root == path else os.path.join(typed.get(root, root), path[len(root) + 1 :])
    )


def _is_listed(name: str, patterns: list[str]) -> bool:
    return any(matches(pattern, name) for pattern in patterns)


def _print(shell: Shell, names: list[str] | None, nul: bool) -> str:
    if names is None:
        return UNKNOWN
    shell.world.found.update(shell.path(name, follow=False) for name in names)
    return "".join(name + (NUL if nul else "\n") for name in names)
