"""Builtins that change the shell's folder, options or flow."""

from __future__ import annotations

import os

from ..command import Command, Options
from ..disk import FOLDER
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_SET_LETTERS = {"e": "errexit", "f": "noglob"}


def change_folder(command: Command) -> Status:
    shell = command.shell
    operands = Options(command.args).operands
    here = shell.text_of("PWD")
    if command.name == "popd":
        if not shell.folder_stack:
            return False
        target, shell.folder_stack = shell.folder_stack[-1], shell.folder_stack[:-1]
    elif operands[1:] and "zsh" in shell.options:
        target = here.replace(operands[0], operands[1], 1)
    elif operands[:1] == ["-"]:
        target = shell.text_of("OLDPWD")
    else:
        target = (operands[0] or ".") if operands else shell.text_of("HOME")
        command.prints = "" if command.name == "cd" else UNKNOWN
    if "-P" not in command.args:
        target = _without_dots(target if target.startswith("/") else f"{here}/{target}")
    if UNKNOWN not in target and shell.kind(target) != FOLDER:
        if shell.kind(target) or not shell.disk.unsure:
            return False
        shell.disk.make_folders(shell.path(target))
    if command.name == "pushd":
        shell.folder_stack += (here,)
    shell.enter(target)
    shell.variables["OLDPWD"] = here
    if "-P" not in command.args:
        shell.variables["PWD"] = target
    return True


def _without_dots(path: str) -> str:
    """Unlike the kernel, `cd` takes `..` to undo the last name, even that of a symlink."""
    return UNKNOWN if UNKNOWN in path else "/" + os.path.normpath(path).lstrip("/")


def constant(command: Command) -> Status:
    command.prints = ""
    return command.name != "false"


def leave(command: Command) -> Status:
    command.shell.leaving = command.name
    command.prints = ""
    return None


def job_control(command: Command) -> Status:
    world = command.shell.world
    own = [job for job in world.jobs if job is command.shell]
    if command.name == "disown":
        world.effects.leaves_running |= bool(own)
    else:
        for job in own[: len(command.args) or None]:
            world.jobs.remove(job)
    return None


def set_options(command: Command) -> Status:
    shell, args = command.shell, command.args
    command.prints = ""
    if command.name == "shopt":
        names = set(args[1:])
        if args[:1] in (["-s"], ["-u"]):
            shell.options = shell.options | names if args[0] == "-s" else shell.options - names
        return True
    if args == ["-n"]:  # The rest is only parsed.
        shell.leaving = "exit"
    for index, arg in enumerate(args):
        if arg == "--" or not (
            arg.startswith(("-", "+")) or (index and args[index - 1][-1] == "o")
        ):
            shell.variables["@"] = args[index + (arg == "--") :]
            break
        switch = arg if arg[0] in "-+" else args[index - 1]
        names = {_SET_LETTERS.get(each, "") for each in arg} if switch == arg else {arg}
        shell.options = shell.options | names if switch[0] == "-" else shell.options - names
    return True


def evaluate(command: Command) -> Status:
    command.prints = ""
    if command.name == "eval":
        return command.shell.run_script(" ".join(command.args))
    if len(command.args) > 1 and not command.args[0].startswith("-"):
        command.shell.world.traps.append((command.shell, command.args[0]))
    return True


def source(command: Command) -> Status:
    shell, script = command.shell, "".join(command.args[:1])
    if written := shell.disk.written(shell.path(script)):
        status = shell.run_script(written.text())
        shell.leaving = "" if shell.leaving == "return" else shell.leaving
        return status
    if script.endswith("bin/activate"):
        environment = shell.path(script.removesuffix("bin/activate") or ".")
        shell.assign("VIRTUAL_ENV", environment, export=True)
        shell.assign("PATH", f"{environment}/bin:{shell.text_of('PATH')}")
    else:
        shell.opaque()
    return None


def activate(command: Command) -> Status:
    """`deactivate`, and tools such as `conda` whose `activate` is a function of the shell."""
    from .formatters import formatter

    if command.name in ("deactivate", "workon") or "activate" in "".join(command.args[:1]):
        command.shell.forget_environment()
    return formatter(command)  # Otherwise it is like any program that no table lists.


def execute(command: Command) -> Status:
    command.prints = ""
    options = Options(command.args, "a=", permute=False)
    if not options.operands:
        return True
    status = command.shell.run_program(options.operands)
    command.shell.leaving = "exit"
    return status
