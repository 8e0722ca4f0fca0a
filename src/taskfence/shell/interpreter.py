"""Walks the parsed tree as bash would run it. Loops and branches are in `control`."""

from __future__ import annotations

from .command import Unreadable
from .disk import Stream
from .effects import UNKNOWN
from .expansion import assign, expand_text, expand_words, split_assignment
from .lexer import Word, bare_text
from .parser import AND_OR, BACKGROUND, NOT, PIPELINE, SEQUENCE, SIMPLE, SUBSHELL, Node, Parser
from .programs import run_program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Shell, Status

# Tests set this. For a user, a command whose handler crashes is only unreadable.
RAISE_CRASHES = False

_MAX_CALL_DEPTH = 16
_DECLARATIONS = ("export", "local", "declare", "typeset", "readonly")


def run_script(shell: Shell, text: str) -> Status:
    parser = Parser(text)
    if "zsh" in shell.options:
        from .zsh import ZshParser

        parser = ZshParser(text)
    script = parser.whole()
    if parser.damaged:
        shell.opaque()
    return call(shell, script)


def call(shell: Shell, body: Node) -> Status:
    """Run a script or a function, either of which may recurse."""
    world = shell.world
    if world.depth and (world.depth > _MAX_CALL_DEPTH or not world.afford(20)):
        shell.opaque()
        return None
    world.depth += 1
    try:
        return execute(shell, body)
    finally:
        world.depth -= 1


def execute(shell: Shell, node: Node) -> Status:
    if shell.world.overdue():
        shell.opaque()
        return None
    streams = shell.stdin, shell.stdout
    try:
        if node.kind == SIMPLE:
            return _simple(shell, node)
        _redirect(shell, node)
        if node.kind in _RUNNERS:
            return _RUNNERS[node.kind](shell, node)
        from .control import RUNNERS

        return RUNNERS[node.kind](shell, node)
    except Exception as error:
        if RAISE_CRASHES and not isinstance(error, Unreadable):
            raise
        # One command beyond our understanding must not hide the writes of those around it.
        shell.opaque()
        return None
    finally:
        shell.stdin, shell.stdout = streams


def run_perhaps(shell: Shell, node: Node) -> Status:
    """Run a command that bash may or may not reach, assuming that it does."""
    doubtful = shell.doubtful
    shell.doubtful |= shell.in_loop and shell.world.filtering
    status = execute(shell, node)
    if shell.leaving not in ("continue", "break"):  # else the same test guards the loop's rest
        shell.doubtful = doubtful
    shell.leaving = ""
    return status


def _sequence(shell: Shell, node: Node) -> Status:
    status: Status = True
    for child in node.children:
        if shell.world.depth == 1 and not shell.in_loop:
            shell.world.steps = 0
        status = execute(shell, child)
        # A last command may be the condition of an `if` or a loop, which `set -e` exempts.
        exempt = child.kind != SIMPLE or child is node.children[-1]
        if status is False and "errexit" in shell.options and not exempt:
            shell.leaving = "exit"
        if shell.leaving:
            break
    return status


def _and_or(shell: Shell, node: Node) -> Status:
    status = execute(shell, node.children[0])
    for child in node.children[1:]:
        runs_on = child.operator == "&&"
        if shell.leaving:
            break
        if status is runs_on:
            status = execute(shell, child)
        elif status is None:
            # Commands mostly succeed, so what follows `||` does not decide the folder or variables.
            branch = shell if runs_on else shell.branch()
            filtering = shell.world.filtering
            if run_perhaps(branch, child) is (not runs_on):
                status = not runs_on
            shell.doubtful = branch.doubtful
            shell.world.filtering |= filtering
            if branch is not shell and filtering:
                from .control import merge

                merge(shell, [shell.fork(), branch])
    return status


def _pipeline(shell: Shell, node: Node) -> Status:
    status, pipe = None, shell.stdin
    for child in node.children:
        stays = "zsh" in shell.options and child is node.children[-1]
        stage = shell if stays else shell.fork()
        stage.stdin = pipe
        if child is not node.children[-1]:
            stage.stdout = pipe = Stream()
        status = execute(stage, child)
    return status


def _not(shell: Shell, node: Node) -> Status:
    status = execute(shell, node.children[0])
    return None if status is None else not status


def _subshell(shell: Shell, node: Node) -> Status:
    return execute(shell.fork(), node.children[0])


def _background(shell: Shell, node: Node) -> Status:
    before = shell.world.possible_writes()
    _subshell(shell, node)
    if shell.world.possible_writes() > before:
        shell.world.jobs.append(shell)
    return True


def _simple(shell: Shell, node: Node) -> Status:
    shell.world.steps += 4
    assignments: list[tuple[str, Word]] = []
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
        for target, value in assignments:
            assign(shell, target, value)
        if not node.words and [each[1] for each in node.redirections] == ["<"]:
            shell.stdout.pieces.append(shell.stdin.text)  # $(<file)
        return None
    if not assignments:
        return _run(shell, argv)

    variables, exported = dict(shell.variables), shell.exported
    for target, value in assignments:
        assign(shell, target, value, export=True)
    status = _run(shell, argv)
    for name, _ in assignments:
        shell.variables.pop(name, None)
        if name in variables:
            shell.variables[name] = variables[name]
    shell.exported = exported
    return status


def _run(shell: Shell, argv: list[str]) -> Status:
    if argv[0] not in shell.functions:
        status = run_program(shell, argv)
        shell.variables["_"] = argv[-1]
        return status
    from .control import call_function

    return call_function(shell, argv)


def _redirect(shell: Shell, node: Node) -> None:
    for descriptor, operator, word in node.redirections:
        if operator in ("<<", "<<<"):
            document = Stream(expand_text(shell, word), "\n" if operator == "<<<" else "")
            if descriptor in ("", "0"):
                shell.stdin = document
            continue
        targets = expand_words(shell, [word])
        target = targets[0] if len(targets) == 1 else ""  # bash refuses an ambiguous one
        operator = operator.rstrip("|!")
        if operator in ("<", "<&"):
            if descriptor in ("", "0"):
                text = shell.later(target) if operator == "<" else UNKNOWN
                shell.stdin = Stream(text, origins=shell.origins(target))
            continue
        content = Stream(shell.later(target)) if operator.endswith(">>") else Stream()
        is_output = descriptor in ("", "1") and operator != "<>"
        if operator != ">&" or not (target.rstrip("-").isdigit() or target == "-"):
            in_place = operator.endswith((">>", "<>"))
            for name in targets if "zsh" in shell.options else [target]:
                shell.write(name, content=content if is_output else None, in_place=in_place)
        if is_output and target != "/dev/stdout":
            shell.stdout = content


_RUNNERS: dict[str, Callable[[Shell, Node], Status]] = {
    SEQUENCE: _sequence,
    AND_OR: _and_or,
    PIPELINE: _pipeline,
    NOT: _not,
    SUBSHELL: _subshell,
    BACKGROUND: _background,
}
