"""The isolation gate's reasons, in words."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.gates.isolation import Verdict

_SENTENCES = {
    "task_owner_missing": "It has no owner.",
    "exclusive_paths_missing": "It names no exclusive_paths: what it alone may write.",
    "acceptance_contract_missing": "It names no acceptance check: how to tell that it is done.",
    "stop_condition_missing": "It names no stop_conditions: when to stop and ask.",
    "shared_artifact_cannot_be_exclusive": "{path} is a shared artifact, which no task can own.",
    "integration_owner_missing": "It requests shared writes, and the project has no integrator.",
    "shared_artifact_not_declared": "{path} is requested as a shared write, and is not shared.",
    "exclusive_path_already_claimed": (
        "It overlaps task {rival.id} (owner {rival.owner}): both would own {path}."
    ),
}


def why_not_claimable(verdict: "Verdict") -> str:
    return _SENTENCES[verdict.reasons[0]].format(path=verdict.path, rival=verdict.rival)
