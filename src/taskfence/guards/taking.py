"""`take`: a conversation gains the right to destroy others' work in some paths.

The hook before the command only supposes that, to judge the rest of its line: the call may yet be
refused or declined. Where a sandbox keeps the command from recording it, the hook after it does.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.reasons.writes import TakeRefused
from taskfence.git import working_tree
from taskfence.guards import handing_over
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.spellings import as_among, as_recorded
from taskfence.store.record.conversations import TAKEN
from taskfence.store.record.files import File
from taskfence.system import storage

ActorIn = Callable[[GuardedCheckout], Actor]


def take(paths: Mapping[str, GuardedCheckout], actor_in: ActorIn, here: str) -> list[File]:
    """The uncommitted files at or below these paths. If it raises `Refused`, none was taken."""
    with _judged(paths, actor_in, here) as parts:
        return [file for part in parts for file in part.take()]


def suppose_taken(paths: Mapping[str, GuardedCheckout], actor_in: ActorIn, here: str) -> None:
    """Raises `Refused` as `take` would. All that lasts of it is the saves."""
    with _judged(paths, actor_in, here) as parts:
        for part in parts:
            part.suppose_taken()


@contextmanager
def _judged(
    paths: Mapping[str, GuardedCheckout], actor_in: ActorIn, here: str
) -> Iterator[list["_Part"]]:
    parts = [
        _Part(guarded, actor_in(guarded), [path for path in paths if paths[path] is guarded])
        for guarded in dict.fromkeys(paths.values())
    ]
    with ExitStack() as transactions:
        for part in parts:
            transactions.enter_context(part.guarded.record)
            part.judge(here)
        yield parts


class _Part:
    """Those of the paths that lie in one checkout."""

    def __init__(self, guarded: GuardedCheckout, actor: Actor, paths: Sequence[str]) -> None:
        self.guarded, self._actor, checkout = guarded, actor, guarded.checkout
        dirty = working_tree.with_submodules(checkout.root, working_tree.dirty_paths(checkout.git))
        uncommitted = as_recorded(guarded, (f"{checkout.root}/{name}" for name in dirty)).values()
        # After a rename by case alone, the folder and the record spell a file differently.
        self._paths = sorted({*paths, *(as_among(guarded, path, uncommitted) for path in paths)})
        self._files = [
            file
            for file in uncommitted
            if any(is_inside(file, path) for path in self._paths) and not storage.is_folder(file)
        ]

    def judge(self, here: str) -> None:
        guarded = self.guarded
        guarded.record.require_unlocked()
        names = map(guarded.checkout.relative, (*self._files, *self._paths))
        if violations := guarded.fence(self._actor).held(dict.fromkeys(names, acts.TAKE)):
            denial = guarded.denial(self._actor, violations, here)
            raise denial.refusal(TakeRefused(denial.verdict))

    def suppose_taken(self) -> None:
        self.guarded.authors.save_before(self.guarded.checkout, self._files)
        self.guarded.conversations.suppose_taken(self._actor.conversation, self._paths)

    def take(self) -> list[File]:
        guarded, conversation = self.guarded, self._actor.conversation
        taken = handing_over.take(guarded, conversation, self._files)
        guarded.conversations.remember(conversation, TAKEN, self._paths)
        return taken
