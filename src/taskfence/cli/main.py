"""The `taskfence` command, and the order of its help."""

import io
import signal
import sys

import click

from taskfence import __version__
from taskfence.cli import author_commands as authors
from taskfence.cli import commit_commands as commits
from taskfence.cli import delivery_commands as delivery
from taskfence.cli import query_commands as queries
from taskfence.cli import setup_commands as setup
from taskfence.cli import task_commands as tasks
from taskfence.cli import work_commands as work
from taskfence.cli.framework import Group
from taskfence.cli.skill_commands import skill

cli = Group(
    "taskfence",
    help="Let several coding agents and people work in one git repository without overwriting each "
    "other. Run `taskfence init --global` once, then open your agents as usual. The rest is there "
    "when you need it.\n\n"
    "Exit codes: 0 allowed or done, 1 refused by a rule, 2 could not decide.",
    epilog="taskfence demo",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
    everyday=[
        *(setup.init, queries.status, queries.log, work.diff, commits.commit, work.undo),
        *(commits.trial, authors.saves, authors.restore, setup.doctor),
    ],
    others={
        "Sharing files": [queries.who, authors.wait, authors.take, queries.brief],
        "Worktrees": [tasks.start, tasks.run, tasks.env, queries.conflicts, tasks.finish],
        "Tasks": [tasks.claim, tasks.release, tasks.handover, delivery.deliver, delivery.integrate],
        "Asking others": [tasks.request, tasks.lend, tasks.escalate, tasks.decide, tasks.grant],
        "Earlier work": [
            delivery.recover,
            delivery.validate,
            delivery.resume,
            delivery.tool,
            skill,
        ],
        "Teams": [queries.check, tasks.sync, delivery.close],
        "Set-up": [
            *(setup.demo, setup.uninstall, setup.completion),
            *(setup.schema, setup.assess, setup.hook),
        ],
    },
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
