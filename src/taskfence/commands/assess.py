"""`assess`: one of the pure gates, asked in JSON. It needs no repository."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from taskfence.core.gates import handoff, isolation, recovery, skills
from taskfence.core.patterns.syntax import PatternError, Tree
from taskfence.errors import TaskfenceError
from taskfence.system.encoding import decode

T = TypeVar("T")

_HINT = "docs/reference/api.md shows a request for each gate."


@dataclass(frozen=True)
class _IsolationRequest:
    task: isolation.Candidate | None = None
    claims: Sequence[isolation.Candidate] = ()
    integration: isolation.IntegrationFacts = isolation.IntegrationFacts()  # noqa: RUF009
    files: Sequence[str] = ()
    ignore_case: bool = False


def assess(gate: str, request: bytes) -> dict[str, Any]:
    try:
        values = _without_nulls(json.loads(decode(request)))
    except (ValueError, RecursionError) as error:
        raise TaskfenceError(f"the request is not JSON: {error}", _HINT) from None
    if not isinstance(values, dict):
        raise TaskfenceError("the request is not a JSON object.", _HINT)
    return {to_camel(key): value for key, value in GATES[gate](values).items()}


def _isolation(values: dict[str, Any]) -> dict[str, Any]:
    request = _parsed(_IsolationRequest, values)
    files = set(request.files)
    tree = Tree(request.ignore_case, lambda path: "file" if path in files else None)
    try:
        return (
            isolation.IsolationGate(request.claims, request.integration, tree)
            .assess(request.task)
            .as_json()
        )
    except PatternError as error:
        raise TaskfenceError(f"the request is malformed: {error}.", _HINT) from None


def _recovery(values: dict[str, Any]) -> dict[str, Any]:
    state = values.get("currentState")
    next_phase = state.get("nextPhase", "") if isinstance(state, dict) else ""
    return asdict(recovery.assess(_parsed(recovery.Facts, values | {"nextPhase": next_phase})))


GATES: Mapping[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    "isolation": _isolation,
    "skill": lambda values: asdict(skills.assess(_parsed(skills.Facts, values))),
    "recovery": _recovery,
    "handoff": lambda values: asdict(handoff.assess(_parsed(handoff.Facts, values))),
}


def _parsed(facts: type[T], values: dict[str, Any]) -> T:
    # Wrapped in a list, since pydantic takes settings for a plain dataclass only from outside it.
    adapter = TypeAdapter(list[facts], config=ConfigDict(alias_generator=to_camel))  # type: ignore[valid-type]
    try:
        parsed: T = adapter.validate_json(json.dumps([values]), strict=True)[0]
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = ".".join(map(str, error["loc"][1:])) or "its content"
        raise TaskfenceError(f"the request is malformed: {key}: {error['msg']}.", _HINT) from None
    return parsed


def _without_nulls(value: object) -> object:
    """A null says no more than a key left out."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
