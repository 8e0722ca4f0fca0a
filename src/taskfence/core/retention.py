"""Which saves go: those past their time, and then as many as the bound on their bytes demands."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple


class Standing(IntEnum):
    """What else holds a saved version, from the least precious to the most."""

    IN_GIT = 1
    DRAFT = 2  # Its author has gone on to a later version.
    ON_DISK = 3  # Its file holds it, uncommitted.
    LOST = 4  # It was removed, discarded or overwritten, and this is the only copy.


class PrunableSave(NamedTuple):
    """A save. Several may share one `copy`."""

    id: str
    copy: str
    size: int
    folder: str
    kept_from: float
    standing: Standing


def to_drop(saves: Iterable[PrunableSave], oldest: float, most_bytes: int) -> set[str]:
    """The ids. Uncommitted work that is still on disk does not age, since it may yet be lost."""
    dropped, kept = set(), []
    for save in saves:
        if save.kept_from < oldest and save.standing != Standing.ON_DISK:
            dropped.add(save.id)
        else:
            kept.append(save)
    excess = sum({save.copy: save.size for save in kept}.values()) - most_bytes
    if excess <= 0:
        return dropped
    by_copy = defaultdict(list)
    for save in kept:
        by_copy[save.copy].append(save)
    copies = [
        max(sharing, key=lambda save: (save.standing, save.kept_from))
        for sharing in by_copy.values()
    ]
    for each in _in_order_of_going(copies, most_bytes):
        if excess <= 0:
            break
        dropped.update(save.id for save in by_copy[each.copy])
        excess -= each.size
    return dropped


def _in_order_of_going(copies: Sequence[PrunableSave], most_bytes: int) -> list[PrunableSave]:
    """Files on disk may keep half the room from drafts, so that neither crowds the other out."""
    by_age = sorted(copies, key=lambda each: each.kept_from)
    of = {standing: [each for each in by_age if each.standing == standing] for standing in Standing}
    on_disk = _bulkiest_first(of[Standing.ON_DISK])
    beyond_half, cut = sum(each.size for each in on_disk) - most_bytes // 2, 0
    while beyond_half > 0:
        beyond_half -= on_disk[cut].size
        cut += 1
    return [
        *of[Standing.IN_GIT],
        *on_disk[:cut],
        *of[Standing.DRAFT],
        *on_disk[cut:],
        *_bulkiest_first(of[Standing.LOST]),
    ]


def _bulkiest_first(copies: Sequence[PrunableSave]) -> list[PrunableSave]:
    """By folder, then by file. Data and build output come in bulk, and written work is small."""
    bulk: Counter[str] = Counter()
    for each in copies:
        bulk[each.folder] += each.size
    return sorted(copies, key=lambda each: (-bulk[each.folder], -each.size))
