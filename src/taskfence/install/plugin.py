"""The file of a client that has plugins in place of hooks. All of it is taskfence's."""

import json
from collections.abc import Iterable
from importlib import resources
from pathlib import Path

from taskfence import clients
from taskfence.clients import Client
from taskfence.clients.client import TIMEOUT_SECONDS
from taskfence.errors import TaskfenceError
from taskfence.git.hook_files import LAUNCHER
from taskfence.install import launcher


class Plugin:
    """It answers the questions that `Settings` does."""

    off_switch = ""

    def __init__(self, client: Client, path: Path, data: bytes | None) -> None:
        self.client, self.path, self.data = client, path, data
        self.has_ours = LAUNCHER.encode() in (data or b"")

    def missing_events(self, hooks: Iterable[tuple[str, str]]) -> list[str]:
        return [] if self.data == self.with_ours() else [event for event, _ in hooks]

    def with_ours(self) -> bytes:
        if self.data and not self.has_ours:
            raise TaskfenceError(
                f"cannot use {self.path}: it is not taskfence's plugin.",
                "Give that file another name, then run this again.",
            )
        text = (resources.files(clients) / self.client.plugin).read_text(encoding="utf-8")
        for placeholder, value in {
            "@COMMAND@": launcher.client_command(self.client),
            "@TIMEOUT@": TIMEOUT_SECONDS * 1000,
            "@VARIABLE@": self.client.session_variable,
        }.items():
            text = text.replace(placeholder, json.dumps(value))
        return text.encode()

    def without_ours(self) -> bytes:
        return b""

    def users_part(self) -> None:
        return None
