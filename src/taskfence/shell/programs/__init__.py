"""What is known of programs by name. A handler's module is imported only when it is needed."""

from __future__ import annotations

from ..command import Command, Options
from ..effects import UNKNOWN

# "module.function": the programs that it handles. Any other is sought in `formatters`.
_HANDLERS = {
    "builtins.activate": "conda deactivate mamba micromamba workon",
    "builtins.change_folder": "cd chdir pushd popd",
    "builtins.constant": "true false :",
    "builtins.evaluate": "eval trap",
    "builtins.execute": "exec",
    "builtins.job_control": "disown wait",
    "builtins.leave": "exit return break continue",
    "builtins.set_options": "set shopt",
    "builtins.source": "source .",
    "copies.copy": "cp",
    "copies.ditto": "ditto",
    "copies.install": "install",
    "copies.link": "ln",
    "copies.move": "mv",
    "copies.rsync": "rsync openrsync",
    "diffs.apply_patch": "apply_patch applypatch",
    "diffs.patch": "patch",
    "files.change_mode": "chmod chown chgrp",
    "files.dd": "dd",
    "files.make_folder": "mkdir",
    "files.make_temporary": "mktemp",
    "files.remove": "rm unlink trash trash-put",
    "files.remove_folder": "rmdir",
    "files.tee": "tee sponge",
    "files.touch": "touch",
    "files.unread_writer": "awk bsdtar bunzip2 bzip2 ed ex gunzip gzip mawk nawk node nvim perl "
    "ruby tar unxz unzip unzstd vi vim xz zip zstd",
    "find.find": "find",
    "git.git": "git hub",
    "github.gh": "gh",
    "guard.taskfence": "taskfence",
    "kills.kill": "kill",
    "kills.kill_by_name": "fuser kill-port killall pkill",
    "outputs.download": "curl wget",
    "outputs.split": "split",
    "outputs.writer": "sort uniq shuf iconv xxd base64 truncate shred dos2unix unix2dos tree yq "
    "fallocate",
    "packages.manager": "npm pnpm yarn bun uv poetry pdm pipenv pipx cargo go bundle composer",
    "python.python": "python pypy",
    "sed.sed": "sed",
    "variables.set_unknown": "getopts let mapfile printf read readarray shift",
    "variables.unset": "unset",
    "wrappers.env": "env",
    "wrappers.subshell": "bash sh zsh dash ksh ash",
    "wrappers.wrapper": "arch builtin busybox bunx caffeinate chronic command corepack coreutils "
    "doas flock ionice nice nocorrect noglob nohup npx pnpx repeat rtk setsid stdbuf sudo time "
    "timeout toybox unbuffer uvx",
    "wrappers.xargs": "xargs",
}
HANDLER_OF = {name: path for path, names in _HANDLERS.items() for name in names.split()}

# Programs that only read. `printers` can tell what the first group would print.
PRINTERS = (
    *("basename", "cat", "dirname", "echo", "head", "ls", "printf", "pwd", "readlink", "realpath"),
    *("seq", "tail", "tr"),
)
_OTHER_READERS = """
    [ ack ag alias bat bc cal cksum clear cmp column comm cut date df diff diff3 dirs du egrep
    expand expr fgrep file fmt fold free getconf grep groups hash help hexdump hostname id jobs join
    jq less locale lsof man md5 md5sum more netstat nl nproc od paste pgrep pidof ping printenv
    ps rev rg sha1sum sha256sum sha512sum shasum sleep ss stat strings sync tac test tput tty type
    ulimit umask uname unalias unexpand uptime wc whereis which who whoami yes zcat zgrep
"""
READERS = frozenset((*PRINTERS, *_OTHER_READERS.split()))
# The options with which a reader writes a file or runs a command after all.
_BEYOND_READING = {
    "ack": "pager output ackrc",
    "ag": "pager",
    "bat": "pager",
    "diff3": "diff-program",
    "file": "C compile",
    "hash": "p",
    "jobs": "x",
    "less": "o O log-file LOG-FILE",
    "man": "P H pager html",
    "more": "o O",
    "rg": "pre hostname-bin",
    "ss": "D diag",
}
_AWKS = ("awk", "mawk", "nawk")
_AWK_BEYOND_READING = (">", "|", "system", "@include", "@load")
_SEARCHES = ("diff", "egrep", "fgrep", "grep", "jq", "rg")
# What these print is their input, changed.
FILTERS = (
    *("awk", "cat", "cut", "envsubst", "expand", "fmt", "fold", "grep", "head", "iconv", "jq"),
    *("nl", "perl", "prettier", "rg", "sed", "sort", "tac", "tail", "tr", "uniq", "yq"),
)
PROCESS_LISTERS = ("fuser", "lsof", "pgrep", "pidof", "ps")
# `environments` tells whether one of these installs anything, and where.
_INSTALLERS = """
    bun bundle composer conda flit mamba maturin micromamba npm pdm pip pipenv pnpm poetry setup.py
    uv yarn
"""
# Homebrew and the BSDs install these from GNU, or from uutils, under a prefix.
_PREFIXES = ("gnu", "g", "uu-")
_PREFIXED = """
    awk base64 basename cat chgrp chmod chown coreutils cp cut date dd dirname du echo env find grep
    head install ln ls mkdir mktemp mv nice nohup patch printf pwd readlink realpath rm rmdir sed
    seq shred shuf sleep sort split stat stdbuf tac tail tar tee test time timeout touch tr
    truncate uniq unlink wc xargs
"""
_SCOPED_PACKAGES = ("@biomejs/biome",)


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
    for prefix in _PREFIXES:
        if name.startswith(prefix) and name.removeprefix(prefix) in _PREFIXED.split():
            return name.removeprefix(prefix)
    unversioned = name.rstrip("0123456789.")
    return unversioned if unversioned in ("python", "pypy") else name


def handler_of(name: str) -> str:
    return HANDLER_OF.get(name, "formatters.formatter") if name else "wrappers.script"


def only_reads(name: str, args: list[str]) -> bool:
    if args in (["--help"], ["--version"]) and name in HANDLER_OF:
        return name != "taskfence"
    if name in _AWKS:
        return _awk_only_reads(args)
    if name == "printf":
        return args[:1] != ["-v"]
    if name in _BEYOND_READING:
        return not Options(args).has(_BEYOND_READING[name])
    return name in READERS


def _awk_only_reads(args: list[str]) -> bool:
    options = Options(args, "F|field-separator= v|assign=", permute=False)
    program = "".join(options.operands[:1]).replace("||", "").replace(">=", "")
    may_write = any(sign in program for sign in (*_AWK_BEYOND_READING, UNKNOWN))
    return not (may_write or options.unknown)


def may_install(command: Command) -> bool:
    """Python may be given an installer to run."""
    name = command.program.rpartition("/")[2].rstrip("0123456789.")
    names = command.args[:4] if name in ("python", "pypy") else [name]
    return any(each.removeprefix("-m").rpartition("/")[2] in _INSTALLERS.split() for each in names)


def is_condition(command: Command) -> bool:
    """Whether a reader is run for its answer. A search is mostly run to show what it finds."""
    if command.name in _SEARCHES:
        is_quiet = Options(command.args, "e=").has("q quiet silent")
        return is_quiet or bool(command.shell.found_items)
    return command.name in ("[", "cmp", "test")


def sounds_like_formatting(command: Command) -> bool:
    words = " ".join([command.name, *command.args[:3]])
    return any(sound in words for sound in ("fix", "fmt", "format", "lint", "prettier"))
