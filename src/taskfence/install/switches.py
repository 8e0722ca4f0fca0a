"""What keeps a client from running hooks that are installed: a setting, or a lack of approval."""

import json
import os
import shutil
import subprocess
import sys
import threading
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from taskfence import __version__
from taskfence.clients import CLIENTS, Client
from taskfence.core.reasons.setup import Check
from taskfence.core.text import listed
from taskfence.install.settings import sign_of_ours
from taskfence.merging.keys import json_file
from taskfence.store import user_files

Json = dict[str, Any]

_IS_MAC = sys.platform == "darwin"
_MANAGED_CLAUDE = "/Library/Application Support/ClaudeCode" if _IS_MAC else "/etc/claude-code"
_SYSTEM_GEMINI = "/Library/Application Support/GeminiCli" if _IS_MAC else "/etc/gemini-cli"
_OFF_VARIABLES = {
    "claude": ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"),
    "opencode": ("OPENCODE_PURE",),
}
_OFF_FOR_PROJECTS = {"opencode": ("OPENCODE_DISABLE_PROJECT_CONFIG",)}
_SECONDS_FOR_CODEX = 15


def check(client: Client, root: Path, is_global: bool = False) -> Check:
    """For the client started in `root`."""
    label = f"{client.name} (global)" if is_global else client.name
    trust = client.user_trust if is_global else client.trust
    file = Path(client.user_file) if is_global else root / client.settings
    name, advice = f"{label} trust", f"{client.title}, {trust}."
    if fault := next(_switched_off(client, root, file, is_global), ""):
        return Check(label, "problem", fault)
    if client.asks_for_approval:
        if (hooks := _hooks_that_codex_lists(root)) is None:
            fault = _not_approved(file)
        else:
            ours = [each for each in hooks if sign_of_ours(is_global) in str(each.get("command"))]
            fault = _not_run(client, file, ours)
        if fault:
            return Check(name, "problem", f"{fault} In {advice}")
        if hooks:
            return Check(name, "ok", f"{client.title} has approved each hook")
    return Check(name, "note", f"in {advice}")


def check_beside_global(client: Client, root: Path) -> Check:
    """For a project's hooks, where the user has global ones too. Either set guards alone."""
    found = check(client, root)
    if found.status == "problem" and check(client, root, is_global=True).status == "ok":
        detail = f"{client.title} does not run this project's hooks, but your global ones guard it."
        return Check(found.name, "note", detail)
    return found


def _switched_off(client: Client, root: Path, file: Path, is_global: bool) -> Iterator[str]:
    for_projects = () if is_global else _OFF_FOR_PROJECTS.get(client.name, ())
    for variable in (*_OFF_VARIABLES.get(client.name, ()), *for_projects):
        if os.environ.get(variable, "").lower() in ("1", "true"):
            yield f"the variable {variable} turns taskfence's hooks off. Unset it."
    switches = dict(client.off_switches)
    if client.name == "codex":
        switches |= {"features.hooks": False, "features.codex_hooks": False}
    for key, off in switches.items():
        yield from _set_to(off, key, _settings_files(client, root))
    if client.name == "claude":
        yield from _set_to(True, "allowManagedHooksOnly", _managed_claude_files())
    elif client.name == "copilot":  # Here the key is about this file's own hooks.
        yield from _set_to(True, "disableAllHooks", [file])
        if is_global:
            users = [file.parent.with_name(name) for name in ("config.json", "settings.json")]
            yield from _set_to(True, "disableAllHooks", users)


def _set_to(off: object, key: str, paths: list[Path]) -> Iterator[str]:
    """The last file that has a value decides, but lists are joined."""
    values = {path: value for path in paths if (value := _value(path, key)) is not None}
    for path, value in values.items():
        if (isinstance(value, list) and off in value) or (value is off and path == [*values][-1]):
            yield f"{key} in {path} turns taskfence's hooks off. Remove that setting."


def _settings_files(client: Client, root: Path) -> list[Path]:
    """Each outranks those before it."""
    own, user = [root / name for name in client.files], Path(client.user_file)
    match client.name:
        case "claude":
            return [user, *own, *_managed_claude_files()]
        case "codex":
            return [Path("/etc/codex/config.toml"), _codex_config(), root / ".codex/config.toml"]
        case "gemini":
            system = _place("GEMINI_CLI_SYSTEM_SETTINGS_PATH", f"{_SYSTEM_GEMINI}/settings.json")
            usual = system.with_name("system-defaults.json")
            return [_place("GEMINI_CLI_SYSTEM_DEFAULTS_PATH", str(usual)), user, *own, system]
        case "copilot":  # Its user's own setting leaves a repository's hooks on.
            folders, names = (".claude", ".github/copilot"), ("settings", "settings.local")
            return [root / folder / f"{name}.json" for name in names for folder in folders]
    return own


def _managed_claude_files() -> list[Path]:
    folder = Path(_MANAGED_CLAUDE)
    return [folder / "managed-settings.json", *sorted(folder.glob("managed-settings.d/*.json"))]


def _codex_config() -> Path:
    return Path(CLIENTS["codex"].user_file).with_name("config.toml")


def _place(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or usual).expanduser()


def _value(path: Path, key: str) -> Any:
    """None too if the file cannot be read, since it switches nothing off then."""
    try:
        text = (user_files.read(path) or b"").decode("utf-8-sig")
        value = tomllib.loads(text) if path.suffix == ".toml" else json_file.load(text)
    except (OSError, ValueError):
        return None
    for part in key.split("."):
        value = value.get(part) if isinstance(value, dict) else None
    return value


def _not_run(client: Client, file: Path, ours: list[Json]) -> str:
    if not ours:
        return f"{client.title} does not load {file}."
    skipped = [
        str(hook.get("eventName"))
        for hook in ours
        if not hook.get("enabled") or hook.get("trustStatus") not in ("trusted", "managed")
    ]
    events = listed(list(dict.fromkeys(skipped))) if skipped else ""
    return events and f"{client.title} skips taskfence's hooks for {events}."


def _not_approved(file: Path) -> str:
    """For a Codex that cannot be asked, such as an editor's. Its settings name what it approved."""
    if not _codex_config().exists():
        return ""
    states = _value(_codex_config(), "hooks.state") or {}
    if any(Path(key.rsplit(":", 3)[0]).resolve() == file.resolve() for key in states):
        return ""
    return f"{_codex_config()} approves no hook of {file}."


def _hooks_that_codex_lists(root: Path) -> list[Json] | None:
    """None if there is no Codex to ask, or it gives no answer."""
    if not (program := shutil.which("codex")):
        return None
    me = {"name": "taskfence", "version": __version__}
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": me}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(root)]}},
    )
    pipe = subprocess.PIPE
    with (
        suppress(OSError, ValueError, LookupError, TypeError),
        subprocess.Popen(
            [program, "app-server"], cwd=root, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as server,
    ):
        assert server.stdin and server.stdout
        deadline = threading.Timer(_SECONDS_FOR_CODEX, server.terminate)
        deadline.start()
        try:
            # Its input stays open, since at the end of that it stops without answering.
            server.stdin.write("".join(f"{json.dumps(each)}\n" for each in requests).encode())
            server.stdin.flush()
            for reply in map(json.loads, server.stdout):
                if reply.get("id") == 2:
                    return list(reply["result"]["data"][0]["hooks"])
        finally:
            deadline.cancel()
            server.terminate()
    return None
