"""Every conflict in a clone, for `conflicts` and for the board."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import combinations
from typing import Any, TypeVar

from taskfence.core.board import Board
from taskfence.core.value import Value
from taskfence.git.checkout import Checkout
from taskfence.merging.conflicts import WORKERS, Comparison, Contribution, Footprint, comparison
from taskfence.merging.sides import contenders
from taskfence.store import code_key

T = TypeVar("T")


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
    """An answer is filed under the folder and version of each contribution that it is about."""

    def __init__(
        self, compared: Comparison, branch: str, known: dict[Any, Any], deadline: float
    ) -> None:
        self._compared, self._branch = compared, branch
        self._known, self._deadline = known, deadline
        self._is_complete = True
        self.answers: dict[Any, Any] = {}

    def run(self, here: Checkout) -> Survey:
        checkouts = contenders(here, self._compared.board)
        with ThreadPoolExecutor(WORKERS) as pool:
            sides = list(pool.map(partial(Contribution, self._compared), checkouts))
            answers = pool.map(partial(self._answer, _about_one), sides)
            alone = {side: answer for side, answer in zip(sides, answers, strict=True) if answer}
            footprints = {side: Footprint(**answer["footprint"]) for side, answer in alone.items()}
            pairs = [
                (first, second)
                for first, second in combinations(footprints, 2)
                if footprints[first].meets(footprints[second])
            ]
            paired = list(pool.map(lambda pair: self._answer(self._about_two, *pair), pairs))
        conflicts = [
            Conflict((side.checkout.root, self._branch), answer["against_trunk"])
            for side, answer in alone.items()
            if answer["against_trunk"]
        ]
        conflicts += [
            Conflict((first.checkout.root, second.checkout.root), paths)
            for (first, second), paths in zip(pairs, paired, strict=True)
            if paths
        ]
        return Survey([each.root for each in checkouts], conflicts, self._is_complete)

    def _answer(self, question: Callable[..., T], *sides: Contribution) -> T | None:
        """None if it is not known yet, and the time is up."""
        key = tuple((each.checkout.root, each.version) for each in sides)
        if key in self._known:
            self.answers[key] = self._known[key]
        elif time.monotonic() > self._deadline:
            self._is_complete = False
        else:
            self.answers[key] = question(*sides)
        return self.answers.get(key)

    def _about_two(self, first: Contribution, second: Contribution) -> list[str]:
        return sorted(self._compared.between(first, second))


def _about_one(side: Contribution) -> dict[str, Any]:
    """In plain values, which the cache can hold."""
    return {"footprint": side.footprint.fields(), "against_trunk": sorted(side.against_trunk)}
