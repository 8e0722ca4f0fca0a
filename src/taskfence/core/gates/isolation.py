"""The isolation gate: may this task have these paths to itself?"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from taskfence.core.contracts import Project, Terms
from taskfence.core.patterns.overlap import OverlapIndex, lies_within
from taskfence.core.patterns.syntax import Pattern, Tree, clean
from taskfence.core.tasks import Task
from taskfence.core.text import owner_name
from taskfence.core.value import Value


@dataclass(frozen=True)
class Candidate:
    kind: str = "task_contract"
    id: str = ""
    owner: str = ""
    exclusive_paths: Sequence[str] = ()
    acceptance: Sequence[str] = ()
    stop_conditions: Sequence[str] = ()
    requested_shared_writes: Sequence[str] = ()
    experiment: str = ""

    @classmethod
    def of(cls, task_id: str, owner: str, terms: Terms) -> "Candidate":
        return cls(
            id=task_id,
            owner=owner,
            exclusive_paths=terms.exclusive_paths,
            acceptance=terms.acceptance,
            stop_conditions=terms.stop_conditions,
            requested_shared_writes=terms.requested_shared_writes,
            experiment=terms.experiment,
        )


@dataclass(frozen=True)
class IntegrationFacts:
    owner: str = ""
    shared_artifacts: Sequence[str] = ()


class Verdict(Value):
    """`path` is the path at fault, and `rival` the claim that holds it."""

    status: str
    route: str | None = None
    reasons: Sequence[str] = ()
    isolated_paths: Sequence[str] = ()
    path: str | None = None
    rival: Candidate | None = None

    @property
    def claimable(self) -> bool:
        return self.status in ("ready", "requires_integration")

    def as_json(self) -> dict[str, Any]:
        keys = {
            "status": self.status,
            "route": self.route,
            "reasons": list(self.reasons),
            "isolated_paths": list(self.isolated_paths),
        }
        if self.rival is None:
            return keys
        return {
            **keys,
            "conflict": {
                "path": self.path,
                "task": self.rival.id or None,
                "owner": self.rival.owner,
            },
        }


class IsolationGate:
    """Holds the standing claims, indexed once for any number of candidates."""

    def __init__(
        self,
        claims: Iterable[Candidate],
        integration: IntegrationFacts,
        tree: Tree,
        joined_by_rule: Sequence[str] = (),
    ) -> None:
        self._tree = tree
        self._joined = self._patterns(joined_by_rule)
        self._integrator = integration.owner.strip()
        self._shared = self._patterns(integration.shared_artifacts)
        self._claims = OverlapIndex(
            (pattern, claim) for claim in claims for pattern in self._exclusive(claim)
        )

    @classmethod
    def over(cls, project: Project, tasks: Iterable[Task], tree: Tree) -> "IsolationGate":
        claims = (Candidate.of(task.id, task.owner, task.terms) for task in tasks if task.holds)
        return cls(
            claims, IntegrationFacts(project.integrator, project.shared), tree, list(project.merge)
        )

    def assess(self, task: Candidate | None) -> Verdict:
        if task is None:
            return _blocked("task_missing")
        if task.kind != "task_contract":
            return Verdict("not_applicable", reasons=["task_contract_not_provided"])
        for values, reason in (
            ([task.id], "task_id_missing"),
            ([task.owner], "task_owner_missing"),
            (task.exclusive_paths, "exclusive_paths_missing"),
            (task.acceptance, "acceptance_contract_missing"),
            (task.stop_conditions, "stop_condition_missing"),
        ):
            if not _present(values):
                return _blocked(reason)
        for pattern in self._exclusive(task):
            if self.is_shared(pattern):
                return _blocked("shared_artifact_cannot_be_exclusive", pattern.text)
        if requested := self._patterns(task.requested_shared_writes):
            return self._assess_shared_writes(requested)
        for rival, path in self.clashes(task):
            return _blocked("exclusive_path_already_claimed", path).replace(rival=rival)
        return Verdict("ready", "isolated_task", isolated_paths=_present(task.exclusive_paths))

    def assess_claim(self, task: Candidate) -> Verdict:
        """As `assess`, but a request for shared writes must not hide a clash of paths."""
        verdict = self.assess(task)
        if verdict.status != "requires_integration":
            return verdict
        alone = self.assess(replace(task, requested_shared_writes=()))
        return verdict if alone.claimable else alone

    def clashes(self, task: Candidate) -> Iterator[tuple[Candidate, str]]:
        """Other owners' claims that overlap the task, each with a path that both would own."""
        for pattern in self._exclusive(task):
            yield from self._claims.overlaps(pattern, lambda claim: _rivals(task, claim))

    def is_shared(self, pattern: Pattern) -> bool:
        return lies_within(pattern, self._shared)

    def _assess_shared_writes(self, requested: list[Pattern]) -> Verdict:
        if not self._integrator:
            return _blocked("integration_owner_missing")
        for pattern in requested:
            if not self.is_shared(pattern):
                return _blocked("shared_artifact_not_declared", pattern.text)
        reasons = ["shared_artifact_write_requires_integration"]
        return Verdict("requires_integration", "integration_owner", reasons)

    def _exclusive(self, task: Candidate) -> list[Pattern]:
        """Naming a file of `[merge]` keeps nobody out of it, and so stands in nobody's way."""
        patterns = self._patterns(task.exclusive_paths)
        return [each for each in patterns if not (self._joined and lies_within(each, self._joined))]

    def _patterns(self, texts: Sequence[str]) -> list[Pattern]:
        return [self._tree.compile(clean(text)) for text in _present(texts)]


def _rivals(task: Candidate, claim: Candidate) -> bool:
    same_experiment = bool(task.experiment.strip()) and task.experiment == claim.experiment
    return owner_name(claim.owner) != owner_name(task.owner) and not same_experiment


def _present(values: Sequence[str]) -> list[str]:
    return [value for value in values if value.strip()]


def _blocked(reason: str, path: str | None = None) -> Verdict:
    return Verdict("blocked", reasons=[reason], path=path)
