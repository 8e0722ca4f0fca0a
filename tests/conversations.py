"""Conversations whose hook calls are answered in this process, which is far cheaper."""

import json
import shlex
import time
from pathlib import Path
from unittest import mock

import pytest
from support import Agent, Repo

from taskfence.commands.brief import brief_for_conversation
from taskfence.guards import losses
from taskfence.guards.agent import hook as tool_hook
from taskfence.guards.agent import tool_writes
from taskfence.guards.checkouts import GuardedCheckouts


def hook(client, payload, env=None, brief=lambda _folder, _conversation: "the brief"):
    """The hook's reply to a payload, or to raw bytes."""
    data = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    # In one process, no other write can end while this one waits for it.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tool_writes, "LONGEST_WAIT_FOR_A_WRITE", 0)
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        return tool_hook.answer(client, lambda: data, brief).reply


def told(reply):
    """What the model reads in a reply of Claude Code's, Codex's or Gemini CLI's shape."""
    inner = reply.get("hookSpecificOutput", {})
    texts = (inner.get("permissionDecisionReason"), inner.get("additionalContext"))
    return reply.get("reason") or next(filter(None, texts), "")


def offered(message, start):
    """The first command in a message that starts so."""
    lines = (line.strip() for line in message.splitlines() if line.startswith("  "))
    return next(line for line in lines if line.startswith(start))


def let_the_file_clock_tick(nanoseconds=0):
    """Until files are stamped later than now, and so later than all that came before.

    Their clock lags by up to one step, which is less than a real hook takes to start or to end.
    """
    probe, moment = Path.home() / "clock", time.time_ns() + nanoseconds
    probe.touch()
    while probe.stat().st_ctime_ns <= moment:
        probe.touch()


class Conversation(Agent):
    def send(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        if self.subagent:
            payload["agent_id"] = self.subagent
        let_the_file_clock_tick()
        reply = hook(self.client, payload | fields, self.env, brief_for_conversation)
        let_the_file_clock_tick()
        return told(reply)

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
        return not is_denial(denial)

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text="Go on"):
        return self.send("UserPromptSubmit", prompt=text)

    def stop(self):
        assert self.send("Stop") == ""

    def end(self):
        assert self.send("SubagentStop" if self.subagent else "SessionEnd") == ""

    def news(self):
        """What it is told around a call that only reads."""
        return self.before("ls") + self.after("ls")

    def write(self, path, text="new\n"):
        """A whole-file write that runs if it is allowed. Returns all that the model is told."""
        return self._file_tool("Write", path, "w", text)

    def edit(self, path, text="more\n"):
        return self._file_tool("Edit", path, "a", text)

    def replace(self, path, old, new):
        """An edit that quotes its text. `edit` does not, so the guard cannot read that one."""
        file, call_id = self.cwd / path, f"call-{next(self._ids)}"
        arguments = {"file_path": str(file), "old_string": old, "new_string": new}
        if is_denial(before := self._tool(0, "Edit", arguments, call_id)):
            return before
        file.write_text(file.read_text().replace(old, new))
        return before + self._tool(1, "Edit", arguments, call_id)

    def run(self, command, code=0):
        """As `sh`, but notices may come with either reply. Returns all that the model is told."""
        call_id = f"call-{next(self._ids)}"
        before = self.before(command, call_id)
        assert not is_denial(before), before
        Repo(self.cwd).sh(command, env=self.shell_env, code=code)
        return before + self.after(command, call_id)

    def follow(self, message, start, code=0):
        """Run the taskfence command that a message offers, and return its result."""
        words = shlex.split(offered(message, start))
        self.before(command := shlex.join(words))
        result = self.repo.tf(*words[1:], env=self.shell_env, cwd=self.cwd, code=code)
        self.after(command)
        return result

    def _file_tool(self, tool, path, mode, text):
        file, call_id = self.cwd / path, f"call-{next(self._ids)}"
        arguments = {"file_path": str(file)}
        if is_denial(before := self._tool(0, tool, arguments, call_id)):
            return before
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open(mode) as opened:
            opened.write(text)
        return before + self._tool(1, tool, arguments, call_id)


def standing(repo):
    return losses.standing(GuardedCheckouts().require(str(repo.path)))


def is_denial(told):
    return "taskfence: refused" in told or "could not judge" in told


def script(text):
    """A command that runs the given text, which the guard cannot see."""
    file = Path.home() / f"job-{next(Agent._ids)}.sh"
    file.write_text(text)
    return f"sh {file}"


def later(seconds):
    now = time.time
    return mock.patch("time.time", lambda: now() + seconds)
