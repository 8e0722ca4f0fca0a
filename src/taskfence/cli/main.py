"""The `taskfence` command, and the order of its help."""

import io
import signal
import sys
from collections.abc import Iterator, Mapping
from importlib import import_module

import click

from taskfence import __version__
from taskfence.cli.framework import Group

_EVERYDAY = ("init", "status", "log", "diff", "commit", "undo", "try", "saves", "restore", "doctor")
_OTHERS = {
    "Sharing files": ("who", "wait", "take", "brief"),
    "Worktrees": ("start", "run", "env", "conflicts", "finish"),
    "Tasks": ("claim", "release", "handover", "deliver", "integrate"),
    "Asking others": ("request", "lend", "escalate", "decide", "grant"),
    "Earlier work": ("recover", "validate", "resume", "tool", "skill"),
    "Teams": ("check", "sync", "close"),
    "Set-up": ("demo", "uninstall", "completion", "schema", "assess", "hook"),
}
# Each is a module `NAME_commands`. Those with the most used commands come first.
_FAMILIES = ("work", "query", "commit", "author", "task", "delivery", "setup", "skill")


class _Commands(Mapping[str, click.Command]):
    """By name. Modules are imported only until the one that is asked for is found."""

    _names = (*_EVERYDAY, *(name for names in _OTHERS.values() for name in names))

    def __getitem__(self, name: str) -> click.Command:
        for family in _FAMILIES if name in self._names else ():
            for each in vars(import_module(f"taskfence.cli.{family}_commands")).values():
                if isinstance(each, click.Command) and each.name == name:
                    return each
        raise KeyError(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


cli = Group(
    "taskfence",
    help="Let several coding agents and people work in one git repository without overwriting each "
    "other. Run `taskfence init --global` once, then open your agents as usual. The rest is there "
    "when you need it.\n\n"
    "Exit codes: 0 allowed or done, 1 refused by a rule, 2 could not decide.",
    epilog="taskfence demo",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
    commands=_Commands(),
    everyday=_EVERYDAY,
    others=_OTHERS,
)
click.version_option(__version__, message="taskfence %(version)s")(cli)


def run() -> None:
    # Being told to stop is like Ctrl-C: checks are ended and scratch worktrees removed.
    for request_to_stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(request_to_stop) is signal.SIG_DFL:
            signal.signal(request_to_stop, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    cli.main(prog_name="taskfence")
