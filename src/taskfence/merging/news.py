"""The conflicts in files that a writer has just changed, each told to it once."""

import time
from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor

from taskfence.core.board import Board
from taskfence.core.layout import is_inside
from taskfence.git.checkout import Checkout
from taskfence.merging import joining, watch
from taskfence.merging.conflicts import WORKERS, Comparison, Footprint, Work, comparison
from taskfence.merging.trees import Clash
from taskfence.merging.watch import CheckoutChanges, TrunkChanges
from taskfence.messages.merges import NewConflict
from taskfence.system import storage

TRUNK = ""  # In place of the other checkout's folder.

_REMEMBERED_SECONDS = 7 * 86400


def find(
    here: Checkout,
    board: Board,
    trunk: str,
    others: list[CheckoutChanges],
    paths: Collection[str],
    conversation: str,
) -> list[NewConflict]:
    """Compares `here` with the trunk and `others`, and brings what is known of them up to date."""
    written = Footprint.of(board, paths)
    with comparison(here, board, trunk) as compared:
        bookmark, own = watch.bookmark_of(here), Work(compared, here)
        TrunkChanges(here, trunk).record(bookmark, own.trunk_changes)

        def conflicts_with(other: CheckoutChanges) -> tuple[str, dict[str, Clash]]:
            start, work = other.begin_survey(), Work(compared, other.checkout)
            other.end_survey(start, work.changes)
            is_near = written.meets(Footprint.of(board, work.changes))
            return other.checkout.root, compared.between(work, own) if is_near else {}

        found = {TRUNK: own.against_trunk}
        with ThreadPoolExecutor(WORKERS) as pool:
            found.update(pool.map(conflicts_with, others))
        return [
            _described(compared, side, path, found[side][path])
            for side, path in _untold(here, conversation, paths, found)
        ]


def _untold(
    here: Checkout, conversation: str, paths: Collection[str], found: Mapping[str, Collection[str]]
) -> list[tuple[str, str]]:
    """Notes them as told. One that has been settled is forgotten, so that it can be news again."""
    written = set(paths)
    current = [
        (side, path)
        for side, conflicts in found.items()
        for path in sorted(conflicts)
        if path in written or any(is_inside(each, path) for each in written)
    ]
    file, now = watch.own_file(here, "told"), time.time()
    with storage.Lock(f"{file}.lock"):
        told = {
            (who, side, path): at
            for (who, side, path), at in (storage.unseal(storage.read(file)) or {}).items()
            if now - at < _REMEMBERED_SECONDS
            and (side not in found or path not in written or path in found[side])
        }
        new = [each for each in current if (conversation, *each) not in told]
        storage.publish(file, storage.seal(told | {(conversation, *each): now for each in new}))
    return new


def _described(compared: Comparison, side: str, path: str, clash: Clash) -> NewConflict:
    git = compared.git
    lines = joining.lines_in_conflict(git, compared.merger.read(clash.blobs)) if clash.blobs else []
    return NewConflict(path, side, lines, clash.cause, clash.same_number_as)
