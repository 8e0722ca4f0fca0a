"""`taskfence doctor`: prove that each guard fires, and say how to mend what does not."""

import re
from collections.abc import Iterator
from dataclasses import asdict

from taskfence.core import layout
from taskfence.core.text import counted, paragraphs
from taskfence.errors import Refused, TaskfenceError
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.install import files
from taskfence.install.client_checks import check_clients
from taskfence.install.doctor_report import Check, init_command
from taskfence.install.git_checks import check_git_hooks
from taskfence.install.project import branch_named_by
from taskfence.install.rehearsal import rehearsal
from taskfence.messages.outcome import Outcome
from taskfence.store import drift
from taskfence.store.cache.board import open_board
from taskfence.store.ledger import ledger_ref
from taskfence.store.state import State

_OLDEST_GIT = (2, 38)  # The first with `merge-tree --write-tree`.


@files.explaining_failures()
def doctor(folder: str) -> Outcome:
    checkout = require_checkout(folder)
    checks = [_check_git(checkout), *_check_project(checkout), *_check_ledger(checkout)]
    with rehearsal() as scratch:
        checks += [*check_git_hooks(checkout, scratch), *check_clients(checkout, scratch)]
    report = paragraphs(*map(str, checks))
    as_data = [asdict(check) for check in checks]
    if problems := sum(check.status == "problem" for check in checks):
        message = paragraphs(f"found {counted(problems, 'problem')}.", report)
        raise Refused(message, "guard_not_working", status="problems", checks=as_data)
    return Outcome("ok", paragraphs(report, "Every installed guard fires."), {"checks": as_data})


def _check_git(checkout: Checkout) -> Check:
    version = checkout.git.run("version").text.removeprefix("git ")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) >= _OLDEST_GIT:
        return Check("git", "ok", version)
    oldest = ".".join(map(str, _OLDEST_GIT))
    return Check("git", "problem", f"{version} cannot judge merges. Install {oldest} or later.")


def _check_project(checkout: Checkout) -> Iterator[Check]:
    try:
        state = State(checkout)
        open_board(checkout)  # A hook that ran out of time while building it sends people here.
    except TaskfenceError as error:
        yield Check("contracts", "problem", str(error))
        return
    for problem in state.contracts.problems.values():
        yield Check("contracts", "problem", problem)
    branch = state.sources.branch
    if not state.contracts.problems:
        yield Check("contracts", "ok", f"{counted(len(state.tasks), 'task')}, for branch {branch}")
    for edit in drift.edits_not_in_force(state):
        yield Check("contracts", "warning", f"{edit} is not in force until {branch} has it.")
    if (named := branch_named_by(state)) and named != branch:
        detail = f"{layout.PROJECT_FILE} names {named}, but this clone follows {branch}."
        yield Check("branch", "warning", detail, init_command())


def _check_ledger(checkout: Checkout) -> Iterator[Check]:
    try:
        ledger_ref.require_unlocked(checkout)
    except TaskfenceError as error:
        yield Check("ledger", "problem", str(error))
