"""Where the hook finds a call's paths, what it costs, and what happens when it cannot judge."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from conversations import hook, told
from support import Repo

import taskfence

FOREIGN = "src/ui/app.js"
AS_ANA = {"TASKFENCE_OWNER": "ana"}


def tool_call(repo, tool, arguments, event="PreToolUse"):
    common = {"session_id": "s", "cwd": str(repo.path), "hook_event_name": event}
    return common | {"tool_name": tool, "tool_input": arguments}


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
    assert not (ana.cwd / ".git/taskfence/record.db").exists()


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
hook("")
"""

    def reply(command):
        stdin = json.dumps(tool_call(shop, "Bash", {"command": command}))
        return shop.run(sys.executable, "-c", program, "claude", stdin=stdin, by="ana").out

    assert "within the deadline" in told(json.loads(reply("rm src/api/routes.py")))
    assert reply("cat README.md") == ""


def test_a_broken_installation_stops_a_file_tool_and_nothing_else(plain, monkeypatch):
    monkeypatch.setitem(sys.modules, "taskfence.guards.agent.handling", None)
    write = tool_call(plain, "Write", {"file_path": "README.md"})
    assert "Reinstall taskfence" in told(hook("claude", write))
    for event in ("PreToolUse", "PostToolUse", "Stop"):
        with pytest.raises(ImportError):  # Which `launch` turns into a warning.
            hook("claude", tool_call(plain, "Bash", {"command": "pip install taskfence"}, event))


def test_an_allowed_call_is_silent_and_lean(shop):
    program = f"""
import os, sys
sys.path.append({str(Path(taskfence.__file__).parents[1])!r})
before, spawn, spawned = set(sys.modules), os.posix_spawnp, []
os.posix_spawnp = lambda *args, **options: spawned.append(args) or spawn(*args, **options)
from taskfence.launch import run_hook
run_hook("claude")
cheap = {{*sys.builtin_module_names, "__future__", "_blake2", "_json", "fcntl", "select"}}
cheap |= {{"_sqlite3", "functools", "collections", "keyword", "operator", "reprlib", "types"}}
added = set(sys.modules) - before - cheap
print(len(spawned), *(name for name in added if not name.startswith("taskfence")))
"""
    shop.commit({"src/api/other.py": ""}, hooks=False)
    shop.tf("status")
    for event, command, git_processes in [
        ("PreToolUse", "git status", 0),
        # Is it ignored? And, since no prompt has had the checkout listed, is it uncommitted?
        ("PreToolUse", "sed -i s/a/b/ src/api/routes.py", 3),
        ("PreToolUse", "sed -i s/a/b/ src/api/routes.py", 0),
        ("PreToolUse", "git add src/api/routes.py && git commit -m x", 1),
        ("PreToolUse", "pytest -q", 2),
        ("PostToolUse", "pytest -q", 1),
        ("PreToolUse", "sed -i s/a/b/ src/api/other.py", 1),  # Now it has been listed.
    ]:
        payload = json.dumps(tool_call(shop, "Bash", {"command": command}, event))
        argv, env = [sys.executable, "-I", "-S", "-c", program], os.environ | AS_ANA
        done = subprocess.run(argv, input=payload, env=env, capture_output=True, text=True)
        assert (done.stdout, done.stderr) == (f"{git_processes}\n", ""), command
