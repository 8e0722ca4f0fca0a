"""Every conflict in a clone, for `conflicts` and for the board."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import Any

from taskfence.core.board import Board
from taskfence.core.value import Value
from taskfence.git.checkout import Checkout
from taskfence.merging.checkouts import all_checkouts
from taskfence.merging.conflicts import WORKERS, Comparison, Footprint, Work, comparison
from taskfence.store import code_key


class Conflict(Value):
    """`between` is two checkouts' folders, or one and the integration branch's name."""

    between: tuple[str, str]
    paths: list[str]

    def as_json(self) -> dict[str, list[str]]:
        return {"between": list(self.between), "paths": self.paths}


class Survey(Value):
    checkouts: list[str]
    conflicts: list[Conflict]
    is_complete: bool


def survey(here: Checkout, board: Board | None, branch: str, trunk: str) -> Survey:
    """It writes nothing in the repository."""
    with comparison(here, board, trunk) as compared:
        return _Surveyor(compared, branch, {}, float("inf")).run(here)


def quick_survey(here: Checkout, board: Board, branch: str, trunk: str, seconds: float) -> Survey:
    """Uses what earlier ones found, and leaves to the next what does not fit in `seconds`."""
    inputs = (trunk, board.merge_rules, board.fold_case)
    earlier_inputs, known = code_key.recall(here, "conflicts/survey") or (None, {})
    with comparison(here, board, trunk) as compared:
        known = known if earlier_inputs == inputs else {}
        surveyor = _Surveyor(compared, branch, known, time.monotonic() + seconds)
        found = surveyor.run(here)
    if surveyor.answers != known:
        code_key.remember(here, "conflicts/survey", (inputs, surveyor.answers))
    return found


class _Surveyor:
    """An answer is filed under the folder and version of each work that it is about."""

    def __init__(
        self, compared: Comparison, branch: str, known: dict[Any, Any], deadline: float
    ) -> None:
        self._compared, self._branch = compared, branch
        self._known, self._deadline = known, deadline
        self._is_complete = True
        self.answers: dict[Any, Any] = {}

    def run(self, here: Checkout) -> Survey:
        checkouts = all_checkouts(here)
        with ThreadPoolExecutor(WORKERS) as pool:
            works = list(pool.map(lambda each: Work(self._compared, each), checkouts))
            alone = dict(zip(works, pool.map(self._answer, works), strict=True))
            footprints = {work: Footprint(*each[1:]) for work, each in alone.items() if each}
            pairs = [
                (first, second)
                for first, second in combinations(footprints, 2)
                if footprints[first].meets(footprints[second])
            ]
            paired = list(pool.map(lambda pair: self._answer(*pair), pairs))
        conflicts = [
            Conflict((work.checkout.root, self._branch), each[0])
            for work, each in alone.items()
            if each and each[0]
        ]
        conflicts += [
            Conflict((first.checkout.root, second.checkout.root), paths)
            for (first, second), paths in zip(pairs, paired, strict=True)
            if paths
        ]
        return Survey([each.root for each in checkouts], conflicts, self._is_complete)

    def _answer(self, work: Work, *other: Work) -> Any:
        """For two, their conflicts. For one, those with the trunk, and its footprint."""
        key = tuple((each.checkout.root, each.version) for each in (work, *other))
        if key in self._known:
            self.answers[key] = self._known[key]
        elif time.monotonic() > self._deadline:
            self._is_complete = False
        elif other:
            self.answers[key] = sorted(self._compared.between(work, *other))
        else:
            footprint = work.footprint
            self.answers[key] = sorted(work.against_trunk), footprint.marks, footprint.folders
        return self.answers.get(key)
