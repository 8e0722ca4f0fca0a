"""Parameters that several commands take."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from taskfence.errors import TaskfenceError
from taskfence.git.checkout import require_checkout

F = TypeVar("F", bound=Callable[..., Any])


def complete_task(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from taskfence.store.state import State

    try:
        tasks = State(require_checkout(os.getcwd())).tasks
    except (TaskfenceError, OSError):
        return []
    return [task for task in tasks if task.startswith(typed)]


def task_argument(function: F) -> F:
    return click.argument("task", shell_complete=complete_task)(function)


def tasks_argument(function: F) -> F:
    """For `Invocation.for_each`."""
    return click.argument(
        "tasks", metavar="TASK...", nargs=-1, required=True, shell_complete=complete_task
    )(function)


def task_option(*names: str, help: str) -> Callable[[F], F]:
    return click.option(*names, metavar="ID", default="", shell_complete=complete_task, help=help)


def text_option(*names: str, help: str, metavar: str = "TEXT") -> Callable[[F], F]:
    return click.option(*names, metavar=metavar, default="", help=help)


def of_option(function: F) -> F:
    whom = "A handle, a conversation's id, or person."
    return click.option("--of", metavar="WHO", multiple=True, help=whom)(function)
