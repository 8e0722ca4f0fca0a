"""Package managers: adding or removing a dependency writes a manifest and a lock file."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN
from . import sounds_like_formatting
from .wrappers import UV_RUN, options_before_command, run_wrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status


class Manager:
    """The verbs in `edits` write both files when given a package; those in `locks`, the lock."""

    __slots__ = ("edits", "lock", "locks", "manifest", "options", "runs")

    def __init__(
        self, manifest: str, lock: str, edits: str, locks: str, runs: str, options: str = ""
    ) -> None:
        self.manifest = manifest
        self.lock = lock
        self.edits = edits.split()
        self.locks = locks.split()
        self.runs = runs.split()
        self.options = options


_NODE = "package.json"
_PYTHON = "pyproject.toml"
_NODE_EDITS = "add install i remove rm uninstall un"
# `scope` picks a member of a workspace, whose folder only the tool can tell.
_NODE_OPTIONS = (
    "chdir|prefix|C|dir|cwd= global|g location= registry= tag= package= scope|filter|F|workspace="
)
_MANAGERS = {
    "bun": Manager(_NODE, "bun.lock", _NODE_EDITS, "update", "x", _NODE_OPTIONS),
    "bundle": Manager("Gemfile", "Gemfile.lock", "add remove", "update lock", "exec"),
    "cargo": Manager(
        "Cargo.toml",
        "Cargo.lock",
        "add remove rm",
        "update generate-lockfile",
        "",
        "scope|p|package|manifest-path= F|features= path= git= rename= dry-run|n",
    ),
    "composer": Manager("composer.json", "composer.lock", "require remove", "update", ""),
    "go": Manager("go.mod", "go.sum", "get", "", "", "chdir|C="),
    "npm": Manager(
        _NODE,
        "package-lock.json",
        _NODE_EDITS + " r",
        "update up",
        "exec x",
        _NODE_OPTIONS[:-1] + "|w=",
    ),
    "pdm": Manager(_PYTHON, "pdm.lock", "add remove", "lock update", "run", "G|group="),
    "pipenv": Manager("Pipfile", "Pipfile.lock", "install uninstall", "lock update", "run", "r="),
    "pipx": Manager("", "", "", "", "run", "spec= python="),
    "pnpm": Manager(_NODE, "pnpm-lock.yaml", _NODE_EDITS, "update up", "exec dlx", _NODE_OPTIONS),
    "poetry": Manager(
        _PYTHON, "poetry.lock", "add remove", "lock update", "run", "chdir|C|directory= G|group="
    ),
    "uv": Manager(
        _PYTHON, "uv.lock", "add remove", "lock", "run", UV_RUN + " r= optional= script="
    ),
    "yarn": Manager(_NODE, "yarn.lock", "add remove", "upgrade up", "exec dlx", _NODE_OPTIONS),
}
_SAVES_NOTHING = "global dry-run no-save check check-exists locked h help"
_KEEPS_LOCK = "no-package-lock no-lockfile frozen"
# The starts of the long options of `install` that are known to take no value.
_SWITCHES = (
    *("--save", "--no-", "--dev", "--exact", "--optional", "--peer", "--force", "--legacy-"),
    *("--ignore-scripts", "--prefer-", "--silent", "--quiet", "--verbose"),
)
# These run an installed tool when they do not know the verb.
_RUN_BY_DEFAULT = ("yarn", "pnpm", "bun")
_INSTALLED_TOOLS = ("prettier", "eslint", "biome", "jest", "vitest", "taskfence")


def manager(command: Command) -> Status:
    """It is always watched: it may bring a lock file up to date, or run a package's scripts."""
    shell = command.shell
    before = shell.world.watched_runs
    status = _follow(command, _MANAGERS[command.name])
    if shell.world.watched_runs > before:  # `uv run pytest` is as much a test run as `pytest`.
        shell.watch()
    else:
        shell.opaque()
    if sounds_like_formatting(command):
        from .formatters import watch_worktrees

        watch_worktrees(command)
    return status


def _follow(command: Command, tool: Manager) -> Status:
    args = [arg for arg in command.args if command.name != "cargo" or not arg.startswith("+")]
    leading = Options(args, tool.options, permute=False)
    verb, *rest = leading.operands or [""]
    if verb not in (*tool.edits, *tool.locks, *tool.runs) and verb in _possible_values(args):
        verb, *rest = Options(rest, tool.options, permute=False).operands or [""]
    if (command.name, verb, rest[:1]) == ("uv", "tool", ["run"]):
        verb, *rest = rest
    if verb in tool.runs:
        return _run(command, leading, options_before_command(command, rest, tool.options))

    options = Options(args, tool.options)
    shell = command.shell.inside(options.value("chdir") or options.value("project"))
    packages = set(Options(rest, tool.options).operands)
    if verb in ("install", "i"):  # With no package, these only fetch what is listed.
        packages -= _possible_values(rest)
    tidies = (command.name, verb, rest[:1]) == ("go", "mod", ["tidy"])
    edits = tidies or (verb in tool.edits and bool(packages or options.value("r")))
    if edits or verb in tool.locks:
        _save(shell, tool, options, edits)
    elif verb == "fmt" and command.name in ("cargo", "go"):
        from .formatters import formatter

        if command.name == "cargo":  # it formats the whole package, wherever in it one stands
            shell.enter(shell.nearest(shell.cwd, tool.manifest) or ".")
        argv = [command.program, verb, *(arg for arg in rest if arg != "--")]
        return formatter(Command(shell, command.name, argv))
    elif command.name in _RUN_BY_DEFAULT and verb in _INSTALLED_TOOLS:
        return run_wrapped(command, shell, [verb, *rest])
    return None


def _possible_values(args: list[str]) -> set[str]:
    """The words that follow a long option, which may be its value. npm has a hundred of those."""
    return {
        word
        for option, word in zip(args, args[1:], strict=False)  # noqa: RUF007
        if option.startswith("--") and option != "--" and "=" not in option
        if not option.startswith(_SWITCHES)
    }


def _run(command: Command, leading: Options, options: Options) -> Status:
    shell = command.shell.inside(leading.value("chdir")).inside(options.value("chdir"))
    if leading.has("scope") or options.has("scope"):
        shell.enter(UNKNOWN)
    if command.name in ("pdm", "pipenv", "poetry", "uv"):
        shell.forget_environment()
    argv = options.operands
    if options.has("m module"):
        argv = ["python", "-m", *argv]
    elif argv and (argv[0].endswith(".py") or argv[0] == "-"):
        argv = ["python", *argv]
    return run_wrapped(command, shell, argv)


def _save(shell: Shell, tool: Manager, options: Options, edits: bool) -> None:
    if options.has(_SAVES_NOTHING) or options.value("location") == "global":
        return
    if options.has("script"):
        shell.write(options.value("script"), in_place=True)
        return
    project = shell.nearest(shell.cwd, tool.manifest) or shell.cwd
    if edits:
        member_unknown = options.has("scope") or (tool.lock == "uv.lock" and options.has("package"))
        shell.write(UNKNOWN if member_unknown else f"{project}/{tool.manifest}", in_place=True)
    if not options.has(_KEEPS_LOCK):
        # The members of a workspace share the lock file at its root.
        shell.write(f"{shell.nearest(project, tool.lock) or project}/{tool.lock}", in_place=True)
