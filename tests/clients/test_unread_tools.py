"""MCP tools and PowerShell: judged where a path is plain, and watched wherever they may write."""

import os

import pytest
from conversations import hook, let_the_file_clock_tick, told

from taskfence.clients import CLIENTS
from taskfence.clients.payloads import ToolCall
from taskfence.shell.analysis import analyze

AS_ANA = {"TASKFENCE_OWNER": "ana"}
MCP_NAMES = {
    "claude": "mcp__files__{}",
    "codex": "mcp__files__{}",
    "copilot": "files-{}",
    "cursor": "MCP:{}",
    "gemini": "mcp_files_{}",
    "opencode": "files_{}",
}
AFTER = {
    "copilot": {"toolResult": {}},
    "cursor": {"hook_event_name": "postToolUse"},
    "gemini": {"hook_event_name": "AfterTool"},
}


@pytest.fixture
def judged(tmp_path):
    """The act on each path of a call that is watched; None for one that is not."""
    (tmp_path / "sub").mkdir()
    for name in ("a", "it's b", "sub/c"):
        (tmp_path / name).touch()

    def judged(tool, arguments, client="claude"):
        payload = CLIENTS[client].sample_payload("s", str(tmp_path), tool, arguments)
        if not (call := ToolCall(payload, CLIENTS[client])).command:
            return None
        effects = analyze(call.command, call.folder, {})
        assert effects.opaque, call.command
        return {os.path.relpath(each.path, tmp_path): each.kind for each in effects.writes}

    return judged


def test_what_an_mcp_call_plainly_does(judged):
    for tool, arguments, writes in [
        ("read_text_file", {"path": "a"}, None),
        ("listDirectory", {"path": "sub"}, None),
        ("git_status", {}, None),
        ("get_issue", "not an object", None),
        ("write_file", {"path": "it's b", "content": "sub/c"}, {"it's b": "replace"}),
        ("create_new_file", {"pathInProject": "sub/new"}, {"sub/new": "replace"}),
        ("edit_file", {"path": "a", "edits": []}, {"a": "edit"}),
        ("replace_text_in_file", {"filePath": "a"}, {"a": "edit"}),
        ("find_and_replace", {"relative_path": "a"}, {"a": "edit"}),
        ("delete_file", {"path": "a"}, {"a": "remove"}),
        ("move_file", {"source": "a", "destination": "z"}, {"a": "remove", "z": "replace"}),
        ("copy_file", {"source": "a", "destination": "z"}, {"z": "replace"}),
        ("edit_file", {"path": "a", "dryRun": True}, {}),
        ("create_or_update_file", {"owner": "o", "repo": "r", "path": "a"}, {}),
        ("delete_breakpoint", {"file": "a"}, {}),
        ("create_directory", {"path": "new"}, {}),
        ("replace_in_files", {"path": "sub"}, {}),
        ("write_file", {"path": "no/such/folder"}, {}),
        ("write_file", {"path": ["a"]}, {}),
        ("write_file", {"path": "a\0b"}, {}),
        ("get_screenshot", {"outputPath": "a"}, {}),
        ("find_and_tidy", {}, {}),
        ("generate", None, {}),
    ]:
        assert judged(f"mcp__search__{tool}", arguments) == writes, tool
    assert judged("mcp_search_reindex", {}, "gemini") == {}
    assert judged("WebFetch", {}) is None


def test_what_a_powershell_command_plainly_does(judged):
    for script, writes in [
        (r"Set-Content -Path sub\c -Value x", {"sub/c": "replace"}),
        ('set-content -Value "$x; y" "it\'s b"', {"it's b": "replace"}),
        ("'x' | Out-File -Append -Encoding utf8 a", {"a": "edit"}),
        ("Add-Content a x; echo y >z", {"a": "edit", "z": "replace"}),
        ("Set-Location sub\nRemove-Item -Force c", {"sub/c": "remove"}),
        ("Move-Item a -Destination z", {"a": "remove", "z": "replace"}),
        ("Push-Location sub; Pop-Location; del a", {"a": "remove"}),
        ("rm a", {"a": "remove"}),
        ("Remove-Item a -WhatIf", {}),
        ("Remove-Item sub -Include *.tmp", {}),
        ('Remove-Item "$folder/a"', {}),
        ("if ($no) { Remove-Item a }", {}),
        ("Get-Content a # > z", {}),
        ("Write-Output 'Remove-Item a > z' 2>&1", {}),
        ("Set-Content 'unclosed", {}),
    ]:
        assert judged("PowerShell", {"command": script}) == writes, script
        assert judged("powershell", {"command": script}, "copilot") == writes, script


def test_git_is_judged_in_powershell(shop):
    shop.write({"src/ui/app.js": "bob's work"})
    call = CLIENTS["claude"].sample_payload(
        "s", str(shop.path), "PowerShell", {"command": "git reset --hard"}
    )
    assert "destroys_foreign_work" in told(hook("claude", call, AS_ANA))


@pytest.mark.parametrize("client", CLIENTS)
def test_every_client_judges_and_watches_mcp_tools(shop, client):
    def call(tool, **arguments):
        name = MCP_NAMES[client].format(tool)
        return CLIENTS[client].sample_payload("s", str(shop.path), name, arguments)

    assert hook(client, call("read_file", path="src/ui/app.js"), AS_ANA) == {}
    assert hook(client, call("write_file", path="src/api/new.py"), AS_ANA) == {}
    assert "owned_by_other" in str(hook(client, call("write_file", path="src/ui/app.js"), AS_ANA))

    assert hook(client, call("generate"), AS_ANA) == {}
    let_the_file_clock_tick()
    shop.write({"src/ui/made.js": ""})
    after = call("generate") | AFTER.get(client, {"hook_event_name": "PostToolUse"})
    assert "src/ui/made.js" in str(hook(client, after, AS_ANA))
