"""Walks the parsed tree as bash would run it. Branches and loops are in `control`."""

from __future__ import annotations

from . import parser, programs
from .command import Command, Unreadable
from .disk import Stream
from .effects import UNKNOWN
from .expansion import Assignment, assign, expand_text, expand_words, split_assignment
from .lexer import bare_text
from .parser import Node, Parser
from .state import UNDECIDED, Shell

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Status

# Tests set this. For a user, a command whose handler crashes is only unreadable.
RAISE_CRASHES = False

_MAX_CALL_DEPTH = 16
_MAX_WRAPPERS = 60
_MAX_FILTERED = 8
_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


class Interpreter(Shell):
    """A shell that can run commands."""

    def run_script(self, text: str) -> Status:
        reader = Parser(text)
        if "zsh" in self.options:
            from .zsh import ZshParser

            reader = ZshParser(text)
        script = reader.whole()
        if reader.damaged:
            self.opaque()
        return _call(self, script)

    def execute(self, node: Node) -> Status:
        if self.world.overdue():
            self.opaque()
            return None
        streams = self.stdin, self.stdout
        try:
            if node.kind == parser.SIMPLE:
                return _simple(self, node)
            _redirect(self, node)
            if node.kind in _RUNNERS:
                return _RUNNERS[node.kind](self, node)
            from .control import RUNNERS

            return RUNNERS[node.kind](self, node)
        except Exception as error:
            if RAISE_CRASHES and not isinstance(error, Unreadable):
                raise
            # One command beyond our understanding must not hide the writes of those around it.
            self.opaque()
            return None
        finally:
            self.stdin, self.stdout = streams

    def run_program(self, argv: list[str]) -> Status:
        command, output = Command(self, programs.program_name(argv[0]), argv), self.stdout
        if command.name in programs.FILTERS:
            files = (arg for arg in command.args[-_MAX_FILTERED:] if not arg.startswith("-"))
            output.origins = output.origins.union(self.stdin.origins, *map(self.origins, files))
        self.world.depth += 1
        self.argv = argv
        try:
            status = _dispatch(command)
        finally:
            self.world.depth -= 1
            self.argv = []
        if command.name in programs.PROCESS_LISTERS or self.world.process_lists:
            from .programs.kills import follow_processes

            follow_processes(command)
        output.pieces.append(command.prints)
        output.sources.append(command)
        return status


def _dispatch(command: Command) -> Status:
    shell = command.shell
    if programs.only_reads(command.name, command.args):
        if command.name in programs.PRINTERS:
            command.shell = shell.fork()  # as it is now, should the output be needed later
            command.prints = lambda: _printed_by(command)
        if command.name in ("[", "test"):
            shell.note_test(command.args)
        return UNDECIDED if programs.is_condition(command) else None
    if shell.world.depth > _MAX_WRAPPERS:
        shell.opaque()
    elif _runs_tests(command):
        shell.watch()
        shell.world.ran_tests = True
    else:
        if programs.may_install(command):
            from .programs.environments import note_install

            note_install(shell, [command.program, *command.args])
        module, function = programs.handler_of(command.name).split(".")
        family = __import__(f"{programs.__name__}.{module}", fromlist=[function])
        handler: Callable[[Command], Status] = getattr(family, function)
        return handler(command)
    return None


def _runs_tests(command: Command) -> bool:
    handler, (program, *args) = programs.HANDLER_OF.get(command.name), command.shell.argv
    if handler == "wrappers.subshell" and args and not args[0].startswith(("-", "+")):
        program, *args = args
        program = program if "/" in program else f"./{program}"
    elif handler not in (None, "packages.manager"):
        return False
    if "/" in program and command.shell.script(program) != UNKNOWN:
        return False  # The line wrote this script, so it is read.
    from .programs.testing import runs_tests

    return runs_tests(program, args)


def _printed_by(command: Command) -> str:
    from .programs.printers import output_of

    return output_of(command)


def _call(shell: Shell, body: Node) -> Status:
    """Run a script or a function, either of which may recurse."""
    world = shell.world
    if world.depth and (world.depth > _MAX_CALL_DEPTH or not world.afford(20)):
        shell.opaque()
        return None
    world.depth += 1
    try:
        return shell.execute(body)
    finally:
        world.depth -= 1


def _simple(shell: Shell, node: Node) -> Status:
    shell.world.steps += 4
    assignments: list[Assignment] = []
    for word in node.words:
        if not (assignment := split_assignment(word)):
            break
        assignments.append(assignment)
    words = node.words[len(assignments) :]
    if words and bare_text(words[0]) in _DECLARATIONS:
        from .programs.variables import declare

        _redirect(shell, node)
        return declare(shell, bare_text(words[0]), words[1:])

    shell.has_read = frozenset()
    argv = expand_words(shell, words)
    _redirect(shell, node)
    shell.stdout.origins |= shell.has_read
    if not argv:
        for assignment in assignments:
            assign(shell, assignment)
        if not node.words and [each.operator for each in node.redirections] == ["<"]:
            shell.stdout.pieces.append(shell.stdin.text)  # $(<file)
        return None
    if not assignments:
        return _run(shell, argv)

    variables, exported = dict(shell.variables), shell.exported
    for assignment in assignments:
        assign(shell, assignment, export=True)
    status = _run(shell, argv)
    for name in (assignment.target for assignment in assignments):
        shell.variables.pop(name, None)
        if name in variables:
            shell.variables[name] = variables[name]
    shell.exported = exported
    return status


