"""Branches and loops. No condition is evaluated, so each branch is one that may run."""

from __future__ import annotations

from . import parser
from .effects import UNKNOWN
from .expansion import expand_text, expand_words
from .lexer import bare_text
from .parser import Node
from .state import UNDECIDED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .state import Shell, Status

_MAX_ROUNDS = 2000


def _condition(shell: Shell, node: Node) -> Status:
    """`[[ ]]`, `(( ))` and `case`, whose words matter only for the commands in them."""
    shell.note_test([expand_text(shell, word) for word in node.words])
    perhaps(shell, node.children)
    return UNDECIDED


def _if(shell: Shell, node: Node) -> Status:
    condition, body, *otherwise = node.children
    status = shell.execute(condition)
    if status is True:
        return shell.execute(body)
    perhaps(shell, otherwise if status is False else [body, *otherwise])
    return None


def _for(shell: Shell, node: Node) -> Status:
    variable, *words = node.words
    items = expand_words(shell, words)
    in_loop, found, behind_condition = shell.in_loop, shell.found_items, shell.behind_condition
    shell.in_loop, before, may_skip = True, dict(shell.variables), False
    are_found = items != ["".join(part.text for part in word) for word in words]
    for round_number, item in enumerate(items):
        if round_number == _MAX_ROUNDS or not shell.world.afford():
            shell.opaque()
            break
        shell.assign(bare_text(variable), item)
        shell.found_items = (*found, item) if are_found else found
        shell.execute(node.children[0])
        may_skip |= shell.behind_condition != behind_condition
        leaving, shell.behind_condition = shell.leaving, behind_condition
        if leaving in ("break", "continue"):
            shell.leaving = ""
        if leaving not in ("", "continue"):
            break
    if may_skip:
        shell.forget_changes(before)
    shell.in_loop, shell.found_items = in_loop, found
    return None


def _while(shell: Shell, node: Node) -> Status:
    condition, body = node.children
    in_loop, behind_condition = shell.in_loop, shell.behind_condition
    shell.in_loop = True
    shell.execute(condition)
    shell.variables["_"] = UNKNOWN
    before = dict(shell.variables)
    perhaps(shell, [body])
    # What one round changes is unknown now, so a second round stands for all the later ones.
    if shell.variables != before and shell.world.afford(20):
        perhaps(shell, [Node(parser.SEQUENCE, node.children)])
    elif shell.variables != before:
        shell.opaque()
    shell.in_loop, shell.behind_condition = in_loop, behind_condition
    return None


def perhaps(shell: Shell, bodies: list[Node]) -> None:
    """Go through each of these, of which one or none will run. What one changes becomes unknown."""
    branches = [shell.branch() for _ in bodies]
    for branch, body in zip(branches, bodies, strict=True):
        branch.behind_condition = shell.stdout.is_unsure = True
        branch.execute(body)
        # After `[ -f x ] && exit`, the same condition decides whether the rest is reached.
        shell.behind_condition |= bool(branch.leaving)
    outcomes = [shell, *(branch for branch in branches if branch.leaving != "exit")]
    for name in {name for outcome in outcomes for name in outcome.variables}:
        if any(outcome.lookup(name) != shell.lookup(name) for outcome in outcomes):
            shell.variables[name] = UNKNOWN
    folders = {each for outcome in outcomes for each in outcome.possible_folders or [outcome.cwd]}
    if len(folders) > 1:
        shell.enter(UNKNOWN)
        shell.possible_folders = tuple(sorted(folders))
    for outcome in outcomes:
        shell.exported |= outcome.exported
        shell.functions = shell.functions | outcome.functions
        shell.options |= outcome.options


RUNNERS: dict[str, Callable[[Shell, Node], Status]] = {
    parser.CONDITION: _condition,
    parser.IF: _if,
    parser.FOR: _for,
    parser.WHILE: _while,
}
