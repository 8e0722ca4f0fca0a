"""Programs that run another command."""

from __future__ import annotations

from taskfence.core.value import Value

from ..command import Command, Options, Unreadable, number
from ..disk import Stream
from ..effects import UNKNOWN
from ..expansion import expand_words, is_assignment
from ..parser import Parser
from . import HANDLER_OF, only_reads, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status


class Wrapper(Value):
    """Its options, GNU's and BSD's, and how many `operands` come before the command.

    Some names of options have a meaning: `chdir`, `report` for a file that it writes, and `call`
    for a script that it runs.
    """

    options: str = ""
    operands: int = 0


_NPX = Wrapper("p|package= call|c= w|workspace= registry= y|yes no-install q|quiet bun")
UV_RUN = (
    "chdir|directory= project= with= with-editable= with-requirements= from= p|python= extra= "
    "group= only-group= no-group= package= env-file= index= index-url= default-index= spec= "
    "frozen locked no-sync no-project isolated all-extras offline q|quiet"
)
_WRAPPERS = {
    "arch": Wrapper("arch= d= e= arm64 arm64e x86_64 i386 32 64 c"),
    "bunx": _NPX,
    "caffeinate": Wrapper("t= w= d i m s u"),
    "chronic": Wrapper("e v"),
    "command": Wrapper("p v V"),
    "doas": Wrapper("u= C= a= n"),
    "flock": Wrapper(
        "w|timeout|wait= E|conflict-exit-code= n|nonblock s|shared x|e|exclusive o u", 1
    ),
    "ionice": Wrapper("c|class= n|classdata= t|ignore"),
    "nice": Wrapper("n|adjustment= 0 1 2 3 4 5 6 7 8 9"),
    "npx": _NPX,
    "pnpx": _NPX,
    "repeat": Wrapper(operands=1),
    "rtk": Wrapper("u v"),
    "setsid": Wrapper("c|ctty f|fork w|wait"),
    "stdbuf": Wrapper("i|input= o|output= e|error="),
    "sudo": Wrapper(
        "u|user= g|group= chdir|D= p|prompt= C|close-from= h|host= R|chroot= T|command-timeout= "
        "U|other-user= a= c= r|role= t|type= E preserve-env? H|set-home n|non-interactive S|stdin "
        "s|shell A k P"
    ),
    "time": Wrapper("f|format= report|o|output= a|append p|portability v|verbose h l"),
    "timeout": Wrapper("k|kill-after= s|signal= f|foreground p|preserve-status v|verbose", 1),
    "unbuffer": Wrapper("p"),
    "uvx": Wrapper(UV_RUN),
}
_INSTALLING = ("bunx", "npx", "pnpx", "uvx")
_RTK_VERBS = ("err", "proxy", "run", "summary", "test")
# What these are given runs on another machine, or not at all.
_ELSEWHERE = """
    adb docker docker-compose fly gcloud heroku kubectl limactl lxc mosh multipass nerdctl oc podman
    ssh sshpass tldr vagrant
"""
_ENV = "i|ignore-environment u|unset= C|chdir= S|split-string= a|argv0= P= L= U= 0|null v|debug"
_SHELL = "o= O= rcfile= init-file= c s n a C e E f h i l|login m p u v x noprofile norc posix"
XARGS = (
    "0|null a|arg-file= d|delimiter= E= e|eof? I= i|replace? J= L= l|max-lines? n|max-args= "
    "P|max-procs= R= S= s|max-chars= process-slot-var= r|no-run-if-empty t|verbose x|exit o p"
)
_MAX_UNKNOWN_OPTIONS = 8


def wrapper(command: Command) -> Status:
    shell, tool = command.shell, _WRAPPERS.get(command.name, Wrapper())
    args = command.args
    if command.name == "coreutils" and args:
        args = [args[0].removeprefix("--coreutils-prog="), *args[1:]]
    options = options_before_command(command, args, tool.options, tool.operands)
    if command.name in ("command", "builtin"):
        if options.has("v V"):
            return None
        return run_wrapped(command, shell, options.operands)
    shell.write(options.value("report"), in_place=options.has("a"))
    argv = options.operands[tool.operands :]
    if command.name in _INSTALLING:
        shell.watch()
    elif command.name == "flock" and argv and not shell.kind(options.operands[0]):
        shell.write(options.operands[0], in_place=True)
    elif command.name == "rtk" and argv[1:] and argv[0] in _RTK_VERBS:
        argv = argv[1:] if argv[2:] else ["sh", "-c", argv[1]]
    if options.has("call") or argv[:1] in (["-c"], ["--command"]):
        argv = ["sh", "-c", options.value("call", "".join(argv[1:2]))]
    before = shell.world.possible_writes()
    status = run_wrapped(command, shell.inside(options.value("chdir")), argv)
    if command.name in ("nohup", "setsid") and shell.world.possible_writes() > before:
        shell.world.effects.leaves_running = True
    return status


