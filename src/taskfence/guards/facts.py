"""What the core may ask about a checkout. Git is asked, and imported, only when the core does."""

from __future__ import annotations

from taskfence.core.ownership import Site

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.guards.checkouts import GuardedCheckout


class CheckoutFacts(Site):
    def __init__(self, guarded: GuardedCheckout, actor: Actor) -> None:
        self._checkout = guarded.checkout
        self._conversation = actor.conversation
        self.worktree = guarded.checkout.name

    def worktree_exists(self, name: str) -> bool:
        return self._checkout.has_worktree(name)

    def ignored(self, paths: Collection[str]) -> Collection[str]:
        from taskfence.git import working_tree

        return working_tree.ignored_among(self._checkout, paths)

    def stopped_merge(self) -> tuple[Collection[str], Collection[str]]:
        from taskfence.git import working_tree

        if not working_tree.is_merging(self._checkout):
            return (), ()
        dirty = working_tree.dirty_paths(self._checkout.git)
        return working_tree.conflicted(dirty), working_tree.brought_in(dirty)

    def undoable(self, path: str, act: str) -> bool:
        from taskfence.store.conversations import permits

        wanted = "delete" if act == "remove" else "restore"
        found = permits.permits(self._checkout, self._conversation)
        kind = found.get(f"{self._checkout.root}/{path}")
        return kind == wanted or (bool(kind) and act != "remove")
