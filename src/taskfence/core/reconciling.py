"""Joining two versions of the ledger that grew apart."""

from collections.abc import Mapping
from typing import Any

Sections = Mapping[str, dict[str, Any]]


def adopt_changes(theirs: Sections, ours: Sections, base: Sections) -> list[str]:
    """Apply to `theirs` what `ours` changed since `base`, and return the tasks so changed.

    Where both changed a record, theirs stands: it is the one that other machines have acted on.
    """
    adopted = []
    for section, records in theirs.items():
        for key in sorted({*ours[section], *base[section]}):
            before, mine = base[section].get(key), ours[section].get(key)
            if mine == before or records.get(key) != before:
                continue
            if mine is None:
                del records[key]
            else:
                records[key] = mine
            if section == "tasks":
                adopted.append(key)
    return adopted
