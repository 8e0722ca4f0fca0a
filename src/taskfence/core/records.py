"""What the ledger stores. These are JSON objects, so keys that a later release adds survive.

Times are seconds since the epoch. docs/reference/formats.md describes the same shapes for users.
"""

from typing import Literal, NotRequired, TypedDict

State = Literal["open", "claimed", "delivered", "integrated", "superseded"]


class CheckResult(TypedDict):
    command: str
    result: Literal["passed", "failed", "timed_out", "not_run"]
    exit_code: int | None
    output: str


class Package(TypedDict):
    status: Literal["delivered", "draft", "blocked"]
    task: str
    owner: str
    base: str
    tip: str
    contract_version: str
    changed_paths: list[str]
    checks: list[CheckResult]
    note: str | None
    tool: str | None
    next: str | None
    at: float


class Binding(TypedDict):
    """A task's worktree in one clone. `name` is git's own name for it, which survives a move."""

    name: str
    path: str


class Note(TypedDict):
    by: str
    text: str
    at: float


class Former(TypedDict):
    owner: str
    how: Literal["taken over", "handed over", "released"]


class Integration(TypedDict):
    """`work` is the task's last commit, and `commit` the first integration tip to contain it."""

    how: Literal["integrate", "close"]
    work: str
    base: str
    commit: str


class SentBack(TypedDict):
    """Why `integrate` refused the latest delivery. `reason` is the refusal's code.

    `renumber` has a free name for each path whose number is taken.
    """

    by: str
    reason: str
    text: str
    renumber: NotRequired[dict[str, str]]
    at: float


class FlagTerms(TypedDict):
    exclusive_paths: list[str]
    acceptance: list[str]
    stop_conditions: list[str]
    experiment: str


class Stack(TypedDict):
    """The `task` whose branch this one is built on, and the last `commit` taken from it."""

    task: str
    commit: str


class Pushed(TypedDict):
    """The task's latest push. `branch` is its name on the remote."""

    branch: str
    tip: str


class Proposal(TypedDict):
    """What `integrate --to` put on `branch`: the task's `work`, and the `patches` that it had
    requested, each by its key with the time of the request."""

    branch: str
    commit: str
    work: str
    patches: dict[str, float]


class TaskRecord(TypedDict, total=False):
    state: State
    owner: str
    contract_owner: str
    decided_on: str
    clone: str
    at: float
    terms: FlagTerms
    branch: str
    base: str
    stack: Stack
    pushed: Pushed
    worktrees: dict[str, Binding]
    offered_to: str
    former: Former
    notes: list[Note]
    escalation: Note
    package: Package
    sent_back: SentBack
    proposal: Proposal
    integration: Integration
    superseded_by: str


class Request(TypedDict):
    path: str
    by: str
    task: str | None
    why: str
    patch: NotRequired[str]
    base: NotRequired[str]
    widen: NotRequired[list[str]]
    at: float


class Loan(TypedDict):
    """Without `literal`, a loan's key is read as a pattern."""

    task: str
    literal: NotRequired[bool]


class Evidence(TypedDict):
    commit: str
    passed: bool
    checks: list[CheckResult]
    at: float


class ToolProfile(TypedDict):
    version: str
    capabilities: dict[str, bool]
    clone: str
    at: float
    expires: float


class Selection(TypedDict):
    skill: str
    effect: str
    evidence: dict[str, object]
    at: float


class Approval(TypedDict):
    skills: list[str]


class Records(TypedDict):
    tasks: dict[str, TaskRecord]
    requests: dict[str, Request]
    loans: dict[str, Loan]
    evidence: dict[str, Evidence]
    tools: dict[str, ToolProfile]
    selections: dict[str, Selection]
    approvals: dict[str, Approval]


def no_records() -> Records:
    return Records(
        tasks={}, requests={}, loans={}, evidence={}, tools={}, selections={}, approvals={}
    )
