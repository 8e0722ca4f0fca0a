"""What all commands share: `--json`, `--as`, and the one place where results become exit codes."""

import inspect
import json
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, wraps
from typing import Any, NoReturn, TextIO

import click

from taskfence.core.hints import Hint, hints_as_json, taskfence, with_hints
from taskfence.core.text import composed, printable, printable_lines
from taskfence.core.value import Value
from taskfence.errors import Refused, TaskfenceError, broken_installation
from taskfence.messages.outcome import Outcome
from taskfence.store.record import journal
from taskfence.tasks.context import Context

DONE, REFUSED, UNDECIDED = 0, 1, 2

_EXAMPLE_WIDTH = 78
# These exit as refusals do, but no rule stood in the way.
_NOTHING_TO_DO = {"nothing_saved", "nothing_to_commit"}

Handler = Callable[..., Outcome | None]


class _Answer(Value):
    code: int
    text: str
    data: dict[str, Any]

    def show(self, as_json: bool) -> None:
        if as_json:
            print_json(self.data)
        else:
            _say(self.text, sys.stdout if self.code == DONE else sys.stderr)


class Invocation:
    """The first argument of every command's function. Its refusals are logged under `door`."""

    def __init__(self, argv: tuple[str, ...], as_name: str, as_json: bool, door: str) -> None:
        self.argv = argv
        self.as_name = as_name
        self.as_json = as_json
        self.door = door

    @cached_property
    def context(self) -> Context:
        return Context.of_process(self.argv, self.as_name, progress)

    def for_each(self, tasks: Sequence[str], act: Callable[[Context, str], Outcome]) -> Outcome:
        """One task is answered as usual. Of several, each is tried, and the worst answer gives
        the status and the exit code."""
        context = self.context
        if len(tasks) == 1:
            return act(context, tasks[0])
        answers = []
        for task in dict.fromkeys(map(composed, tasks)):
            try:
                answers.append(_success(act(context, task)))
            except Exception as error:
                self.log_if_refused(error)
                answers.append(_failure(error))
            if not self.as_json:
                answers[-1].show(as_json=False)
        worst = max(answers, key=lambda answer: answer.code)
        if self.as_json:
            results = [answer.data for answer in answers]
            print_json({"status": worst.data["status"], "results": results, "hints": []})
        raise click.exceptions.Exit(worst.code)

    def log_if_refused(self, error: Exception) -> None:
        is_refusal = isinstance(error, Refused) and not _NOTHING_TO_DO.issuperset(error.reasons)
        if is_refusal and self.door and (context := vars(self).get("context")):
            name, details = context.name, {"door": self.door}
            if conversation := context.actor.conversation:
                name = context.actor.name
                details["conversation"] = conversation
            journal.add(context.guarded.record, "refused", name, error, **details)


