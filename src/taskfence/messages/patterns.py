"""Warnings about patterns that protect less than they seem to."""

from collections.abc import Mapping

from taskfence.core.text import printable


def matches_only_at_depth(found: Mapping[str, str]) -> str:
    return printable(
        f"Task {found['task']} claims {found['pattern']}, which matches no file: patterns start at "
        f"the root. For any depth, write {found['suggestion']}"
    )
