"""A daemon has the variables of the terminal that started it, and serves every other one."""

import json
import sys

import pytest
from conversations import told

# Stands in for the client: it runs the hook as its child.
CLIENT = "import subprocess; subprocess.run(['taskfence', 'hook', 'codex'])"
ANAS = "src/api/new.py"


def send(shop, flag, event, env=(), **fields):
    payload = {"session_id": "s1", "cwd": str(shop.path), "hook_event_name": event, **fields}
    options = {"by": "ana", "env": dict(env), "stdin": json.dumps(payload)}
    return told(json.loads(shop.run(sys.executable, "-c", CLIENT, flag, **options).out or "{}"))


def may_write(shop, flag, env=()):
    """As the hook sees it, and as a command in the conversation's shell does."""
    call = {"tool_name": "Bash", "tool_input": {"command": f"touch {ANAS}"}}
    denial = send(shop, flag, "PreToolUse", env, **call)
    in_shell = {"CODEX_SESSION_ID": "s1", **dict(env)}
    return not denial, shop.tf("check", ANAS, by="ana", env=in_shell, code=None).code == 0


def test_it_names_nobody_until_a_person_grants_the_name(shop):
    assert "taskfence grant s1 ana" in send(shop, "--managed-daemon", "SessionStart")
    assert may_write(shop, "--managed-daemon") == (False, False)
    shop.tf("grant", "s1", "ana", by="lead")
    assert may_write(shop, "--managed-daemon") == (True, True)


@pytest.mark.parametrize("env", [{}, {"CODEX_EXEC_SERVER_URL": ""}])
def test_outside_the_daemon_it_names_the_conversation(shop, env):
    assert "grant" not in send(shop, "--no-daemon", "SessionStart", env)
    assert may_write(shop, "--no-daemon", env) == (True, True)
