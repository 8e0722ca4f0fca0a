"""Cursor, with the payloads and the hook command lines that the code of its SDK makes."""

import itertools
import json
import re

import pytest
from conversations import hook, let_the_file_clock_tick, offered
from install.installing import NO_TASKFENCE, set_up
from support import Repo

from taskfence.clients import CLIENTS
from taskfence.guards import checkouts

AS_ANA = {"TASKFENCE_OWNER": "ana"}
CLAUDES = (".claude/settings.json", ".claude/settings.local.json")
_ids = itertools.count()


def payload(repo, event, **fields):
    common = {"conversation_id": "c", "session_id": "c", "cursor_version": "1.5.3"}
    return common | {"hook_event_name": event, "workspace_roots": [str(repo.path)], **fields}


def shell(repo, command, cwd=""):
    arguments = {"tool_input": {"command": command, "cwd": cwd}, "cwd": cwd}
    return payload(repo, "preToolUse", tool_name="Shell", tool_use_id=f"{next(_ids)}", **arguments)


def run(repo, command, cwd="", meanwhile=lambda: None):
    """The denial, or what it is told afterwards. Nothing really runs."""
    before = shell(repo, command, cwd)
    if reply := hook("cursor", before, AS_ANA):
        return reply["user_message"]
    let_the_file_clock_tick()
    meanwhile()
    after = hook("cursor", before | {"hook_event_name": "postToolUse"}, AS_ANA)
    return after.get("additional_context", "")


def test_its_shell_stays_where_a_cd_left_it(shop):
    assert run(shop, "cd src/ui") == run(shop, "ls") == ""
    denial = run(shop, "echo x >> app.js")
    assert "src/ui/app.js" in denial and "[owned_by_other]" in denial
    assert offered(denial, "taskfence request").startswith("taskfence request app.js ")

    assert "[owned_by_other]" in run(shop, "cd .. && rm ui/app.js")  # Denied, so it did not move.
    assert "[owned_by_other]" in run(shop, "rm app.js")
    assert run(shop, "echo x >> app.js", cwd=str(shop.path / "src/api")) == ""
    assert run(shop, "(cd ../ui); echo x >> app.js") == ""

    assert run(shop, "cd ../ui") == ""
    hook("cursor", payload(shop, "sessionStart"), AS_ANA)
    assert run(shop, "echo x >> app.js") == ""


def test_after_a_cd_that_cannot_be_followed_a_write_is_watched(shop):
    assert run(shop, 'cd "$(pick-a-folder)"') == ""
    told = run(shop, "echo x >> app.js", meanwhile=lambda: shop.write({"src/ui/app.js": "x"}))
    assert "src/ui/app.js" in told
    assert "[owned_by_other]" in run(shop, f"rm {shop.path}/src/ui/app.js")
    assert run(shop, f"cd {shop.path}/src") == ""
    assert "[owned_by_other]" in run(shop, "rm ui/app.js")


def test_where_the_rules_cannot_be_read_only_reading_passes(shop, monkeypatch):
    def unreadable(_checkout):
        raise OSError("unreadable")

    monkeypatch.setattr(checkouts, "open_board", unreadable)
    assert run(shop, "ls") == ""
    assert "could not judge" in run(shop, "touch new")
    assert hook("claude", shell(shop, "touch new"))["permission"] == "deny"


def replies(repo, call, by_heredoc):
    """Of the first hook before a tool in each settings file, less the silent ones."""
    text, found = json.dumps(call), []
    env = NO_TASKFENCE | dict.fromkeys(("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"), str(repo.path))
    for name in (".cursor/hooks.json", *CLAUDES):
        if (repo.path / name).exists():
            hooks = json.loads(repo.read(name))["hooks"]
            entry = hooks.get("preToolUse", hooks.get("PreToolUse"))[0]
            line = entry.get("hooks", [entry])[0]["command"]
            line += f" <<'CURSOR_HOOK_EOF'\n{text}\nCURSOR_HOOK_EOF" if by_heredoc else ""
            stdin = "" if by_heredoc else text
            found.append(
                Repo(repo.path).run("bash", "-c", line, by="ana", env=env, stdin=stdin).out
            )
    return [json.loads(each) for each in found if each]


@pytest.mark.parametrize("by_heredoc", [True, False])
def test_three_hooks_give_one_verdict(repo, by_heredoc):
    set_up(repo, "claude", "cursor")
    assert replies(repo, shell(repo, "touch src/api/x"), by_heredoc) == []
    [denial] = replies(repo, shell(repo, "touch src/ui/x"), by_heredoc)
    assert denial["permission"] == "deny" and "taskfence request" in denial["user_message"]


def test_claudes_settings_alone_guard_it(repo):
    set_up(repo, "claude")
    assert replies(repo, shell(repo, "touch src/api/x"), by_heredoc=True) == []
    denial, same = replies(repo, shell(repo, "touch src/ui/x"), by_heredoc=True)
    assert denial == same and denial["permission"] == "deny"


def test_each_tool_that_may_write_matches_one_hook():
    cursor = CLIENTS["cursor"]
    for event in ("preToolUse", "postToolUse", "postToolUseFailure"):
        matchers = [each for on, each in cursor.guard_hooks if on == event]
        for tool in ("Write", "Shell", "MCP:write_file", "MCP:DeleteFile", "FetchMcpResource"):
            assert sum(bool(re.search(each, tool)) for each in matchers) == 1, (event, tool)
        assert not any(re.search(each, "Read") for each in matchers)