def options_before_command(
    command: Command, args: list[str], spec: str, skipped: int = 0
) -> Options:
    """An unknown option makes the call watched. It is taken to have a value if only that reading
    leads to a program that has a handler, so that it cannot hide one."""
    options = as_flags = Options(args, spec, permute=False)
    if options.unknown:
        command.shell.watch()
    for values in range(_MAX_UNKNOWN_OPTIONS):
        words = [word for word in options.operands[skipped:] if not is_assignment(word)]
        if words and words[0] != "." and program_name(words[0]) in HANDLER_OF:
            return options
        if not options.operands or values >= len(options.values(" ".join(options.unknown))):
            break
        args = args[: -len(options.operands)] + options.operands[1:]
        options = Options(args, spec, permute=False)
    return as_flags


def split_words(shell: Shell, text: str) -> list[str]:
    """As a shell splits them, but with no globs."""
    splitter = shell.fork()
    splitter.options = frozenset(["noglob"])
    return expand_words(splitter, Parser(text).words())


def git_behind(command: Command) -> None:
    """An unknown program that is given a git command runs it: `direnv exec . git ...`, or
    `nix-shell --run 'git ...'`."""
    args = command.args
    for at, arg in enumerate([] if command.name in _ELSEWHERE.split() else args):
        if arg in ("git", "gh"):
            command.shell.fork().run_program(args[at:])
            return
        if "git" in arg.split() and at and _takes_a_script(args[at - 1]):
            command.shell.fork().run_program(["sh", "-c", arg])
            return


def _takes_a_script(option: str) -> bool:
    is_short = option.startswith("-") and option[1:].isalpha()
    return option in ("--command", "--run") or (is_short and option.endswith("c"))


def run_wrapped(command: Command, shell: Shell, argv: list[str]) -> Status:
    """Run `[NAME=value]... program args`; `tool@version` is that tool."""
    start = 0
    while start < len(argv) and is_assignment(argv[start]):
        name, _, value = argv[start].partition("=")
        shell.assign(name, value, export=True)
        start += 1
    if start == len(argv):
        return None
    command.prints = ""
    program = argv[start] if "/" in argv[start] else argv[start].partition("@")[0]
    return shell.run_program([program, *argv[start + 1 :]])


def env(command: Command) -> Status:
    options = options_before_command(command, command.args, _ENV)
    shell = command.shell.inside(options.value("C"))
    argv = options.operands
    if options.has("i") or argv[:1] == ["-"]:
        shell.exported = frozenset()
        shell.options |= {"empty environment"}
    for name in options.values("u"):
        shell.assign(name, None)
    if options.has("S"):  # Its text may hold more options.
        argv = ["env", *split_words(shell, options.value("S")), *argv]
    elif argv[:1] == ["-"]:
        argv = ["env", *argv[1:]]
    return run_wrapped(command, shell, argv)


def subshell(command: Command) -> Status:
    args = command.args
    options = Options(args, _SHELL, permute=False)
    while options.operands and options.operands[0].startswith("+"):  # `+x` turns an option off.
        taken = 2 if options.operands[0][-1] in "oO" else 1
        args = args[: -len(options.operands)] + options.operands[taken:]
        options = Options(args, _SHELL, permute=False)
    if options.unknown or options.has("rcfile init-file") or "BASH_ENV" in command.shell.exported:
        command.shell.opaque()
    operands = options.operands
    shell, name = command.shell.fork(), UNKNOWN
    if options.has("n"):
        return None
    if options.has("c"):
        text, name, arguments = "".join(operands[:1]), "".join(operands[1:2]), operands[2:]
    elif options.has("s") or operands[:1] in ([], ["-"]):
        text, arguments = command.shell.read("-"), operands
    else:
        text, name, arguments = shell.script(operands[0]), operands[0], operands[1:]
        if text == UNKNOWN:
            command.shell.opaque()
            return None
    shell.variables["@"] = arguments
    shell.variables["0"] = name or UNKNOWN
    shell.options = (shell.options & {"empty environment"}) | set(options.values("O o"))
    shell.options |= {"zsh"} & {command.name}
    for name in shell.variables.keys() - shell.exported - {"@", "0", "PWD", "IFS"}:
        if shell.variables[name] is not None and name not in shell.world.inherited:
            shell.variables[name] = UNKNOWN  # not exported, as far as we saw
    command.prints = ""
    return shell.run_script(text)


def script(command: Command) -> Status:
    """A program that is run by its path."""
    text = command.shell.script(command.program)
    if text == UNKNOWN:
        command.shell.opaque()
        return None
    interpreter = text.partition("\n")[0][2:].split() if text.startswith("#!") else ["sh"]
    return run_wrapped(
        command, command.shell.fork(), [*interpreter, command.program, *command.args]
    )


def xargs(command: Command) -> Status:
    options = options_before_command(command, command.args, XARGS)
    argv = options.operands or ["echo"]
    if only_reads(program_name(argv[0]), argv[1:]):
        return None
    command.shell.world.lists.append(command.stdin)
    placeholder = options.value("I") or (options.value("i") or "{}" if options.has("i") else "")
    items = _items(command.shell.read(options.value("a", "-")), options, bool(placeholder))
    most = next((count or "1" for count in options.values("n L l")), "")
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
        if placeholder:
            filled = [arg.replace(placeholder, batch[0]) for arg in argv]
        elif options.has("J") and options.value("J") in argv[1:]:  # BSD's
            at = argv.index(options.value("J"), 1)
            filled = [*argv[:at], *batch, *argv[at + 1 :]]
        else:
            filled = argv + batch
        run = shell.fork()
        run.found_items += tuple(batch)
        run.run_program(filled)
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
