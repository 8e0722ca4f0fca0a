"""Where each client puts what a command printed, and whether it failed."""

import pytest
from conversations import Conversation
from harness.in_step import converse

from taskfence.clients import CLIENTS

FAILURE = "PostToolUseFailure"


def copilots(code):
    return {
        "toolResult": {"textResultForLlm": f"a.py\n<shellId: 0 completed with exit code {code}>"}
    }


@pytest.mark.parametrize(
    ("client", "payload", "has_failed"),
    [
        ("claude", {"tool_response": {"stdout": "a.py"}}, False),
        ("claude", {"hook_event_name": FAILURE, "error": "Exit code 7\na.py"}, True),
        ("codex", {"tool_response": "a.py\n"}, None),
        ("gemini", {"tool_response": {"llmContent": "Output: a.py\nProcess Group PGID: 5"}}, False),
        ("gemini", {"tool_response": {"llmContent": "Output: a.py\nExit Code: 7\n"}}, True),
        ("copilot", copilots(0), False),
        ("copilot", copilots(7), True),
        ("cursor", {"tool_output": '{"output":"x\\na.py\\n","exitCode":0}'}, False),
        ("cursor", {"hook_event_name": "postToolUseFailure", "error_message": "a.py"}, True),
        ("opencode", {"tool_response": {"output": "a.py", "exit": 0}}, False),
        ("opencode", {"tool_response": {"output": "a.py", "exit": 7}}, True),
    ],
)
def test_a_result_is_read(client, payload, has_failed):
    result = CLIENTS[client].command_result(payload)
    assert "a.py" in result.output.split()
    assert result.has_failed is has_failed


@pytest.mark.clients
@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot", "opencode"])
def test_a_real_clients_model_hears_whose_file_its_script_failed_in(repo, client):
    repo.commit({"check.sh": 'echo "$1:1: error"; exit $2\n'})
    repo.tf("init", "--agent", client)
    other = Conversation(repo, "other")
    other.write("one.py"), other.write("two.py")
    read = converse(client, repo, passes="sh check.sh one.py 0", fails="sh check.sh two.py 7")
    assert ("half done" in read["passes"]) == (client == "codex")  # It gives no exit code.
    assert "names two.py, where claude-1 is still working" in read["fails"]