def _run(shell: Shell, argv: list[str]) -> Status:
    if argv[0] not in shell.functions:
        status = shell.run_program(argv)
        shell.variables["_"] = argv[-1]
        return status
    outer, shell.shadowed = shell.shadowed, {"@": shell.variables["@"]}
    shell.variables["@"], was_behind_condition = argv[1:], shell.behind_condition
    before = dict(shell.variables)
    status = _call(shell, shell.functions[argv[0]])
    if shell.behind_condition != was_behind_condition:  # It may have returned early.
        shell.forget_changes(before)
        status = UNDECIDED
    shell.variables.update(shell.shadowed)
    shell.shadowed, shell.behind_condition = outer, was_behind_condition
    if shell.leaving == "return":
        shell.leaving = ""
    return status if status == UNDECIDED else None


def _redirect(shell: Shell, node: Node) -> None:
    for redirection in node.redirections:
        descriptor, operator = redirection.descriptor, redirection.operator.rstrip("|!")
        if operator in ("<<", "<<<"):
            text = expand_text(shell, redirection.target)
            if descriptor in ("", "0"):
                text += "\n" if operator == "<<<" else ""
                shell.stdin = Stream(text)
                shell.stdin.sources.append(text if node.kind == parser.SIMPLE else UNKNOWN)
            continue
        targets = expand_words(shell, [redirection.target])
        target = targets[0] if len(targets) == 1 else ""  # bash refuses an ambiguous one
        if operator in ("<", "<&"):
            if descriptor in ("", "0"):
                source = shell.later(target) if operator == "<" else UNKNOWN
                shell.stdin = Stream(source, origins=shell.origins(target))
                if written := shell.disk.written(shell.path(target)):
                    shell.stdin.sources.append(written)
            continue
        appends = operator.endswith(">>")
        content = Stream(shell.later(target)) if appends else Stream()
        is_output = descriptor in ("", "1") and operator != "<>"
        if operator != ">&" or not (target.rstrip("-").isdigit() or target == "-"):
            given, in_place = content if is_output else None, appends or operator == "<>"
            for name in targets if "zsh" in shell.options else [target]:
                shell.write(name, content=given, in_place=in_place, only_adds=appends)
        if is_output and target != "/dev/stdout":
            shell.stdout = content


def _sequence(shell: Shell, node: Node) -> Status:
    status: Status = True
    for child in node.children:
        if shell.world.depth == 1 and not shell.in_loop:
            shell.world.steps = 0
        status = shell.execute(child)
        # A last command may be the condition of an `if` or a loop, which `set -e` exempts.
        exempt = child.kind != parser.SIMPLE or child is node.children[-1]
        if status is False and "errexit" in shell.options and not exempt:
            shell.leaving = "exit"
        if shell.leaving:
            break
    return status


def _and_or(shell: Shell, node: Node) -> Status:
    first, *rest = node.children
    status = shell.execute(first)
    while rest and not shell.leaving:
        child = rest.pop(0)
        runs_on = child.operator == "&&"
        if status is runs_on:
            status = shell.execute(child)
        elif status == UNDECIDED:
            from .control import perhaps

            chain = [child]
            while rest and rest[0].operator == child.operator:
                chain.append(rest.pop(0))
            perhaps(shell, [Node(parser.AND_OR, chain)])
            status = UNDECIDED if runs_on or not rest else None
        elif status is None:
            # Commands mostly succeed, so what follows `||` does not decide the folder or variables.
            branch = shell if runs_on else shell.branch()
            outcome = branch.execute(child)
            shell.leaving = ""
            if outcome in (UNDECIDED, not runs_on):
                status = outcome
    return status


def _pipeline(shell: Shell, node: Node) -> Status:
    status, pipe = None, shell.stdin
    for child in node.children:
        stays = "zsh" in shell.options and child is node.children[-1]
        stage = shell if stays else shell.fork()
        stage.stdin = pipe
        if child is not node.children[-1]:
            stage.stdout = pipe = Stream()
        status = stage.execute(child)
    return status


def _not(shell: Shell, node: Node) -> Status:
    status = shell.execute(node.children[0])
    return not status if isinstance(status, bool) else status


def _subshell(shell: Shell, node: Node) -> Status:
    return shell.fork().execute(node.children[0])


def _background(shell: Shell, node: Node) -> Status:
    before = shell.world.possible_writes()
    _subshell(shell, node)
    if shell.world.possible_writes() > before:
        shell.world.jobs.append(shell)
    return True


def _function(shell: Shell, node: Node) -> Status:
    shell.functions = shell.functions | {bare_text(node.words[0]): node.children[0]}
    return True


_RUNNERS: dict[str, Callable[[Shell, Node], Status]] = {
    parser.SEQUENCE: _sequence,
    parser.AND_OR: _and_or,
    parser.PIPELINE: _pipeline,
    parser.NOT: _not,
    parser.SUBSHELL: _subshell,
    parser.BACKGROUND: _background,
    parser.FUNCTION: _function,
}
