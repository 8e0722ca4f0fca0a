"""What each program does to files. A family is imported only when one of its names is run."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..state import Shell, Status

    Handler = Callable[[Command], Status]

# "module.function": the programs that it handles. Any other is sought in `formatters`.
_HANDLERS = {
    "archives.compress": "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd",
    "archives.tar": "tar gtar bsdtar",
    "archives.unzip": "unzip",
    "archives.zip_files": "zip",
    "awk.awk": "awk gawk mawk nawk",
    "builtins.change_folder": "cd chdir pushd popd",
    "builtins.constant": "true false :",
    "builtins.evaluate": "eval trap",
    "builtins.execute": "exec",
    "builtins.job_control": "disown wait",
    "builtins.leave": "exit return break continue",
    "builtins.set_options": "set shopt",
    "builtins.source": "source .",
    "conditions.test": "test [",
    "copies.copy": "cp gcp",
    "copies.install": "install",
    "copies.link": "ln",
    "copies.move": "mv gmv",
    "copies.rsync": "rsync",
    "diffs.apply_patch": "apply_patch applypatch",
    "diffs.patch": "patch",
    "editors.editor": "ed ex vi vim nvim",
    "files.dd": "dd",
    "files.make_folder": "mkdir",
    "files.make_temporary": "mktemp",
    "files.remove": "rm unlink trash trash-put",
    "files.remove_folder": "rmdir",
    "files.tee": "tee sponge",
    "files.touch": "touch",
    "find.find": "find gfind",
    "git.git": "git hub",
    "github.gh": "gh",
    "guard.taskfence": "taskfence",
    "modes.change_mode": "chmod chown chgrp",
    "one_liners.node": "node",
    "one_liners.perl": "perl ruby",
    "outputs.download": "curl wget",
    "outputs.split": "split",
    "outputs.writer": "sort uniq shuf iconv xxd base64 truncate shred dos2unix unix2dos tree yq "
    "fallocate",
    "packages.manager": "npm pnpm yarn bun uv poetry pdm pipenv pipx cargo go bundle composer",
    "python.python": "python pypy",
    "sed.sed": "sed gsed",
    "variables.let": "let",
    "variables.read": "read",
    "variables.read_lines": "mapfile readarray",
    "variables.shift": "shift",
    "variables.unset": "unset",
    "wrappers.env": "env",
    "wrappers.subshell": "bash sh zsh dash ksh ash",
    "wrappers.wrapper": "builtin busybox bunx caffeinate chronic command corepack doas flock "
    "gtimeout ionice nice nocorrect noglob nohup npx pnpx repeat rtk setsid stdbuf sudo time "
    "timeout unbuffer uvx",
    "wrappers.xargs": "xargs",
}
_HANDLER_OF = {name: path for path, names in _HANDLERS.items() for name in names.split()}
_HANDLER_OF[""] = "wrappers.script"

# Programs that only read. `printers` can tell what the first group would print.
_PRINTERS = "basename cat dirname echo grep head ls printf pwd readlink realpath rg seq tail tr"
_OTHER_READERS = """
    ack ag alias arch bat bc cal cksum clear cmp column comm cut date df diff diff3 dirs
    du egrep expand expr fgrep file fmt fold free getconf groups hash help hexdump hostname
    id jobs join jq kill less locale lsof man md5 md5sum more netstat nl nproc od paste pgrep ping
    pkill printenv ps rev sha1sum sha256sum sha512sum shasum sleep ss stat strings
    sync tac tput tty type ulimit umask uname unalias unexpand uptime wc whereis which who
    whoami yes zcat zgrep
"""
READERS = frozenset(f"{_PRINTERS} {_OTHER_READERS}".split())
_TESTS = ("grep", "egrep", "fgrep", "rg", "cmp", "diff", "jq", "test", "[")
# What these print is their input, changed.
_FILTERS = """
    awk cat cut envsubst expand fmt fold gawk grep gsed head iconv jq nl perl prettier rg sed sort
    tac tail tr uniq yq
"""
_TEST_RUNNERS = """
    ava bats ctest jest mocha nose2 nox phpunit py.test pytest rspec tox unittest vitest
"""
# These run tests when they are given one of `_TEST_TARGETS`.
_BUILD_TOOLS = """
    bazel bun cargo deno dotnet gmake go gradle gradlew just make mix mvn mvnw npm playwright pnpm
    rake swift task yarn
