"""Each client's input and answer."""

import json

import pytest
from conversations import hook, told
from support import cases

from taskfence.clients import CLIENTS, conversation_in, may_have_run, payloads, sender_of

# By note: the files that a captured call writes.
WRITTEN = {
    "write": ["ok.txt"],
    "edit": ["sub/a.txt"],
    "notebook edit": ["n.ipynb"],
    "a subagent's write": ["child.txt"],
    "apply_patch: add": ["ok.txt"],
    "apply_patch: update and move": ["sub/a.txt", "sub/b.txt"],
    "apply_patch: delete": ["sub/b.txt"],
    "shell with workdir=sub: it shows only as cwd": ["sub/in-workdir.txt"],
    "apply_patch typed into the shell: first event": ["sub/viashell.txt"],
    "apply_patch typed into the shell: second event": ["sub/viashell.txt"],
    "a subagent's apply_patch": ["child.txt"],
    "write, relative path": ["rel.txt"],
    "edit, relative path": ["sub/a.txt"],
    "shell with dir_path: cwd stays the root": ["sub/in-workdir.txt"],
    "a subagent's write: nothing marks it": ["child.txt"],
}
EVENTS = [case for case in cases("payloads.jsonl") if "read_as" in case]
FOREIGN = "src/ui/app.js"
PATCH = f"*** Begin Patch\n*** Delete File: {FOREIGN}\n*** End Patch\n"
AS_ANA = {"TASKFENCE_OWNER": "ana"}


def tool_call(repo, tool, arguments, event="PreToolUse"):
    common = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": event}
    return common | {"tool_name": tool, "tool_input": arguments}


def test_captured_payloads(repo):
    repo.commit({"sub/a.txt": "one\n", "sub/b.txt": "two\n"})
    repo.make_project(all={"owner": "bob", "exclusive_paths": ["sub", "*.txt", "n.ipynb"]})
    for case in (case for case in cases("payloads.jsonl") if "read_as" not in case):
        client, note = case["client"], case["note"]
        payload = json.dumps(case["payload"]).replace("{root}", str(repo.path)).encode()
        reply = hook(client, payload, AS_ANA)
        if note == "session start":
            context = {"hookEventName": "SessionStart", "additionalContext": "the brief"}
            assert reply == {"hookSpecificOutput": context}
            continue
        assert hook(client, payload, {"TASKFENCE_OWNER": "bob"}) == {}, note
        if note not in WRITTEN:
            assert reply == {}, note
            continue
        reason = told(reply)
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        usual = {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}
        assert reply == ({"decision": "deny", "reason": reason} if client == "gemini" else usual)
        for expected in (*WRITTEN[note], "owner bob", "taskfence request", "[owned_by_other]"):
            assert expected in reason, note


def test_cursor(shop):
    common = {
        "conversation_id": "c",
        "cursor_version": "2.0",
        "hook_event_name": "preToolUse",
        "workspace_roots": [str(shop.path)],
        "cwd": "",
    }
    for tool, arguments in [
        ("Write", {"file_path": FOREIGN}),
        ("Delete", {"file_path": str(shop.path / "src/ui")}),
        ("Shell", {"command": "rm app.js", "working_directory": "src/ui"}),
        ("Shell", {"command": "rm app.js", "cwd": str(shop.path / "src/ui")}),
    ]:
        payload = common | {"tool_name": tool, "tool_input": arguments}
        for installed_for in ("cursor", "claude"):
            reply = hook(installed_for, payload, AS_ANA)
            assert reply["permission"] == "deny"
            assert FOREIGN in reply["agent_message"] and FOREIGN in reply["user_message"]
            assert hook(installed_for, payload, {"TASKFENCE_OWNER": "bob"}) == {}
    read = {"tool_name": "Read", "tool_input": {"file_path": FOREIGN}}
    assert hook("cursor", common | read) == {}
    start = common | {"hook_event_name": "sessionStart"}
    assert hook("cursor", start) == {"additional_context": "the brief"}


def test_copilot(shop):
    common = {"sessionId": "c", "cwd": str(shop.path)}
    for tool, arguments in [
        ("create", {"path": FOREIGN}),
        ("edit", json.dumps({"path": FOREIGN})),
        ("str_replace_editor", {"command": "str_replace", "path": FOREIGN}),
        ("apply_patch", PATCH),
        ("apply_patch", {"input": PATCH}),
        ("bash", json.dumps({"command": f"rm {FOREIGN}"})),
    ]:
        payload = common | {"toolName": tool, "toolArgs": arguments}
        for installed_for in ("copilot", "claude"):
            reply = hook(installed_for, payload, AS_ANA)
            assert reply["permissionDecision"] == "deny"
            assert FOREIGN in reply["permissionDecisionReason"]
            assert hook(installed_for, payload, {"TASKFENCE_OWNER": "bob"}) == {}
    view = {"toolName": "str_replace_editor", "toolArgs": {"command": "view", "path": FOREIGN}}
    assert hook("copilot", common | view) == {}
    assert hook("copilot", common | {"source": "new"}) == {"additionalContext": "the brief"}
    assert FOREIGN in told(hook("claude", tool_call(shop, "Edit", PATCH), AS_ANA))

    script = common | {"toolName": "bash", "toolArgs": {"command": "make"}}
    assert hook("copilot", script, AS_ANA) == {}
    shop.write({"CHANGELOG.md": "spoiled"})
    reply = hook("copilot", script | {"toolResult": {}}, AS_ANA)
    assert "CHANGELOG.md" in reply["additionalContext"]


