"""Each client's input and answer, and what happens when the hook cannot judge."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conversations import hook, told
from support import Repo, cases

import taskfence
from taskfence.clients import CLIENTS, payloads
from taskfence.system import storage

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
FOREIGN = "src/ui/app.js"
PATCH = f"*** Begin Patch\n*** Delete File: {FOREIGN}\n*** End Patch\n"
AS_ANA = {"TASKFENCE_OWNER": "ana"}


def tool_call(repo, tool, arguments, event="PreToolUse"):
    common = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": event}
    return common | {"tool_name": tool, "tool_input": arguments}


def test_captured_payloads(repo):
    repo.commit({"sub/a.txt": "one\n", "sub/b.txt": "two\n"})
    repo.make_project(all={"owner": "bob", "exclusive_paths": ["sub", "*.txt", "n.ipynb"]})
    for case in cases("payloads.jsonl"):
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


def test_a_path_is_judged_where_it_lands(shop, ana, tmp_path):
    (shop.path / "src/api/link").symlink_to("../ui")
    assert FOREIGN in ana.write_denial("src/api/link/app.js")
    assert FOREIGN in ana.write_denial("src/api/../ui/app.js")
    assert "[policy_file]" in ana.write_denial(".git/config")
    assert "[shared_artifact]" in ana.write_denial("CHANGELOG.md")
    for free in ("src/api/new/x.py", "README.md", "src/ui/debug.log", "../elsewhere.txt"):
        assert ana.write_denial(free) == ""
    edits = {"file_path": "src/api/routes.py", "edits": [{"file_path": FOREIGN}]}
    assert FOREIGN in told(hook("claude", tool_call(shop, "MultiEdit", edits), AS_ANA))
    as_words = {"command": ["bash", "-lc", "rm app.js"], "workdir": "src/ui"}
    assert FOREIGN in told(hook("codex", tool_call(shop, "shell", as_words), AS_ANA))

    ana.cwd = Repo.create(tmp_path / "plain").path
    assert FOREIGN in ana.write_denial(shop.path / FOREIGN)
    assert ana.write_denial(FOREIGN) == ""
    assert ana.may_run("git commit --no-verify -am x; git reset --hard; rm -r src")
    assert not (ana.cwd / ".git/taskfence/conversations").exists()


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


def test_a_broken_contract_stops_writes_but_not_reads_or_its_repair(shop, ana):
    shop.commit({".taskfence/tasks/ui.toml": "owner = "}, hooks=False)
    assert ".taskfence/tasks/ui.toml" in ana.write_denial("src/api/routes.py")
    assert ana.may_run("git status; cat .taskfence/tasks/ui.toml")
    assert ana.write_denial(".taskfence/tasks/ui.toml") == ""


def test_the_deadline_denies_a_write_and_lets_a_read_pass(shop):
    # The alarm goes off inside code that survives its own failures.
    program = """
import signal, taskfence.shell.programs.files as files, taskfence.guards.checkouts as checkouts
from taskfence.launch import hook
files.remove = checkouts.open_board = lambda _: signal.raise_signal(signal.SIGALRM)
hook()
"""

    def reply(command):
        stdin = json.dumps(tool_call(shop, "Bash", {"command": command}))
        return shop.run(sys.executable, "-c", program, "claude", stdin=stdin, by="ana").out

    assert "within the deadline" in told(json.loads(reply("rm src/api/routes.py")))
    assert reply("cat README.md") == ""


def test_a_git_directory_that_cannot_be_written(shop, ana, monkeypatch):
    def refuse(path, _flags):
        raise OSError(30, "Read-only file system", path)

    shop.sh("rm -r .git/taskfence")
    monkeypatch.setattr(storage, "open_in_folder", refuse)
    assert "[owned_by_other]" in ana.write_denial(FOREIGN)
    assert ana.write_denial("src/api/routes.py") == ""
    assert ana.may_run("git status && pytest -q && git add src/api && git commit -m x")
    assert not (shop.path / ".git/taskfence").exists()


def test_an_allowed_call_is_silent_and_lean(shop):
    program = f"""
import os, sys
sys.path.append({str(Path(taskfence.__file__).parents[1])!r})
before, spawn, spawned = set(sys.modules), os.posix_spawnp, []
os.posix_spawnp = lambda *args, **options: spawned.append(args) or spawn(*args, **options)
from taskfence.launch import run_hook
run_hook("claude")
cheap = {{*sys.builtin_module_names, "__future__", "_json", "select"}}
added = set(sys.modules) - before - cheap
print(len(spawned), *(name for name in added if not name.startswith("taskfence")))
"""
    shop.tf("check")
    for event, command, git_processes in [
        ("PreToolUse", "git status", 0),
        ("PreToolUse", "sed -i s/a/b/ src/api/routes.py", 0),
        ("PreToolUse", "git add src/api/routes.py && git commit -m x", 1),
        ("PreToolUse", "pytest -q", 1),
        ("PostToolUse", "pytest -q", 1),
    ]:
        payload = json.dumps(tool_call(shop, "Bash", {"command": command}, event))
        argv, env = [sys.executable, "-I", "-S", "-c", program], os.environ | AS_ANA
        done = subprocess.run(argv, input=payload, env=env, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == (f"{git_processes}\n", ""), command
