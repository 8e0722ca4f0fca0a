"""Why work is not delivered, integrated, closed or resumed."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.core.reasons import deliveries as why
from taskfence.core.text import listed, paragraphs, printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.records import CheckResult

_FRESH_CHECKOUT = (
    "It ran in a fresh checkout, which lacks ignored files such as installed packages. If it "
    f"passes where you work, `setup` in {layout.PROJECT_FILE} must make what is missing, or "
    ".worktreeinclude must list it."
)


def words(reason: why.DeliveryReason) -> str:
    match reason:
        case why.AcceptanceFailed(task, check, uncommitted):
            failure = f"task {task} is not delivered: {describe_failure(check)}"
            return paragraphs(failure, _FRESH_CHECKOUT, left_out(uncommitted))
        case why.WorkReverted(task, branch, paths):
            return (
                f"{branch} merged and then reverted task {task}'s earlier work in "
                f"{listed(paths)}, so git would leave that work out of a new merge."
            )
        case why.EndedWithoutItsWork(task, branch):
            return f"task {task} has ended, and {branch} lacks its work."
        case why.NotDelivered(task):
            return f"task {task} is not delivered."
        case why.DeliveredCommitMissing(task):
            return (
                f"task {task} was delivered at a commit that this clone lacks. "
                "It must be pushed, or delivered again."
            )
        case why.MovedSinceDelivery(task):
            return f"task {task} has moved since its delivery."
        case why.EscalationOpen(task, question):
            return f"task {task} waits for a decision: {printable(question)}"
        case why.RivalExperiments(_, rivals, experiment):
            return f"{listed(rivals)} are rivals in the experiment {experiment}."
        case why.MergeConflict(task, paths, causes):
            places = [f"{path} ({causes[path]})" if path in causes else path for path in paths]
            return f"task {task} conflicts in {listed(places)}. Nothing was integrated."
        case why.NumberTaken(task, _, rivals):
            pairs = listed([f"{path}, like {rival}" for path, rival in rivals.items()])
            return f"task {task} uses a number that is taken: {pairs}. Nothing was integrated."
        case why.RemakeFailed(task, paths, check):
            return (
                f"{listed(paths)} could not be made again with task {task}, so nothing was "
                f"integrated: {describe_failure(check)}"
            )
        case why.IntegrationGoesFirst(branch, is_running):
            when = "when it has ended" if is_running else "now that it has ended"
            return (
                f"commits kept outrunning an integration into {branch}, so that goes first. "
                f"Your changes are as they were; commit again {when}."
            )
        case why.PatchReason(task, path):
            patch = f"task {task}'s patch to {printable(path)}"
            return f"{patch} {_patch_fault(reason)}. Nothing was integrated."
        case why.CheckoutCollision(branch, checkout, paths, operation):
            cause = (
                f"a {operation} is in progress there"
                if operation
                else f"uncommitted work there is in the way: {listed(paths)}"
            )
            return f"{branch} is checked out in {checkout}, and {cause}. Nothing was changed."
        case why.TrunkDiverged(branch, remote):
            return f"{branch} here and on {remote} have diverged."
        case why.NoValidateCommands():
            return (
                "the project has no `validate` commands.\n"
                f'They go in {layout.PROJECT_FILE}, as in validate = ["pytest -q"].'
            )
        case why.ValidationFailed(_, check, tasks):
            result = f" with {listed(tasks)}, so nothing was integrated" if tasks else ""
            failure = f"validation failed{result}: {describe_failure(check)}"
            return paragraphs(failure, _FRESH_CHECKOUT)
        case why.WorkNotMerged(task, branch, []):
            return f"task {task} stays as it is: {branch} shows no work in the task's paths."
        case why.WorkNotMerged(task, branch, commits):
            return f"task {task} stays as it is: {branch} lacks the work of {listed(commits, 3)}."
        case why.PrerequisitesUnmet(task):
            return f"task {task} depends on work that is not there yet."
        case why.PrerequisiteFirst(task, below, state):
            return f"task {task} is stacked on {below}, which is {state} and must go in first."
        case why.CannotRecover(code=code, task=task, left=left):
            return paragraphs(f"work on {task} may not go on ({code}).", describe_left(left))
        case why.CannotResume(code=code, status=status, task=task, tool=tool):
            return f"{status} ({code}): {printable(tool)} may not go on from {task}."
    raise NotImplementedError(reason)


def describe_failure(check: CheckResult) -> str:
    code = check["exit_code"]
    how = "ran past check_timeout" if code is None else f"exited {code}"
    tail = "".join(f"\n  | {line.expandtabs()}" for line in check["output"].splitlines())
    return f"`{check['command']}` {how}." + tail


def left_out(uncommitted: list[str]) -> str:
    return f"Uncommitted, and so not part of it: {listed(uncommitted)}" if uncommitted else ""


def describe_left(left: why.LeftBehind) -> str:
    facts = {
        "Worktree": left.worktree,
        "Worktree moved or deleted by hand": left.lost_worktree,
        "Paused": left.paused,
        "Uncommitted": listed(left.uncommitted, 20),
        "Unmerged commits": listed(left.unmerged_commits, 10),
    }
    return paragraphs(
        *(f"{label}: {value}" for label, value in facts.items() if value),
        *(printable(f"Note from {note['by']}: {note['text']}") for note in left.notes),
    )


def _patch_fault(reason: why.PatchReason) -> str:
    match reason:
        case why.PatchedFileIsLent(borrower=borrower):
            return f"must wait, since that file is lent to task {borrower}"
        case why.PatchTouchesOtherPaths(paths=paths):
            return f"also touches {listed(paths)}"
    return "does not fit the file as it now is"
