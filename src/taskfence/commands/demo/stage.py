"""Playing the demo's steps. It stands in for the agents' clients; the hooks are the real ones."""

import json
import os
import shlex
import site
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from taskfence.clients import CLIENTS
from taskfence.commands.demo.steps import (
    YOU,
    Agent,
    EditCall,
    Prompt,
    Quit,
    ShellCall,
    Step,
    Typed,
)
from taskfence.core.text import paragraphs
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.errors import TaskfenceError
from taskfence.install import launcher
from taskfence.install.scratch_home import scratch_environment
from taskfence.messages.outcome import Progress
from taskfence.store import hook_scripts

_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.org\n[init]\ndefaultBranch = main\n"
_REFUSED = 1

_Result = tuple[int, str]  # An exit code, and what was printed.


class Stage:
    def __init__(self, folder: Path, files: Mapping[str, str], show: Progress) -> None:
        self.shop = folder / "shop"
        self.played: list[dict[str, object]] = []
        self._show = show
        self._heading = ""
        self._last_told: dict[Agent, str] = {}
        programs = folder / "bin"
        python = f"#!/bin/sh\nexec {shlex.quote(sys.executable)}"
        _write(
            folder,
            {
                launcher.CACHE_TAG: "",  # So that `init` goes ahead under `uvx`.
                ".gitconfig": _GIT_CONFIG,
                "bin/python": f'{python} "$@"\n',
                "bin/taskfence": f'{python} -m taskfence "$@"\n',
            },
        )
        for program in programs.iterdir():
            program.chmod(0o755)
        _write(self.shop, files)
        self._env = scratch_environment(str(folder))
        self._env["PATH"] = f"{programs}{os.pathsep}{self._env.get('PATH', os.defpath)}"
        # The scratch HOME would hide packages that were installed with `pip --user`.
        self._env.setdefault("PYTHONUSERBASE", site.getuserbase())

    def play(self, heading: str, steps: Iterable[Step]) -> None:
        self._heading = heading
        self._show(f"\n== {heading}")
        for step in steps:
            match step:
                case Typed():
                    self._type(step)
                case Prompt(agent, text):
                    self._show(f'\nyou, to {agent.name}: "{text}"')
                    self._ask_hook(agent, "UserPromptSubmit", prompt=text)
                case EditCall():
                    self._call_edit_tool(step)
                case ShellCall():
                    self._call_shell(step)
                case Quit(agent):
                    self._ask_hook(agent, "SessionEnd")

    def _type(self, step: Typed) -> None:
        _write(self.shop, step.files)
        self._show(f"\n{step.who}$ {step.command}")
        named = {} if step.who == YOU else {OWNER_VARIABLE: step.who}
        result = self._run(step.command, named)
        self._check(step.who, step.command, result, step.exit_code, step.says)

    def _call_edit_tool(self, step: EditCall) -> None:
        file, old, new = self.shop / step.path, step.below, f"{step.below}\n{step.line}"

        def edit() -> _Result:
            file.write_text(file.read_text().replace(old, new))
            return 0, ""

        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        shown = f"Edit({step.path}) adds {step.line}"
        result = self._call(step.agent, shown, edit, tool_name="Edit", tool_input=arguments)
        self._check(step.agent.name, shown, result, 0, "")

    def _call_shell(self, step: ShellCall) -> None:
        agent, client = step.agent, CLIENTS[step.agent.client]
        command = step.command or self._last_told[agent].splitlines()[-1].strip()
        env = {client.session_variable: agent.name, OWNER_VARIABLE: agent.owner}
        fields = {"tool_name": client.shell_tools[0], "tool_input": {"command": command}}
        result = self._call(agent, command, lambda: self._run(command, env), **fields)
        self._check(agent.name, command, result, _REFUSED * step.is_refused, step.says)

    def _call(
        self, agent: Agent, shown: str, run: Callable[[], _Result], **fields: object
    ) -> _Result:
        """As a client does: ask the hook, run the tool unless it was denied, and tell the hook."""
        self._show(f"\n{agent.name}> {shown}")
        before = self._ask_hook(agent, "PreToolUse", **fields)
        if before.get("permissionDecision") == "deny":
            code, output = _REFUSED, before["permissionDecisionReason"]
        else:
            code, output = run()
            after = self._ask_hook(agent, "PostToolUse", **fields)
            notices = (reply.get("additionalContext", "") for reply in (before, after))
            output = paragraphs(output.rstrip(), *notices)
        self._last_told[agent] = output
        return code, output

    def _ask_hook(self, agent: Agent, event: str, **fields: object) -> dict[str, str]:
        """Runs the command that `init` put into the client's settings."""
        payload = {"hook_event_name": event, "session_id": agent.name, "cwd": str(self.shop)}
        command = hook_scripts.client_command(CLIENTS[agent.client], event=event)
        code, reply = self._run(
            command, {OWNER_VARIABLE: agent.owner}, json.dumps(payload | fields)
        )
        if code:
            raise _went_wrong(f"the demo's {event} hook failed: {reply}")
        return dict(json.loads(reply)["hookSpecificOutput"]) if reply else {}

    def _run(self, command: str, env: Mapping[str, str], stdin: str = "") -> _Result:
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self.shop,
            env={**self._env, **env},
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        return done.returncode, done.stdout

    def _check(self, who: str, command: str, result: _Result, exit_code: int, says: str) -> None:
        code, output = result
        for line in output.splitlines():
            self._show(f"    {line}".rstrip())
        step = {"heading": self._heading, "who": who, "command": command}
        self.played.append(step | {"exit_code": code, "output": output})
        if code != exit_code or says not in output:
            raise _went_wrong(
                f"the demo expected exit code {exit_code} and {says!r} from that step."
            )


def _went_wrong(cause: str) -> TaskfenceError:
    return TaskfenceError(cause, "Check that git is 2.38 or later. If it is, please report this.")


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
