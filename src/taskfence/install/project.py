"""The project that `init` finds, or the one that it would create."""

import hashlib
import os
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import tomli_w

from taskfence.core import layout
from taskfence.core.contracts import Project
from taskfence.core.hints import Hint
from taskfence.errors import TaskfenceError, broken_contracts
from taskfence.git import config, objects, refs, working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.install.proposals import (
    integrator_addresses,
    proposed_rules,
    proposed_tooling,
    shared_candidates,
)
from taskfence.store import spare_contracts
from taskfence.store.contracts.reader import ContractFile, ContractReader
from taskfence.store.sources import Sources
from taskfence.store.state import State

_LONGEST_LINE = 100
_TEXT = """\
# The rules of this repository. They count as the integration branch has them.
format = 1

# Finished work is merged into this branch.
{branch}
# The one role that may write shared artifacts, these contracts and the hooks' settings.
{integrator}
# Files that only the integrator writes. Others ask for a change with `taskfence request`.
{shared}
# The [defaults] of a task that names no check or stop condition, so that `claim` needs only --path.
defaults.acceptance = ["manual: the change is reviewed"]
defaults.stop_conditions = ["a file outside the task's paths must change"]

# Whose commits are whose, for CI and for clones that have no `git config taskfence.owner`.
people = {{ {people} }}

# Runs in every new worktree.
{setup}
# Ignored files that may be dropped with a finished worktree.
{disposable}
# validate = ["make test"]   # must pass before work is integrated
# unowned = "deny"           # only the integrator writes what nobody has claimed
# remote = "origin"          # share claims with other machines
{merge}"""
_EXAMPLES = {
    "setup": '# setup = ["npm ci"]\n',
    "disposable": '# disposable = ["**/__pycache__/", "**/node_modules/"]\n',
}


@dataclass(frozen=True)
class FoundProject:
    """`new_text` is the project file to write; nothing if there is one. `vanished` holds the
    contracts to put back."""

    project: Project
    branch: str
    is_committed: bool = False
    has_tasks: bool = False
    new_text: bytes = b""
    vanished: Mapping[str, bytes] = field(default_factory=dict)


def find_or_draft(
    checkout: Checkout, root: str, integrator: str, shared: Sequence[str]
) -> FoundProject:
    sources = Sources(checkout, trusts=True)
    branch = (
        sources.branch if sources.trunk else objects.current_branch(checkout.git) or sources.branch
    )
    if not sources.has_project:
        integrator = integrator or config.value(checkout.git, "taskfence.owner") or "lead"
        return _draft(checkout, root, branch, integrator, list(dict.fromkeys(shared)))
    state = State(checkout, sources).sound()
    if named := branch_named_by(state):
        _require_branch(checkout, named)
    vanished = spare_contracts.read(checkout) if sources.is_spare else {}
    return FoundProject(
        state.project,
        named or branch,
        bool(sources.contracts_tree),
        not all(task.ended for task in state.tasks.values()),
        vanished=vanished,
    )


def branch_named_by(state: State) -> str:
    """The project's `branch` key; nothing if it leaves that out."""
    file = {layout.PROJECT_FILE: state.files[layout.PROJECT_FILE]}
    values = ContractReader(state.checkout).parse(file)[layout.PROJECT_FILE]
    return str(values.get("branch", "")) if isinstance(values, dict) else ""


def _draft(
    checkout: Checkout, root: str, branch: str, integrator: str, shared: list[str]
) -> FoundProject:
    paths = working_tree.files_below(Git(root), "")
    setup, disposable = proposed_tooling(paths)
    values = {"branch": branch, "integrator": integrator, "shared": shared}
    if setup:
        values["setup"] = setup
    if disposable != list(Project().disposable):
        values["disposable"] = disposable
    lines = {key: _setting(key, value) for key, value in values.items()}
    if not shared and (candidates := shared_candidates(root)):
        lines["shared"] += textwrap.indent(_setting("shared", candidates), "# ")
    people = _setting(integrator, integrator_addresses(checkout, root)).strip()
    merge = proposed_rules(paths)
    text = _TEXT.format(**_EXAMPLES | lines, people=people, merge=merge)
    data = os.fsencode(text)
    file = ContractFile(hashlib.sha256(data).hexdigest(), len(data), data)
    contracts = ContractReader(checkout).read({layout.PROJECT_FILE: file})
    if contracts.problems:
        cause = broken_contracts(contracts.problems).cause.partition(": ")[2]
        raise TaskfenceError(cause, "Nothing was changed. Correct that option, and run this again.")
    return FoundProject(contracts.project, branch, new_text=data)


def _setting(key: str, value: object) -> str:
    """On one line, where that is short enough to read."""
    text = tomli_w.dumps({key: value})
    line = text.replace("[\n    ", "[").replace(",\n]", "]").replace(",\n    ", ", ")
    return line if len(line) <= _LONGEST_LINE else text


def _require_branch(checkout: Checkout, branch: str) -> None:
    has_commits = refs.branches(checkout.git, refs.HEADS)
    if has_commits and branch not in refs.branches(checkout.git, refs.HEADS, refs.REMOTES):
        raise TaskfenceError(
            f"{layout.PROJECT_FILE} names the integration branch {branch}, which does not exist.",
            Hint("Fetch it, correct that key, or make it", ("git", "branch", branch)),
        )
