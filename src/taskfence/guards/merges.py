"""What the author of a merge is answerable for: their own edits, and the branches they bring in."""

from __future__ import annotations

from taskfence.core.actor import named
from taskfence.core.ownership import Fence
from taskfence.guards.changes import Change
from taskfence.repo import objects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.commit import PendingCommit
    from taskfence.guards.scene import Scene
    from taskfence.repo.git import Git


def judge_merge(
    pending: PendingCommit, actor: Actor, incoming: list[str]
) -> tuple[list[Violation], list[str]]:
    """The violations, and every path that did not come from the integration branch."""
    scene, git = pending.scene, pending.change.git
    head = objects.require_commit(git, "HEAD")
    automatic, conflicts = _merged_by_git(git, head, incoming)
    edits = Change(git, automatic)
    written = list(dict.fromkeys([*edits.paths(), *conflicts]))
    violations = edits.judge(scene.fence(actor), written)
    on_trunk = [parent for parent in (*incoming, head) if _is_on_trunk(scene, parent)]
    for parent in incoming:
        if parent in on_trunk:
            continue
        author = _author_of(scene, actor, parent)
        fence = Fence(scene.board, author)
        base = objects.merge_base(git, parent, head, *scene.snapshot.trunk_tips)
        branch = Change(git, base or objects.empty_tree(git), parent)
        brought = branch.paths()
        # A conflict in the task's own paths is the merger's to settle.
        violations = [
            each for each in violations if each.path not in conflicts or fence.judge(each.path)
        ]
        violations += branch.judge(fence, brought)
        written += brought
    violations = list({violation.path: violation for violation in violations}.values())
    return edits.unlike(on_trunk[0] if on_trunk else scene.snapshot.trunk, violations), written


def _merged_by_git(git: Git, head: str, incoming: list[str]) -> tuple[str, set[str]]:
    merged, conflicts = head, set()
    for parent in incoming:
        tree, conflicted = objects.merge_trees(git, merged, parent)
        conflicts.update(conflicted)
        if parent != incoming[-1]:  # An octopus is one merge after another.
            merged = objects.write_commit(
                objects.as_taskfence(git), tree, [merged, parent], "", "--no-gpg-sign"
            )
    return tree, conflicts


def _is_on_trunk(scene: Scene, commit: str) -> bool:
    return any(
        objects.is_ancestor(scene.checkout.git, commit, tip) for tip in scene.snapshot.trunk_tips
    )


def _author_of(scene: Scene, actor: Actor, commit: str) -> Actor:
    """The integrator merges a task's branch in that task's name. Anyone else, in their own."""
    if actor.is_integrator:
        query = ("for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes")
        for relation in ("--points-at", "--contains"):
            for ref in scene.checkout.git.run(*query, relation, commit).text.split():
                holding = scene.board.branch_holder(objects.branch_name(ref))
                if holding and holding.owner:
                    return named(scene.board, holding.owner)
    return actor
