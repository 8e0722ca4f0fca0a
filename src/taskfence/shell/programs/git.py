"""git: its global options, configuration and aliases, and which subcommands only read."""

from __future__ import annotations

from .. import effects
from ..command import Command, Options
from ..effects import UNKNOWN
from ..state import UNDECIDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status
    from .git_repository import GitRun

_GLOBAL = "C= c= config-env= git-dir= work-tree= namespace= attr-source= exec-path?"
_READING = """
    annotate blame cat-file check-attr check-ignore check-ref-format cherry count-objects describe
    diff diff-files diff-index diff-tree for-each-ref fsck grep help log ls-files ls-remote ls-tree
    merge-base merge-tree name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref
    status var verify-commit verify-tag version whatchanged
"""
_NAMING_THE_BRANCH = ("--show-current", "--abbrev-ref")
# Git hands these flags on to whatever it runs as variables, as it does its settings.
_VARIABLES = {
    "git-dir": "GIT_DIR",
    "work-tree": "GIT_WORK_TREE",
    "icase-pathspecs": "GIT_ICASE_PATHSPECS",
    "literal-pathspecs": "GIT_LITERAL_PATHSPECS",
}
# With these options, or with settings that end so, git runs a program or moves its own folder.
_BEYOND_GIT = (
    *("--exec", "--ext-diff", "--open-files-in-pager", "--receive-pack", "--separate-git-dir"),
    "--upload-pack",
)
_COMMAND_SETTINGS = ("command", ".clean", ".external", ".fsmonitor", ".smudge", ".textconv")


def git(command: Command) -> Status:
    if (folders := command.shell.possible_folders) and UNKNOWN not in folders:
        for folder in folders:
            command.shell.inside(folder).run_program(["git", *command.args])
        return None
    options = Options(command.args, _GLOBAL, permute=False)
    if not options.operands:
        return None
    shell = command.shell.fork()
    for folder in options.values("C"):
        shell.enter(folder or ".")
    subcommand, *args = options.operands
    if _runs_a_program(options, subcommand, args):
        shell.opaque()
    if subcommand in _READING.split() or [subcommand, *args] == ["branch", "--show-current"]:
        return _read(command, shell, subcommand, args)
    if args[:1] not in (["--help"], ["-h"]) and args[-1:] != ["--help"]:
        from .git_changes import change
        from .git_repository import GitRun

        for name, equals, value in (each.partition("=") for each in options.values("c")):
            shell.git_settings += ((name, value if equals else "true"),)
        for name, _, variable in (each.partition("=") for each in options.values("config-env")):
            shell.git_settings += ((name, shell.text_of(variable)),)
        for flag in _VARIABLES.keys() & options.given:
            shell.assign(_VARIABLES[flag], options.value(flag) or "1", export=True)
        run = GitRun(shell, shell.exported_text("GIT_DIR"), shell.exported_text("GIT_WORK_TREE"))
        if not change(run, subcommand, args):
            return _run_alias(command, run, shell, subcommand, args)
    return None


def _runs_a_program(options: Options, subcommand: str, args: list[str]) -> bool:
    flags = (*_BEYOND_GIT, "-O") if subcommand == "grep" else _BEYOND_GIT
    settings = (each.lower().partition("=") for each in options.values("c config-env"))
    return any(arg.startswith(flags) for arg in args) or any(
        key.endswith(_COMMAND_SETTINGS) and value not in ("", "false") for key, _, value in settings
    )


def _run_alias(command: Command, run: GitRun, shell: Shell, name: str, args: list[str]) -> Status:
    from .git_repository import top_level
    from .wrappers import split_words

    text = "" if UNKNOWN in name else run.setting(f"alias.{name}")
    if not text:
        run.shell.opaque()
        return None
    command.prints = ""
    if text.startswith("!"):
        script = run.shell.inside(top_level(run.shell))
        script.variables["@"], script.options = args, frozenset()
        return script.run_script(text[1:] + (' "$@"' if args else ""))
    return shell.run_program(["git", *split_words(shell, text), *args])


def _read(command: Command, shell: Shell, subcommand: str, args: list[str]) -> Status:
    options = Options(args, "output= S= G= e= grep=")
    shell.write(options.value("output"))
    if subcommand == "rev-parse" and args == ["--show-toplevel"]:
        command.prints = (shell.nearest(shell.cwd, ".git") or UNKNOWN) + "\n"
    elif subcommand in ("branch", "merge-base", "rev-parse"):
        moves = [change.kind for change in shell.world.effects.refs]
        names_branch = any(arg in _NAMING_THE_BRANCH for arg in args)
        if not (effects.ENTER in moves if names_branch else moves):
            command.prints = lambda: "".join(shell.ask_git(subcommand, *args) or [UNKNOWN]) + "\n"
    is_search = subcommand in ("check-ignore", "diff", "grep", "ls-files")
    return UNDECIDED if is_search and (shell.found_items or options.has("q quiet")) else None
