import json
import os
import sys
from pathlib import Path

from harness import run_client

# Where `make test-clients` installs the clients.
PREFIX = Path(__file__).parents[2] / os.environ.get("CLIENTS_PREFIX", ".clients")


def converse(client, repo, *calls, options=()):
    """What the model is told in answer to each call. A string is a shell command."""
    steps = (f"--call={json.dumps(step)}" for step in map(as_call, calls))
    where = (f"--clients={PREFIX}", f"--cwd={repo.path}", "--timeout=110")
    return repo.run(sys.executable, run_client.__file__, client, *where, *options, *steps).json


def as_call(call):
    return {"shell": call} if isinstance(call, str) else call
