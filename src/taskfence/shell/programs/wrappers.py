"""Programs that run another command."""

from __future__ import annotations

from ..command import Command, Options, Unreadable, number
from ..disk import Stream
from ..effects import UNKNOWN
from ..interpreter import run_script
from . import READERS, program_name, run_program, watch_tests

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_NPX = "p|package= c|call= w|workspace= registry="
_TIMEOUT = "k|kill-after= s|signal="
UV_RUN = (
    "chdir|directory= project= with= with-editable= with-requirements= from= p|python= extra= "
    "group= only-group= no-group= package= env-file= index= index-url= default-index= spec="
)
# name: (its options, how many operands come before the command)
_WRAPPERS = {
    "bunx": (_NPX, 0),
    "doas": ("u= C=", 0),
    "flock": ("w|timeout|wait= E=", 1),
    "gtimeout": (_TIMEOUT, 1),
    "ionice": ("c|class= n|classdata=", 0),
    "nice": ("n|adjustment=", 0),
    "npx": (_NPX, 0),
    "pnpx": (_NPX, 0),
    "repeat": ("", 1),
    "stdbuf": ("i|input= o|output= e|error=", 0),
    "sudo": ("u|user= g|group= chdir|D= p|prompt= C= h= R= T= U=", 0),
    "time": ("f|format= report|o|output=", 0),
    "timeout": (_TIMEOUT, 1),
    "uvx": (UV_RUN, 0),
}
_INSTALLING = ("bunx", "npx", "pnpx", "uvx")
_RTK_VERBS = ("err", "proxy", "run", "summary", "test")
# What these are given runs on another machine, or not at all.
_ELSEWHERE = """
    adb docker docker-compose fly gcloud heroku kubectl limactl lxc mosh multipass nerdctl oc podman
    ssh sshpass tldr vagrant
"""
_XARGS = (
    "0|null a|arg-file= d|delimiter= E= I= i|replace? L|max-lines= n|max-args= P|max-procs= "
    "s|max-chars= r|no-run-if-empty"
)


def wrapper(command: Command) -> Status:
    spec, skipped = _WRAPPERS.get(command.name, ("", 0))
    options = Options(command.args, spec, permute=False)
    if command.name in ("command", "builtin"):
        if options.has("v V") or not options.operands:
            return None
        command.prints = ""
        return run_program(command.shell, options.operands)
    command.shell.write(options.value("report"))
    argv = options.operands[skipped:]
    if command.name in _INSTALLING:
        command.shell.watch()
    elif command.name == "rtk" and argv[1:] and argv[0] in _RTK_VERBS:
        argv = argv[1:] if argv[2:] else ["sh", "-c", argv[1]]
    if script := options.value("call") or ("".join(argv[1:2]) if argv[:1] == ["-c"] else ""):
        argv = ["sh", "-c", script]
    world = command.shell.world
    before = world.possible_writes()
    status = run_wrapped(command, command.shell.inside(options.value("chdir")), argv)
    if command.name in ("nohup", "setsid") and world.possible_writes() > before:
        world.effects.leaves_running = True
    return status


def git_behind(command: Command) -> None:
    """An unknown program that is given a git command runs it: `direnv exec . git ...`, or
    `nix-shell --run 'git ...'`."""
    args = command.args
    for at, arg in enumerate([] if command.name in _ELSEWHERE.split() else args):
        if arg in ("git", "gh"):
            run_program(command.shell.fork(), args[at:])
            return
        if "git" in arg.split() and at and _takes_a_script(args[at - 1]):
            run_program(command.shell.fork(), ["sh", "-c", arg])
            return


def _takes_a_script(option: str) -> bool:
    is_short = option.startswith("-") and option[1:].isalpha()
    return option in ("--command", "--run") or (is_short and option.endswith("c"))


