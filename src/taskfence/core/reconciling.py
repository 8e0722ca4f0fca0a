"""Joining two versions of the ledger that grew apart."""

from collections.abc import Mapping
from typing import Any

Sections = Mapping[str, dict[str, Any]]


def adopt_changes(senior: Sections, junior: Sections, base: Sections) -> list[str]:
    """Apply to `senior` what `junior` changed since `base`, and return the tasks so changed.

    Where both changed a record, the senior's version stands.
    """
    adopted = []
    for section, records in senior.items():
        for key in sorted({*junior[section], *base[section]}):
            before, changed = base[section].get(key), junior[section].get(key)
            if changed == before or records.get(key) != before:
                continue
            if changed is None:
                del records[key]
            else:
                records[key] = changed
            if section == "tasks":
                adopted.append(key)
    return adopted
