"""The clients' own sandboxes."""

import json
import shutil
import tempfile
from pathlib import Path

import pytest
from support import Repo


def visible_repo():
    """For a fixture. It is not in /tmp, which Gemini CLI's sandbox hides."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        yield Repo.create(Path(folder).resolve() / "repo")


def turn_on(client, project, freed_commands=(), opened_folders=()):
    """Returns the harness's options. Claude Code can free commands, and Codex open folders."""
    if not all(map(shutil.which, ("bwrap", "socat"))):
        pytest.skip("the clients' sandboxes need bubblewrap and socat")
    if client == "gemini":
        settings = json.loads(project.read(".gemini/settings.json"))
        settings["security"] = {"toolSandboxing": True}
        project.commit({".gemini/settings.json": json.dumps(settings)}, hooks=False)
        return []
    sandbox = {"enabled": True, "failIfUnavailable": True, "excludedCommands": [*freed_commands]}
    flags = {
        "claude": [
            "--permission-mode=acceptEdits",
            "--allowedTools=Bash,Write",
            f"--settings={json.dumps({'sandbox': sandbox})}",
        ],
        "codex": [
            "--sandbox=workspace-write",
            "--dangerously-bypass-hook-trust",
            *(f"--add-dir={folder}" for folder in opened_folders),
        ],
    }[client]
    return [f"--flag={flag}" for flag in flags]
