"""What a call says that it writes, and whether it is over when it returns."""

import pytest

from taskfence.clients import CLIENTS
from taskfence.clients.payloads import TextEdit, ToolCall


def call_of(client, tool, arguments, cwd="/"):
    payload = CLIENTS[client].sample_payload("s", str(cwd), tool, arguments)
    return ToolCall(payload, CLIENTS[client])


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "text"),
    [
        ("claude", "Write", {"content": "new\n"}, "new\n"),
        ("gemini", "write_file", {"content": ""}, ""),
        ("copilot", "create", {"file_text": "new"}, "new"),
        ("cursor", "Write", {}, None),
        ("claude", "Edit", {"content": "stray"}, None),
    ],
)
def test_the_whole_text_of_a_write(client, tool, arguments, text):
    assert call_of(client, tool, arguments | {"file_path": "a"}).written_text == text


ONCE, ALL = TextEdit("a", "", False), TextEdit("a", "", True)
QUOTED = {"old_string": "a", "new_string": ""}


@pytest.mark.parametrize(
    ("client", "tool", "arguments", "replacements"),
    [
        ("claude", "Edit", QUOTED | {"replace_all": False}, [ONCE]),
        ("claude", "MultiEdit", {"edits": [QUOTED, QUOTED | {"replace_all": True}]}, [ONCE, ALL]),
        ("claude", "MultiEdit", {"edits": [QUOTED, {"old_string": 1}]}, []),
        ("claude", "NotebookEdit", {"new_source": "x"}, []),
        ("gemini", "replace", QUOTED | {"allow_multiple": True}, [ALL]),
        ("copilot", "edit", {"old_str": "a", "new_str": ""}, [ONCE]),
        ("opencode", "edit", {"oldString": "a", "newString": "", "replaceAll": True}, [ALL]),
    ],
)
def test_the_replacements_of_an_edit(client, tool, arguments, replacements):
    assert call_of(client, tool, arguments | {"file_path": "/a"}).replacements == replacements


def test_a_prompt_that_no_person_typed_continues_the_turn():
    for text, read_as in [("<task-notification>\n", (True, "")), ("Go on", (False, "Go on"))]:
        call = ToolCall({"hook_event_name": "UserPromptSubmit", "prompt": text}, CLIENTS["claude"])
        assert (call.continues_turn, call.prompt) == read_as