class CommandWithExample(click.Command):
    """Its `epilog` is an example, shown as typed."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\nExample:\n")
        for line in (self.epilog or "").split("\n"):
            head, dashes, last_option = line.rpartition(" --")
            too_wide = dashes and len(line) > _EXAMPLE_WIDTH
            formatter.write(f"  {head} \\\n    --{last_option}\n" if too_wide else f"  {line}\n")


class Group(CommandWithExample, click.Group):
    """The program, or a family of its commands. Its help explains the `everyday` ones, by default
    all, and only names the `others`, in a line for each group."""

    def __init__(
        self,
        name: str,
        everyday: Sequence[str] = (),
        others: Mapping[str, Sequence[str]] = {},
        **options: Any,
    ) -> None:
        super().__init__(name, **options)
        self.everyday, self.others = everyday or list(self.commands), others

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(
                [(n, self.commands[n].get_short_help_str(66)) for n in self.everyday]
            )
        if self.others:
            with formatter.section(f"More, which `{self.name} COMMAND --help` explains"):
                formatter.write_dl([(title, ", ".join(its)) for title, its in self.others.items()])

    def main(self, args: Sequence[str] | None = None, **options: Any) -> NoReturn:  # type: ignore[override]
        argv = tuple(sys.argv[1:] if args is None else args)
        as_json = "--json" in (argv[: argv.index("--")] if "--" in argv else argv)
        try:
            sys.exit(super().main(argv, **options, obj=argv, standalone_mode=False) or DONE)
        except click.ClickException as error:
            if not as_json:
                error.show()
                sys.exit(UNDECIDED)
            answer = _failure(TaskfenceError(error.format_message(), _help_for(error)))
        except Exception as error:
            answer = _failure(error)
        answer.show(as_json)
        sys.exit(answer.code)


def command(
    example: str, name: str | None = None, logs_refusals: bool = True, **settings: Any
) -> Callable[[Handler], CommandWithExample]:
    """Makes a command of a function that takes an `Invocation`, then click's own parameters."""

    def decorate(handler: Handler) -> CommandWithExample:
        @click.command(
            name or handler.__name__,
            cls=CommandWithExample,
            epilog=example,
            help=inspect.getdoc(handler),
            **settings,
        )
        @wraps(handler)
        def run(as_name: str, as_json: bool, **arguments: Any) -> None:
            door = handler.__name__ if logs_refusals else ""
            invocation = Invocation(click.get_current_context().obj, as_name, as_json, door)
            try:
                outcome = handler(invocation, **arguments)
            except Refused as refusal:
                invocation.log_if_refused(refusal)
                raise
            if outcome:
                _success(outcome).show(as_json)

        run.params += [
            click.Option(["--as", "as_name"], metavar="NAME", default="", help="Act as NAME."),
            click.Option(["--json", "as_json"], is_flag=True, help="Print one JSON object."),
        ]
        return run

    return decorate


def print_json(value: object, indent: bool = False) -> None:
    click.echo(json.dumps(value, indent=2 if indent or sys.stdout.isatty() else None))


def progress(line: str) -> None:
    click.echo(printable(line), err=True)


def _say(message: str, stream: TextIO) -> None:
    """On a terminal, prose wraps between words. An indented line is a command, and stays whole."""
    lines = printable_lines(message).split("\n")
    click.echo("\n".join(map(_wrapped, lines) if stream.isatty() else lines), stream)


def _wrapped(line: str) -> str:
    import shutil
    import textwrap

    if line.startswith(" "):
        return line
    width = shutil.get_terminal_size().columns
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)


def _success(outcome: Outcome) -> _Answer:
    fields = {"status": outcome.status, **outcome.data, "hints": hints_as_json(outcome.hints)}
    return _Answer(DONE, with_hints(outcome.text, outcome.hints), fields)


def _failure(error: Exception) -> _Answer:
    if isinstance(error, Refused):
        code, fields = REFUSED, {"status": error.status, **error.details, "reasons": error.reasons}
    else:
        error = _explained(error)
        code, fields = UNDECIDED, {"status": "error", "error": error.cause, "hint": error.hint}
    fields |= {"message": str(error), "hints": hints_as_json(error.hints)}
    return _Answer(code, f"taskfence: {error}", fields)


def _help_for(error: click.ClickException) -> Hint:
    context = error.ctx if isinstance(error, click.UsageError) else None
    names = context.command_path.split()[1:] if context else []
    return Hint("To see the options", taskfence(*names, "--help"))


def _explained(error: Exception) -> TaskfenceError:
    if isinstance(error, TaskfenceError):
        return error
    if isinstance(error, click.Abort):
        return TaskfenceError("interrupted.", "The command can be run again.")
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return TaskfenceError(f"{place}{error.strerror or error}.", "Mend that, then try again.")
    if os.environ.get("TASKFENCE_DEBUG"):
        raise error
    return broken_installation(error) or TaskfenceError(
        f"this is a bug in taskfence: {error!r}", "TASKFENCE_DEBUG=1 shows where; please report it."
    )
