"""What the core may ask about a checkout. Git is asked, and imported, only when the core does."""

from __future__ import annotations

import os

from taskfence.core.authorship import session_of
from taskfence.core.layout import is_inside
from taskfence.core.ownership import Site
from taskfence.guards.spellings import as_recorded
from taskfence.store.record.conversations import WORKED_IN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.ownership import StoppedMerge
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.conversations import Conversation


class CheckoutFacts(Site):
    def __init__(self, guarded: GuardedCheckout, actor: Actor) -> None:
        self._guarded = guarded
        self._checkout = guarded.checkout
        self._conversation = actor.conversation
        self._checkouts_of = guarded.conversations.checkouts_of
        self._taken: list[tuple[str, float]] | None = None
        self.worktree = guarded.checkout.name

    def worktree_exists(self, name: str) -> bool:
        return self._checkout.has_worktree(name)

    def ignored(self, paths: Collection[str]) -> Collection[str]:
        from taskfence.git import working_tree

        return working_tree.ignored_among(self._checkout, paths)

    def hook_settings(self, settings: Collection[str]) -> Collection[str]:
        from taskfence.store.hook_settings import hook_settings

        hooked = hook_settings(self._checkout)
        return [each for each in settings if any(is_inside(name, each) for name in hooked)]

    def untracked(self, paths: Collection[str]) -> Collection[str]:
        from taskfence.git import working_tree

        dirty = working_tree.dirty_paths(self._checkout.git) if paths else {}
        return [path for path in paths if dirty.get(path) == working_tree.UNTRACKED]

    def stopped_merge(self) -> StoppedMerge | None:
        from taskfence.git import working_tree

        return working_tree.stopped_merge(self._checkout)

    def authors(
        self, paths: Collection[str], verified: bool = False
    ) -> Mapping[str, Sequence[Author]]:
        authors = self._guarded.authors
        with self._guarded.record:
            keys = as_recorded(self._guarded, map(self._absolute, paths))
            authors.look_for_new(self._checkout, keys.values())
            found = authors.of(keys.values(), verified)
        return {self._checkout.relative(p): found[key] for p, key in keys.items() if key in found}

    def is_own_stray(self, path: str) -> bool:
        return self._guarded.authors.is_stray_of(self._conversation, self._absolute(path))

    def taken_at(self, path: str) -> float:
        if self._taken is None:
            taken = self._guarded.conversations.taken
            self._taken = [
                each for record in self._own_records() for each in taken(record.id).items()
            ]
        file = os.path.normpath(self._absolute(path))
        return max((at for top, at in self._taken if is_inside(file, top)), default=0)

    def has_written(self) -> bool:
        recall = self._guarded.conversations.recall
        return any(
            self._checkout.root in recall(each.id, WORKED_IN) for each in self._own_records()
        )

    def stands_here(self) -> bool:
        return any(record.stands_in == self._checkout.root for record in self._own_records()[:1])

    def started_in(self) -> str:
        roots = (record.started_in for record in self._own_records()[:1])
        return next((root for root in roots if root and os.path.isdir(root)), "")

    def is_its_subagents(self) -> bool:
        root, session = self._checkout.root, session_of(self._conversation)
        records = self._own_records() if self.worktree and self._conversation else []
        if any(record.id == session and record.started_in == root for record in records):
            return False
        return any(root in self._checkouts_of(record) for record in records)

    def residents(self) -> Sequence[Author]:
        conversations, root = self._guarded.conversations, self._checkout.root
        own = [record for record in self._own_records() if root in self._checkouts_of(record)]
        here = own or [
            record for record in conversations.live() if root in self._checkouts_of(record)
        ]
        return [conversations.as_author(record) for record in here]

    def _own_records(self) -> list[Conversation]:
        """The conversation's, then its parent's."""
        ids = dict.fromkeys((self._conversation, session_of(self._conversation)))
        return list(filter(None, map(self._guarded.conversations.get, ids)))

    def _absolute(self, path: str) -> str:
        return f"{self._checkout.root}/{path}"
