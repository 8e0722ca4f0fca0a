"""Where each client keeps its hooks, and what it needs before it runs them."""

import json
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from taskfence import clients as adapters
from taskfence.core.text import did_you_mean
from taskfence.errors import TaskfenceError
from taskfence.install import templates

Json = dict[str, Any]


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    settings: str  # The file to commit.
    traces: tuple[str, ...]  # What a repository that is worked on with this client tends to hold.
    trust: str
    local_settings: str = ""  # A second file, for this clone alone.
    worktree_needs: Literal["file", "folder", "nothing"] = "file"  # To run hooks in a linked one.
    allows_comments: bool = False
    start_folder: str = "."  # As a shell word: where the search for the launcher begins.
    uses_any_shell: bool = False  # It may hand the command to the user's shell, fish included.

    @property
    def files(self) -> list[str]:
        return [name for name in (self.settings, self.local_settings) if name]

    @property
    def before_event(self) -> str:
        events = adapters.CLIENTS[self.name].events
        return next(name for name, moment in events.items() if moment == adapters.BEFORE)

    @cached_property
    def command(self) -> str:
        script = templates.render("client-command", client=self.name, start=self.start_folder)
        lines = (line.strip() for line in script.splitlines())
        joined = " ".join(line for line in lines if not line.startswith("#"))
        return f"exec sh -c {shlex.quote(joined)}" if self.uses_any_shell else joined

    @property
    def template(self) -> Json:
        in_json = json.dumps(self.command)[1:-1]
        return dict(json.loads(templates.render(f"settings/{self.name}.json", command=in_json)))


CLIENTS = (
    Client(
        "claude",
        "Claude Code",
        ".claude/settings.json",
        traces=(".claude", "CLAUDE.md"),
        trust="trust this folder when it asks, and restart conversations that are running",
        # The only one that it reads when started in a subfolder, and it serves every worktree.
        local_settings=".claude/settings.local.json",
        worktree_needs="nothing",
        start_folder="${CLAUDE_PROJECT_DIR:-.}",
    ),
    Client(
        "codex",
        "Codex",
        ".codex/hooks.json",
        traces=(".codex",),
        trust="trust this project, then approve each hook with /hooks, or it skips them silently",
        worktree_needs="folder",
        uses_any_shell=True,
    ),
    Client(
        "gemini",
        "Gemini CLI",
        ".gemini/settings.json",
        traces=(".gemini", "GEMINI.md"),
        trust="trust this folder, and start it at a checkout's root: a subfolder has no hooks",
        allows_comments=True,
    ),
    Client(
        "cursor",
        "Cursor",
        ".cursor/hooks.json",
        traces=(".cursor", ".cursorrules"),
        trust="trust this workspace",
        uses_any_shell=True,
    ),
    Client(
        "copilot",
        "Copilot CLI",
        ".github/hooks/taskfence.json",
        traces=(".github/hooks", ".github/copilot-instructions.md"),
        trust="trust this folder",
    ),
)


def named(name: str) -> Client:
    known = {client.name: client for client in CLIENTS}
    if client := known.get(name.strip().lower()):
        return client
    raise TaskfenceError(
        f"there is no client {name}.{did_you_mean(name, known)}",
        f"Choose from {', '.join(known)}.",
    )


def detected(root: Path) -> list[Client]:
    return [each for each in CLIENTS if any((root / trace).exists() for trace in each.traces)]
