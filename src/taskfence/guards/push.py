"""The push gates: `pre-push` in a clone, and `pre-receive` on a self-hosted remote."""

from collections.abc import Iterable

from taskfence.core.actor import Actor
from taskfence.core.errors import Refused
from taskfence.core.text import step
from taskfence.guards.denials import Denial
from taskfence.guards.ranges import Branch, task_of_branch
from taskfence.guards.scene import Scene
from taskfence.repo import objects
from taskfence.repo.checkout import Checkout
from taskfence.repo.sources import LEDGER_REF, Sources
from taskfence.repo.state import State

_HEADS = "refs/heads/"


def check_push(scene: Scene, pusher: Actor, lines: Iterable[str]) -> None:
    """Raises `Refused`. The integration branch passes, for it holds nothing beyond itself."""
    for line in lines:
        source, new, ref, _old = line.rsplit(" ", 3)
        if ref == LEDGER_REF and _is_null(new):
            raise _ledger_loss()
        is_integration = pusher.is_integrator and ref == _HEADS + scene.snapshot.branch
        if _updates_branch(ref, new) and not is_integration and new != scene.snapshot.trunk:
            _check_branch(State(scene.checkout), new, [ref, source], pusher)


def check_receive(checkout: Checkout, lines: Iterable[str]) -> None:
    """Raises `Refused`. Who may move the integration branch is for the server's own rules."""
    sources = Sources(checkout)
    for line in lines:
        old, new, ref = line.split(" ", 2)
        moves_ledger = ref == LEDGER_REF and not _is_null(old)
        if moves_ledger and (_is_null(new) or not objects.is_ancestor(checkout.git, old, new)):
            raise _ledger_loss()
        if sources.has_project and _updates_branch(ref, new) and ref != _HEADS + sources.branch:
            _check_branch(State(checkout, sources), new, [ref], None)


def _updates_branch(ref: str, new: str) -> bool:
    return ref.startswith(_HEADS) and not _is_null(new)


def _check_branch(state: State, tip: str, refs: list[str], pusher: Actor | None) -> None:
    trunk = state.sources.trunk
    if not trunk or not objects.merge_base(state.git, trunk, tip):
        return  # A history of its own, such as gh-pages, is never merged.
    names = [ref.removeprefix(_HEADS) for ref in refs]
    branch = Branch(state, trunk, tip)
    if task := task_of_branch(state, *names):
        judgement = branch.judge_as_task(task)
    else:
        judgement = branch.judge_as(pusher) if pusher else branch.judge_by_authors(Actor(""))
    if judgement.violations:
        denial = Denial(state.checkout, judgement.board, judgement.actor, judgement.violations)
        raise denial.of_branch(f"push {names[0]}", branch.fork)


def _is_null(object_id: str) -> bool:
    return not object_id.strip("0")


def _ledger_loss() -> Refused:
    return Refused(
        f"refused to delete or rewind {LEDGER_REF}: it holds everyone's claims.\n"
        + step("To push branches without touching it", "git push --all"),
        "guard_bypass",
    )