def test_copilot_runs_both_of_claudes_files_and_is_briefed_once(shop):
    start = {"hook_event_name": "SessionStart", "session_id": "c", "cwd": str(shop.path)}
    for timestamp in ("started", "resumed"):
        first, twin = (hook("claude", start | {"timestamp": timestamp}) for _ in range(2))
        assert (first["additionalContext"], twin) == ("the brief", {})


def test_a_client_with_hooks_of_its_own_is_answered_there_alone(shop):
    shop.tf("init", "--agent=copilot")
    call = tool_call(shop, "Write", {"path": FOREIGN}) | {"timestamp": "now"}
    assert hook("claude", call, AS_ANA) == {}
    own = json.loads(shop.read(CLIENTS["copilot"].settings))
    shop.write({CLIENTS["copilot"].settings: json.dumps(own | {"disableAllHooks": True})})
    assert hook("claude", call, AS_ANA)["permissionDecision"] == "deny"


@pytest.mark.parametrize("client", CLIENTS)
def test_malformed_input_is_denied_with_its_cause(client, monkeypatch):
    monkeypatch.setattr(payloads, "MAX_BYTES", 10_000)
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Write"}
    for payload, cause in [
        (b"", "not JSON"),
        (b'{"a": 1} x', "not JSON"),
        (b"\xff\xfe", "not JSON"),
        (b"[" * 9_000, "not JSON"),
        (b" " * 10_001, "larger than"),
        (b"[]", "not a JSON object"),
        ({}, "names no tool"),
        (call, "not an object"),
        (call | {"tool_input": {}}, "names no file"),
        (call | {"tool_input": {"file_path": 3}}, "file_path is not text"),
        (call | {"tool_input": {"file_path": "a\0b"}}, "file_path is not text"),
        (call | {"cwd": ["x"]}, "cwd is not text"),
        (call | {"tool_name": "Bash", "tool_input": {"command": None}}, "has no command"),
    ]:
        reply = json.dumps(hook(client, payload))
        assert '"deny"' in reply and cause in reply, payload
    assert hook(client, call | {"hook_event_name": "PostToolUse"}) == {}


def read(payload, hook_of="claude"):
    return payloads.ToolCall(payload, sender_of(payload, CLIENTS[hook_of]))


def captured(case):
    return read(case["payload"], case.get("hook", case["client"]))


@pytest.mark.parametrize("case", EVENTS, ids=lambda case: f"{case['client']}: {case['note']}")
def test_captured_events(case):
    call, expected = captured(case), case["read_as"] | {"client": case["client"]}
    assert {name: getattr(call, name) for name in expected} == expected


def test_a_call_keeps_its_id_and_another_files_call_has_another():
    before, after = (
        [captured(case).id for case in EVENTS if case["note"] == note]
        for note in ("before a file tool", "after that file tool")
    )
    assert before == after and len(set(before)) == 6

    def unnumbered(tool, arguments):
        call = {"hook_event_name": "BeforeTool", "tool_name": tool, "tool_input": arguments}
        return read(call, "gemini").id

    assert unnumbered("replace", {"file_path": "a"}) != unnumbered("replace", {"file_path": "b"})
    assert unnumbered("apply_patch", PATCH) != unnumbered("apply_patch", PATCH.replace("js", "ts"))


def test_what_a_file_tool_does():
    for client, tool, arguments, kind in [
        ("claude", "NotebookEdit", {}, "edit"),
        ("cursor", "Delete", {}, "remove"),
        ("copilot", "str_replace_editor", {"command": "create"}, "replace"),
        ("copilot", "str_replace_editor", {"command": "insert"}, "edit"),
        ("copilot", "str_replace_editor", {"command": "view"}, ""),
    ]:
        payload = CLIENTS[client].sample_payload("s", "/", tool, arguments | {"path": "a"})
        assert read(payload, client).write_kind == kind


def test_an_interrupted_turn_has_stopped():
    assert read({"session_id": "s", "hook_event_name": "Interrupt"}, "codex").event == "stop"


def test_doctor_sees_that_gemini_was_told_to_skip_our_hooks(shop):
    shop.write({".gemini/settings.json": '{"hooksConfig": {"disabled": ["taskfence"]}}'})
    shop.tf("init", "--agent=gemini")
    assert "hooksConfig.disabled" in shop.tf("doctor", code=1).text


def test_a_subagent_without_an_id_does_not_end_its_parent():
    assert read({"session_id": "s", "hook_event_name": "SubagentStop"}).event == ""


@pytest.mark.parametrize("event", ["BeforeAgent", "AfterTool", "AfterAgent", "SessionEnd"])
def test_a_faulty_payload_is_denied_only_before_a_call(event):
    faulty = {"cwd": 3, "prompt": "a\0b", "tool_name": "replace", "tool_input": []}
    assert hook("gemini", faulty | {"hook_event_name": event}) == {}


def test_which_conversations_a_shell_may_belong_to():
    claude = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s"}
    codex = {"CODEX_SESSION_ID": "t", "CODEX_THREAD_ID": "b"}
    everyone = ["s", "s/a", "t", "t/b"]
    for shell, named, possible in [
        ({}, "", everyone),
        (claude, "s", ["s", "s/a"]),
        (codex, "t/b", ["t/b"]),
        (codex | {"CODEX_THREAD_ID": "t"}, "t", ["t"]),
        (claude | codex, "t/b", ["s", "s/a", "t/b"]),
        (claude | {"GEMINI_CLI": "1"}, "s", everyone),
        ({"COPILOT_AGENT_SESSION_ID": "a third id"}, "a third id", ["s/a", "t/b"]),
    ]:
        assert conversation_in(shell) == named
        assert [each for each in everyone if may_have_run(each, shell)] == possible
