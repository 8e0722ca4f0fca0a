"""Patterns that were written as in CODEOWNERS, where a bare name counts at any depth."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from taskfence.core.patterns.shapes import ANY_DEPTH, path_key
from taskfence.core.patterns.syntax import has_syntax
from taskfence.core.text import printable
from taskfence.store.state import State
from taskfence.system import storage


def shallow_patterns(state: State) -> list[dict[str, str]]:
    """Each claimed pattern that matches no file, and would with the `suggestion`."""
    names = _Names(state)
    return [
        {"task": task.id, "pattern": text, "suggestion": f"{ANY_DEPTH}/{text}"}
        for task in state.tasks.values()
        if not task.ended
        for text in task.terms.exclusive_paths
        if "/" not in text.rstrip("/") and names.matches_only_at_depth(text)
    ]


def matches_only_at_depth(found: Mapping[str, str]) -> str:
    return printable(
        f"Task {found['task']} claims {found['pattern']}, which matches no file: patterns start at "
        f"the root. For any depth, write {found['suggestion']}"
    )


class _Names:
    """The last segment of every path: all that a pattern without a slash is compared with."""

    def __init__(self, state: State) -> None:
        self._state = state
        root, fold_case = state.checkout.root, state.sources.fold_case
        self._on_disk = {path_key(name, fold_case) for name in storage.names_in(root)}

    def matches_only_at_depth(self, text: str) -> bool:
        name = text.rstrip("/")
        if any(self._matching(name, self._on_disk)) or any(self._matching(name, self._at_the_top)):
            return False
        return any(self._matching(name, self._folders if name != text else self._all))

    def _matching(self, text: str, names: set[str]) -> Iterator[str]:
        if has_syntax(text):
            return filter(self._state.tree.compile(text).matches, names)
        return iter(names & {path_key(text, self._state.sources.fold_case)})

    @cached_property
    def _at_the_top(self) -> set[str]:
        return {key for key in self._state.trunk_kinds if "/" not in key}

    @cached_property
    def _all(self) -> set[str]:
        return {key.rpartition("/")[2] for key in self._state.trunk_kinds}

    @cached_property
    def _folders(self) -> set[str]:
        kinds = self._state.trunk_kinds.items()
        return {key.rpartition("/")[2] for key, kind in kinds if kind == "folder"}
