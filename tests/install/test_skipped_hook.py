"""After a call that only reads, the installed hook does not start Python."""

import json

import pytest

SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}


class Installed:
    """A conversation whose shell calls go through the commands in its client's settings."""

    def __init__(self, repo, client):
        self.repo = repo
        repo.tf("init", "--agent", client)
        self.hooks = json.loads(repo.read(SETTINGS[client]))["hooks"]
        launcher = repo.path / ".git/taskfence-launcher"
        launcher.write_text(launcher.read_text().replace("    # -E and", "echo python >&2 #"))

    def send(self, event, command="", call="1"):
        """Whether Python started."""
        call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": call}
        payload = {"session_id": "me", "cwd": str(self.repo.path), "hook_event_name": event}
        line = self.hooks[event][0]["hooks"][0]["command"]
        done = self.repo.run("sh", "-c", line, stdin=json.dumps(payload | call))
        return done.err == "python\n"

    def is_checked_after(self, command):
        assert self.send("PreToolUse", command)
        return self.send("PostToolUse", command)


@pytest.mark.parametrize("client", SETTINGS)
def test_only_a_call_that_may_write_is_followed(plain, client):
    me = Installed(plain, client)
    commands = ("ls", "make", "git status", "echo x > new.txt", "git commit -m x", "cat README.md")
    assert [each for each in commands if not me.is_checked_after(each)] == [
        "ls",
        "git status",
        "cat README.md",
    ]


def test_a_script_is_followed_whatever_ran_beside_it(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "make", "script")
    me.is_checked_after("ls")
    plain.write({"made.txt": "by make\n"})
    assert me.send("PostToolUse", "make", "script")
    assert [save["path"] for save in plain.json("saves", "made.txt")["saves"]] == ["made.txt"]
    assert not me.is_checked_after("ls")


def test_a_declined_call_costs_time_until_the_turn_ends(plain):
    me = Installed(plain, "claude")
    me.send("PreToolUse", "make", "declined")
    assert me.is_checked_after("ls")
    me.send("Stop")
    assert not me.is_checked_after("ls")


def test_without_its_marks_every_call_is_followed(plain):
    me = Installed(plain, "claude")
    plain.write({".git/taskfence/marks": "in the way"})
    assert me.is_checked_after("ls")


def test_a_hook_that_codex_has_approved_is_left_as_it_is(plain):
    plain.tf("init", "--agent", "codex")
    settings = json.loads(plain.read(SETTINGS["codex"]))
    settings["hooks"]["PostToolUse"].insert(1, {"hooks": [{"type": "command", "command": "mine"}]})
    del settings["hooks"]["Stop"]
    plain.write({SETTINGS["codex"]: json.dumps(settings)})
    plain.tf("init")
    hooks = json.loads(plain.read(SETTINGS["codex"]))["hooks"]
    assert "Stop" in hooks and hooks["PostToolUse"] == settings["hooks"]["PostToolUse"]
