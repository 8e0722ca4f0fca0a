"""An environment in which git and taskfence behave the same for a person, an agent and CI."""

import os

from taskfence.clients import AGENT_VARIABLES, CLIENTS

_DROPPED_PREFIXES = (
    *("GIT_", "TASKFENCE_", "PRE_COMMIT", "XDG_", "GITHUB_", "CI_"),
    *(client.variable_prefix for client in CLIENTS.values() if client.variable_prefix),
)


def scratch_environment(home: str) -> dict[str, str]:
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(_DROPPED_PREFIXES)
        and name not in (*AGENT_VARIABLES, "SKIP", "EMAIL", "BASH_ENV")
    }
    return kept | {"HOME": home, "GIT_CONFIG_NOSYSTEM": "1"}
