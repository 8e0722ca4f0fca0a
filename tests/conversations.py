"""Conversations whose hook calls are answered in this process, which is far cheaper."""

import json
import os
import shlex
from pathlib import Path
from unittest import mock

from support import Agent

from taskfence.guards.agent import hook as tool_hook


def hook(client, payload, env=None):
    """The hook's reply to a payload, or to raw bytes."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    with mock.patch.dict(os.environ, env or {}):
        return tool_hook.answer(client, lambda: data, lambda _folder, _conversation: "the brief")


def told(reply):
    """What the model reads in a reply of Claude Code's, Codex's or Gemini CLI's shape."""
    inner = reply.get("hookSpecificOutput", {})
    texts = (inner.get("permissionDecisionReason"), inner.get("additionalContext"))
    return reply.get("reason") or next(filter(None, texts), "")


def offered(message, start):
    """The first command in a message that starts so."""
    lines = (line.strip() for line in message.splitlines() if line.startswith("  "))
    return next(line for line in lines if line.startswith(start))


def let_the_file_clock_tick():
    """A real hook takes longer to start than one step of the clock that stamps files."""
    probe = Path.home() / "clock"
    probe.touch()
    first = probe.stat().st_ctime_ns
    while probe.stat().st_ctime_ns == first:
        probe.touch()


class Conversation(Agent):
    def send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        if self.subagent:
            payload["agent_id"] = self.subagent
        let_the_file_clock_tick()
        return told(hook(self.client, payload | fields, self.env))

    def tf(self, *args, code=0):
        """Run taskfence in this conversation's shell."""
        command = shlex.join(["taskfence", *args])
        assert self.before(command) == ""
        result = self.repo.tf(*args, env=self.shell_env, cwd=self.cwd, code=code)
        assert self.after(command) == ""
        return result

    def may_run(self, command):
        """Whether the hook allows a command, which is then not run."""
        denial = self.before(command)
        self.after(command)
        return not denial