def run_wrapped(command: Command, shell: Shell, argv: list[str]) -> Status:
    """Run `[NAME=value]... program args` in a subshell; `tool@version` is that tool."""
    start = 0
    while start < len(argv) and "=" in argv[start] and argv[start].partition("=")[0].isidentifier():
        name, _, value = argv[start].partition("=")
        shell.assign(name, value, export=True)
        start += 1
    if start == len(argv):
        return None
    command.prints = ""
    program = argv[start] if "/" in argv[start] else argv[start].partition("@")[0]
    return run_program(shell, [program, *argv[start + 1 :]])


def env(command: Command) -> Status:
    spec = "i|ignore-environment u|unset= C|chdir= S|split-string="
    options = Options(command.args, spec, permute=False)
    shell = command.shell.inside(options.value("C"))
    argv = options.value("S").split() + options.operands
    if options.has("i") or argv[:1] == ["-"]:
        shell.exported = frozenset()
        shell.options |= {"empty environment"}
    for name in options.values("u"):
        shell.assign(name, None)
    return run_wrapped(command, shell, argv[argv[:1] == ["-"] :])


def subshell(command: Command) -> Status:
    options = Options(command.args, "o= O= rcfile= init-file=", permute=False)
    operands = options.operands
    shell, name = command.shell.fork(), UNKNOWN
    if options.has("n"):
        return None
    if options.has("c"):
        text, name, arguments = "".join(operands[:1]), "".join(operands[1:2]), operands[2:]
    elif options.has("s") or operands[:1] in ([], ["-"]):
        text, arguments = command.shell.read("-"), operands
    else:
        text, name, arguments = _new_text(shell, operands[0]), operands[0], operands[1:]
    shell.variables["@"] = arguments
    shell.variables["0"] = name or UNKNOWN
    shell.options = (shell.options & {"empty environment"}) | set(options.values("O o"))
    shell.options |= {"zsh"} & {command.name}
    for name in shell.variables.keys() - shell.exported - {"@", "0", "PWD", "IFS"}:
        if shell.variables[name] is not None and name not in shell.world.inherited:
            shell.variables[name] = UNKNOWN  # not exported, as far as we saw
    command.prints = ""
    return run_script(shell, text)


def _new_text(shell: Shell, word: str) -> str:
    """A shell script's text if this very line wrote it. Any other is watched, not read."""
    written = shell.disk.written(shell.path(word))
    return written.text() if written else UNKNOWN


def script(command: Command) -> Status:
    """A program run by its path, which is the first of `command.args`."""
    if watch_tests(command.shell, command.args[0], command.args[1:]):
        return None
    text = command.shell.fork().script(command.args[0])
    if text == UNKNOWN:
        command.shell.opaque()
        return None
    interpreter = text.partition("\n")[0][2:].split() if text.startswith("#!") else ["sh"]
    return run_wrapped(command, command.shell.fork(), interpreter + command.args)


def xargs(command: Command) -> Status:
    options = Options(command.args, _XARGS, permute=False)
    argv = options.operands or ["echo"]
    if program_name(argv[0]) in READERS:
        return None
    placeholder = options.value("I") or (options.value("i") or "{}" if options.has("i") else "")
    items = _items(command.shell.read(options.value("a", "-")), options, bool(placeholder))
    most = options.value("n") or options.value("L")
    size = 1 if placeholder else number(most) if most else len(items) or 1
    if not size:
        raise Unreadable
    shell = command.shell.fork()
    shell.stdin = Stream()
    for start in range(0, len(items) or int(not placeholder and not options.has("r")), size):
        if not shell.world.afford(5):
            shell.opaque()
            break
        batch = items[start : start + size]
        filled = [arg.replace(placeholder, batch[0]) for arg in argv] if placeholder else None
        shell.in_loop = len(items) > size
        run_program(shell.fork(), filled or argv + batch)
    command.prints = ""
    return None


def _items(text: str, options: Options, by_line: bool) -> list[str]:
    from ..escapes import NUL, unescape

    if options.has("0 d"):
        items = text.split(NUL if options.has("0") else unescape(options.value("d")))
    else:
        rows = [UNKNOWN if set(row) & set("'\"\\") else row.strip() for row in text.split("\n")]
        items = rows if by_line else " ".join(rows).split()
    return [item for item in items if item]
