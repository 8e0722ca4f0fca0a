"""`check --range`, which CI runs: working out whose branch it is, and judging it."""

import os

from taskfence.core.actor import Actor, named
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.guards.git.ranges import Branch, Judgement, task_of_branch
from taskfence.store.sources import Sources
from taskfence.store.state import State

_CI_BRANCH_VARIABLES = (
    "GITHUB_HEAD_REF",
    "GITHUB_REF_NAME",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
    "CI_COMMIT_REF_NAME",
    "CI_COMMIT_BRANCH",
    "BITBUCKET_BRANCH",
    "BUILDKITE_BRANCH",
    "CIRCLE_BRANCH",
    "SYSTEM_PULLREQUEST_SOURCEBRANCH",
    "BUILD_SOURCEBRANCH",
    "CHANGE_BRANCH",
    "BRANCH_NAME",
)


def check_range(
    checkout: Checkout, span: str, caller: Actor | None, task_id: str = "", as_name: str = ""
) -> Judgement:
    """Raises `Refused`. `caller` answers for the branch when nothing else names its author."""
    base_name, tip_name = _ends(span)
    base, tip = (objects.require_commit(checkout.git, name) for name in (base_name, tip_name))
    state = State(checkout, Sources(checkout, base))
    branch = Branch(state, base, tip)
    launched_as = os.environ.get(OWNER_VARIABLE, "").strip()
    if task_id:
        if task_id not in state.tasks:
            state.sound()  # Its contract may be one that cannot be read.
        judgement = branch.judge_as_task(state.task(task_id))
    elif as_name:
        judgement = branch.judge_as(named(state.board, as_name))
    elif task := task_of_branch(state, *_branch_names(checkout.git, tip_name, tip)):
        judgement = branch.judge_as_task(task)
    elif launched_as:
        judgement = branch.judge_as(named(state.board, launched_as))
    elif caller and caller.is_agent:  # Its commits carry the e-mail of whoever launched it.
        judgement = branch.judge_as(caller)
    else:
        judgement = branch.judge_by_authors(named(state.board, caller.name if caller else ""))
    if judgement.violations:
        raise branch.refusal(judgement, f"accept {span}", os.getcwd())
    return judgement


def _ends(span: str) -> tuple[str, str]:
    base, dots, tip = span.partition("..." if "..." in span else "..")
    if not base or not dots:
        raise TaskfenceError(f"{span} is not a range.", "Write BASE...HEAD, such as main...HEAD.")
    return base, tip or "HEAD"


def _branch_names(git: Git, revision: str, tip: str) -> list[str]:
    """What the branch at `tip` may be called. CI checks out a bare commit, and says so apart."""
    query = ("rev-parse", "--verify", "--symbolic-full-name", "--end-of-options")
    ref = git.attempt(*query, revision).text
    if ref.startswith("refs/"):
        return [objects.branch_name(ref)]
    current = objects.current_branch(git)
    if current and tip == objects.commit_id(git, "HEAD"):
        return [current]
    return [os.environ.get(name, "").removeprefix("refs/heads/") for name in _CI_BRANCH_VARIABLES]
