"""What git's hooks run. Exit 0 allows, 1 is a refusal, and 2 means "could not decide"."""

from __future__ import annotations

import os
import sys

from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.text import printable_lines
from taskfence.guards import identity
from taskfence.guards.scene import Scenes
from taskfence.repo import presence, storage
from taskfence.repo.checkout import Checkout, require_checkout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.guards.scene import Scene
    from taskfence.repo.calls import Call

# Beside the index. The launcher reads these two, and skips prepare-commit-msg if they still match.
_JUDGED_INDEX = "taskfence-judged.index"
_JUDGED_BY = "taskfence-judged.pid"


def run(hook: str) -> int:
    try:
        if hook == "pre-receive":
            _guard_receive()
        else:
            _guard_clone(hook, require_checkout(os.getcwd()))
    except (Refused, TaskfenceError, OSError) as error:
        print(f"taskfence: {printable_lines(str(error))}", file=sys.stderr)
        return 1 if isinstance(error, Refused) else 2
    return 0


def _guard_receive() -> None:
    from taskfence.guards.push import check_receive

    git_dir = os.path.realpath(os.environ.get("GIT_DIR", "."))
    check_receive(Checkout(git_dir, git_dir), _input_lines())


def _guard_clone(hook: str, checkout: Checkout) -> None:
    if hook in ("prepare-commit-msg", "pre-applypatch") and _is_replaying(checkout):
        return
    marker = _pin_index() if hook == "pre-commit" else ""
    door = "push" if hook == "pre-push" else "commit"
    actor = None
    try:
        if scene := Scenes().of(checkout):
            callers = _callers(scene)
            actor = callers[0][0]
            if door == "push":
                from taskfence.guards.push import check_push

                check_push(scene, actor, _input_lines())
            else:
                _guard_commit(scene, callers)
    except (Refused, TaskfenceError) as error:
        from taskfence.guards.override import settle

        settle(checkout, door, actor, error)
    if marker:
        storage.write(marker, b"%d\n" % os.getppid())


def _callers(scene: Scene) -> list[tuple[Actor, Call | None]]:
    if not identity.in_agent_shell():
        return [(identity.person_actor(scene), None)]
    from taskfence.guards.callers import possible_callers
    from taskfence.repo.calls import COMMIT

    return possible_callers(scene, COMMIT)


def _guard_commit(scene: Scene, callers: list[tuple[Actor, Call | None]]) -> None:
    from taskfence.guards.commit import pending_in_hook

    if os.environ.get("PRE_COMMIT_FROM_REF") and os.environ.get("PRE_COMMIT_TO_REF"):
        from taskfence.guards.range_check import check_range

        span = "{PRE_COMMIT_FROM_REF}...{PRE_COMMIT_TO_REF}".format_map(os.environ)
        check_range(scene.checkout, span, callers[0][0])
        return
    pending = pending_in_hook(scene)
    refusals = []
    for actor, call in callers:
        if violations := pending.judge(actor):
            refusals.append((actor, violations))
            continue
        if actor.name:
            presence.beat(scene.checkout, actor.name, actor.conversation)
        if call:
            from taskfence.repo import calls

            calls.use(scene.checkout, call)
        return
    from taskfence.guards.denials import Denial

    here = os.path.join(scene.checkout.root, os.environ.get("GIT_PREFIX", ""))
    raise Denial(scene.checkout, scene.board, *refusals[0], here).of_commit(
        pending.staged, pending.merging
    )


def _pin_index() -> str:
    """Git replaces an index by renaming, so a hard link shows whether it is still this one."""
    if not (index := os.environ.get("GIT_INDEX_FILE")):
        return ""
    link, marker = (
        os.path.join(os.path.dirname(index), name) for name in (_JUDGED_INDEX, _JUDGED_BY)
    )
    storage.remove(marker)
    storage.remove(link)
    try:
        os.link(index, link)
    except OSError:
        return ""
    return marker


def _is_replaying(checkout: Checkout) -> bool:
    """Whether a rebase is making this commit, and not a person at one of its stops."""
    if os.path.exists(f"{checkout.git_dir}/rebase-apply/rebasing"):
        return True
    steps = storage.read_line(f"{checkout.git_dir}/rebase-merge/done")
    latest = steps.rpartition("\n")[2].partition(" ")[0]
    if latest in ("edit", "e"):
        return not os.path.exists(f"{checkout.git_dir}/rebase-merge/amend")
    return latest not in ("", "break", "b", "exec", "x")


def _input_lines() -> list[str]:
    return [line for line in os.fsdecode(sys.stdin.buffer.read()).split("\n") if line]