"""
_TAKING_SEVERAL_TARGETS = ("gmake", "gradle", "gradlew", "make", "mvn", "mvnw", "rake", "task")
_BUILD_OPTIONS = "C|directory|prefix|dir|cwd= f|file= F|filter|workspace= j|jobs?"
_TEST_TARGETS = ("check", "nextest", "t", "test", "tests")
_REWRITING = (
    *("accept", "bless", "fix", "fmt", "format", "overwrite", "record", "regen", "rewrite"),
    *("snapshot", "update", "write"),
)
_SCOPED_PACKAGES = ("@biomejs/biome",)
_MAX_WRAPPERS = 60
_MAX_FILTERED = 8


def run_program(shell: Shell, argv: list[str]) -> Status:
    world = shell.world
    command = Command(shell, program_name(argv[0]), argv[1:])
    name, output = command.name, shell.stdout
    world.filtering = name in _TESTS
    status = None
    if name in _FILTERS.split():
        files = (arg for arg in command.args[-_MAX_FILTERED:] if not arg.startswith("-"))
        output.origins = output.origins.union(shell.stdin.origins, *map(shell.origins, files))
    if name == "printf" and command.args[:1] == ["-v"]:
        _load("variables.print_to_variable")(command)
    elif name == "grep" and any(arg[:1] == "-" and "q" in arg[:4] for arg in command.args):
        status = _load("printers.quiet_grep")(command)
    elif name in READERS:
        if name in _PRINTERS.split():
            command.shell = shell.fork()  # as it is now, should the output be needed later
            command.prints = lambda: _output_of(command)
    elif world.depth > _MAX_WRAPPERS:
        shell.opaque()
    elif not _only_describes_itself(command):
        if not name:
            command.args = argv
        world.depth += 1
        shell.argv = argv
        try:
            status = _load(_HANDLER_OF.get(name, "formatters.formatter"))(command)
        finally:
            world.depth -= 1
            shell.argv = []
    output.pieces.append(command.prints)
    return status


def _only_describes_itself(command: Command) -> bool:
    is_known = command.name in _HANDLER_OF and command.name not in ("", "taskfence")
    return is_known and command.args in (["--help"], ["--version"])


def watch_tests(shell: Shell, program: str, args: list[str]) -> bool:
    """Watch the command if it runs a project's tests, and say whether it does."""
    if is_test_run := _runs_tests(program, args):
        shell.watch()
        shell.world.ran_tests = True
    return is_test_run


def _runs_tests(program: str, args: list[str]) -> bool:
    """False if it is asked to update snapshots or to fix files."""
    name = program.rpartition("/")[2]
    if name in _BUILD_TOOLS.split():
        chosen = _targets(name, args)
        stems = {target.replace(":", "-").partition("-")[0] for target in chosen}
        if not stems or not stems.issubset(_TEST_TARGETS):
            return False
    elif name in ("nox", "tox"):
        chosen = Options(args, "e|s|session|sessions= m|t|tags=").values("e m")
    elif name in _TEST_RUNNERS.split():
        chosen = []
    else:
        return False
    flags = [arg for arg in args if arg.startswith(("-", UNKNOWN))]
    flags = [flag if "snapshot" in flag else flag.partition("=")[0] for flag in flags]
    return "-u" not in flags and not any(map(_asks_to_rewrite, flags + chosen))


def _targets(name: str, args: list[str]) -> list[str]:
    words = Options(args, _BUILD_OPTIONS).operands
    words = [word for word in words if not (word.isdigit() or "=" in word or word.startswith("+"))]
    if name in _TAKING_SEVERAL_TARGETS:
        return words
    return words[1:2] if words[:1] in (["run"], ["run-script"]) else words[:1]


def _asks_to_rewrite(word: str) -> bool:
    parts = "".join(char if char.isalpha() else " " for char in word.lower()).split()
    harmless = ("fixture", "fixtures", "no")
    return not set(parts) & set(harmless) and any(part.startswith(_REWRITING) for part in parts)


def sounds_like_formatting(command: Command) -> bool:
    words = " ".join([command.name, *command.args[:3]])
    return any(sound in words for sound in ("fix", "fmt", "format", "lint", "prettier"))


def program_name(word: str) -> str:
    """The name of an installed program, or "" for a project's own script such as `./install`."""
    folder, slash, name = word.rpartition("/")
    installed = folder.endswith("bin") and (
        folder.startswith(("/", UNKNOWN)) or "env" in folder or "node_modules" in folder
    )
    if word in _SCOPED_PACKAGES:
        return name
    if slash and not installed and name != "taskfence":
        return ""
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pypy") else name


def _output_of(command: Command) -> str:
    from .printers import output_of

    return output_of(command)


def _load(path: str) -> Handler:
    module, function = path.split(".")
    handler: Handler = getattr(__import__(f"{__name__}.{module}", fromlist=[function]), function)
    return handler
