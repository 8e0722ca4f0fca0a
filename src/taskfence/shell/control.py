"""Branches, loops and functions. A branch that may be taken is treated as taken."""

from __future__ import annotations

from . import parser
from .command import Unreadable
from .effects import UNKNOWN
from .expansion import expand_field, expand_text, expand_words
from .interpreter import call, execute, run_perhaps
from .lexer import bare_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from .parser import Node
    from .state import Shell, Status

_MAX_ROUNDS = 2000
_MAX_OPEN_ROUNDS = 200  # for loops that only a condition ends


def merge(shell: Shell, outcomes: list[Shell]) -> None:
    """Continue from one of several states: whatever they disagree on is unknown."""
    for name in {name for outcome in outcomes for name in outcome.variables}:
        values = [outcome.lookup(name) for outcome in outcomes]
        shell.variables[name] = values[0] if values.count(values[0]) == len(values) else UNKNOWN
    folders = {outcome.cwd for outcome in outcomes}
    if folders != {shell.cwd}:
        shell.enter(folders.pop() if len(folders) == 1 else UNKNOWN)
    for outcome in outcomes:
        shell.exported |= outcome.exported
        shell.functions = shell.functions | outcome.functions
        shell.doubtful |= outcome.doubtful


def call_function(shell: Shell, argv: list[str]) -> Status:
    outer, shell.shadowed = shell.shadowed, {"@": shell.variables["@"]}
    shell.variables["@"] = argv[1:]
    status = call(shell, shell.functions[argv[0]])
    shell.variables.update(shell.shadowed)
    shell.shadowed = outer
    if shell.leaving == "return":
        shell.leaving = ""
    return None if status else status  # an earlier `return 1` may have been taken


def _define(shell: Shell, node: Node) -> Status:
    shell.functions = shell.functions | {bare_text(node.words[0]): node.children[0]}
    return True


def _choose(shell: Shell, branches: Iterator[tuple[Status, Node]]) -> Status:
    """Run the first branch whose condition holds, and all before it whose condition may."""
    outcomes: list[Shell] = []
    filtering = False
    for holds, body in branches:
        if holds and not outcomes:
            return execute(shell, body)
        if holds is not False:
            shell.world.filtering = filtering = filtering or shell.world.filtering
            outcomes.append(shell.branch())
            run_perhaps(outcomes[-1], body)
        if holds:
            break
    else:
        outcomes.append(shell.fork())
    merge(shell, outcomes)
    return None


def _if(shell: Shell, node: Node) -> Status:
    def branches() -> Iterator[tuple[Status, Node]]:
        for condition, body in zip(node.children[::2], node.children[1::2], strict=False):
            yield execute(shell, condition), body
        if len(node.children) % 2:
            yield True, node.children[-1]

    return _choose(shell, branches())


def _case(shell: Shell, node: Node) -> Status:
    from .globs import MAX_SUBJECT, matches, pattern_of

    subject = expand_text(shell, node.words[0])
    if len(subject) > MAX_SUBJECT:
        subject = UNKNOWN

    def branches() -> Iterator[tuple[Status, Node]]:
        for index, branch in enumerate(node.children):
            patterns = [pattern_of(expand_field(shell, word)) for word in branch.words]
            last = index
            while node.children[last].operator == ";&" and last + 1 < len(node.children):
                last += 1
            body = parser.Node(parser.SEQUENCE, node.children[index : last + 1])
            if "*" not in patterns and UNKNOWN in subject + "".join(patterns):
                shell.world.filtering = True
                yield None, body
            elif any(matches(pattern, subject) for pattern in patterns):
                yield (None if branch.operator == ";;&" else True), body

    return _choose(shell, branches())


def _loop(shell: Shell, body: Node, proceed: Callable[[], Status], limit: int) -> Status:
    """Run `body` for as long as `proceed` holds. A round that may not happen is the last."""
    in_loop, doubtful = shell.in_loop, shell.doubtful
    shell.in_loop = True
    for round_number in range(limit + 1):
        before = dict(shell.variables)
        if (going := proceed()) is False:
            break
        if round_number == limit or not shell.world.afford():
            shell.opaque()
            break
        execute(shell, body)
        shell.doubtful = doubtful
        leaving = shell.leaving
        if leaving in ("break", "continue"):
            shell.leaving = ""
        if leaving not in ("", "continue"):
            break
        if going is None:
            # One more round, with all that varies unknown, stands for all the later ones.
            for name, value in shell.variables.items():
                if value != before.get(name, value):
                    shell.variables[name] = UNKNOWN
            shell.world.filtering = False
            if shell.variables != before:
                run_perhaps(shell, body)
            break
    shell.in_loop, shell.doubtful = in_loop, doubtful
    return None


def _for(shell: Shell, node: Node) -> Status:
    items = expand_words(shell, node.words[1:])[::-1]

    def proceed() -> Status:
        if not items:
            return False
        shell.assign(bare_text(node.words[0]), items.pop())
        return True

    return _loop(shell, node.children[0], proceed, _MAX_ROUNDS)


def _counted_for(shell: Shell, node: Node) -> Status:
    from .arithmetic import calculate

    clauses = expand_text(shell, node.words[0]).split(";")
    if len(clauses) != 3:
        raise Unreadable
    start, condition, step = clauses
    updates = [start]

    def proceed() -> Status:
        calculate(shell, updates.pop() if updates else step)
        holds = calculate(shell, condition.strip() or "1")
        if holds is None:
            shell.assign(start.partition("=")[0].strip(), UNKNOWN)
        return None if holds is None else bool(holds)

    return _loop(shell, node.children[0], proceed, _MAX_ROUNDS)


def _while(shell: Shell, node: Node) -> Status:
    condition, body = node.children
    seen: list[object] = []

    def proceed() -> Status:
        status = execute(shell, condition)
        state = (dict(shell.variables), list(shell.stdin.pieces))
        if status is None or seen == [state]:  # `while true` with nothing changing
            return None
        seen[:] = [state]
        return status == (node.kind == parser.WHILE)

    reads = any(bare_text(word) == "read" for each in condition.children for word in each.words)
    return _loop(shell, body, proceed, _MAX_ROUNDS if reads else _MAX_OPEN_ROUNDS)


def _condition(shell: Shell, node: Node) -> Status:
    from .globs import pattern_of
    from .programs.conditions import evaluate

    operands: list[str] = []
    for word in node.words:
        is_pattern = operands[-1:] in (["="], ["=="], ["!="])
        operands.append(
            pattern_of(expand_field(shell, word)) if is_pattern else expand_text(shell, word)
        )
    shell.world.filtering = True
    return evaluate(shell, operands, patterns=True)


def _calculation(shell: Shell, node: Node) -> Status:
    from .arithmetic import calculate

    value = calculate(shell, expand_text(shell, node.words[0]))
    shell.world.filtering = True
    return None if value is None else bool(value)


RUNNERS: dict[str, Callable[[Shell, Node], Status]] = {
    parser.IF: _if,
    parser.CASE: _case,
    parser.FOR: _for,
    parser.COUNTED_FOR: _counted_for,
    parser.WHILE: _while,
    parser.UNTIL: _while,
    parser.FUNCTION: _define,
    parser.CONDITION: _condition,
    parser.CALCULATION: _calculation,
}
