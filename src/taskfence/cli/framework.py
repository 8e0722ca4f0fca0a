"""What all commands share: `--json`, `--as`, and the one place where results become exit codes."""

import inspect
import itertools
import json
import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Sequence
from functools import cached_property, wraps
from typing import Any, NoReturn, TextIO

import click

from taskfence.core.hints import Hint, hints_as_json, taskfence
from taskfence.core.text import printable, printable_lines
from taskfence.errors import Refused, TaskfenceError
from taskfence.messages.hints import with_hints
from taskfence.messages.outcome import Outcome
from taskfence.store import journal
from taskfence.tasks.context import Context

DONE, REFUSED, UNDECIDED = 0, 1, 2

_EXAMPLE_WIDTH = 78

Handler = Callable[..., Outcome | None]


class Invocation:
    """The first argument of every command's function."""

    def __init__(self, argv: tuple[str, ...], as_name: str, as_json: bool) -> None:
        self.argv = argv
        self.as_name = as_name
        self.as_json = as_json

    @cached_property
    def context(self) -> Context:
        return Context.of_process(self.argv, self.as_name, progress)


class Command(click.Command):
    """Its `epilog` is an example, shown as typed."""

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write("\nExample:\n")
        for line in (self.epilog or "").split("\n"):
            head, dashes, last_option = line.rpartition(" --")
            too_wide = dashes and len(line) > _EXAMPLE_WIDTH
            formatter.write(f"  {head} \\\n    --{last_option}\n" if too_wide else f"  {line}\n")


class Group(Command, click.Group):
    """The program, or a family of its commands. `sections` orders its help."""

    def __init__(self, name: str, sections: dict[str, list[click.Command]], **options: Any) -> None:
        super().__init__(name, **options)
        self.sections = sections
        for each in itertools.chain(*sections.values()):
            self.add_command(each)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in self.sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(f"{each.name:10}", each.get_short_help_str(64)) for each in commands]
                )

    def main(self, args: Sequence[str] | None = None, **options: Any) -> NoReturn:  # type: ignore[override]
        argv = tuple(sys.argv[1:] if args is None else args)
        as_json = "--json" in (argv[: argv.index("--")] if "--" in argv else argv)
        try:
            sys.exit(super().main(argv, **options, obj=argv, standalone_mode=False) or DONE)
        except Refused as refusal:
            _report(
                as_json,
                str(refusal),
                {"status": refusal.status, **refusal.details, "reasons": refusal.reasons},
                refusal.hints,
            )
            sys.exit(REFUSED)
        except click.ClickException as error:
            if not as_json:
                error.show()
                sys.exit(UNDECIDED)
            failure = TaskfenceError(error.format_message(), _help_for(error))
        except Exception as error:
            failure = _as_failure(error)
        fields = {"status": "error", "error": failure.cause, "hint": failure.hint}
        _report(as_json, str(failure), fields, failure.hints)
        sys.exit(UNDECIDED)


def command(
    example: str, name: str | None = None, logs_refusals: bool = True, **settings: Any
) -> Callable[[Handler], Command]:
    """Makes a command of a function that takes an `Invocation`, then click's own parameters."""

    def decorate(handler: Handler) -> Command:
        @click.command(
            name or handler.__name__,
            cls=Command,
            epilog=example,
            help=inspect.getdoc(handler),
            **settings,
        )
        @wraps(handler)
        def run(as_name: str, as_json: bool, **arguments: Any) -> None:
            invocation = Invocation(click.get_current_context().obj, as_name, as_json)
            try:
                outcome = handler(invocation, **arguments)
            except Refused as refusal:
                if logs_refusals and (context := vars(invocation).get("context")):
                    journal.record(
                        context.checkout, "refused", context.name, refusal, door=handler.__name__
                    )
                raise
            if outcome and as_json:
                hints = hints_as_json(outcome.hints)
                print_json({"status": outcome.status, **outcome.data, "hints": hints})
            elif outcome:
                _say(with_hints(outcome.text, outcome.hints), sys.stdout)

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
    width = shutil.get_terminal_size().columns
    wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
    for line in printable_lines(message).split("\n"):
        is_prose = stream.isatty() and not line.startswith(" ")
        click.echo(wrapper.fill(line) if is_prose else line, stream)


def _report(as_json: bool, message: str, fields: dict[str, Any], hints: Sequence[Hint]) -> None:
    if as_json:
        print_json(fields | {"message": message, "hints": hints_as_json(hints)})
    else:
        _say(f"taskfence: {message}", sys.stderr)


def _help_for(error: click.ClickException) -> Hint:
    context = error.ctx if isinstance(error, click.UsageError) else None
    names = context.command_path.split()[1:] if context else []
    return Hint("To see the options", taskfence(*names, "--help"))


def _as_failure(error: Exception) -> TaskfenceError:
    if isinstance(error, TaskfenceError):
        return error
    if isinstance(error, click.Abort):
        return TaskfenceError("interrupted.", "The command can be run again.")
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return TaskfenceError(f"{place}{error.strerror or error}.", "Mend that, then try again.")
    if os.environ.get("TASKFENCE_DEBUG"):
        raise error
    return TaskfenceError(
        f"this is a bug in taskfence: {error!r}", "TASKFENCE_DEBUG=1 shows where; please report it."
    )
