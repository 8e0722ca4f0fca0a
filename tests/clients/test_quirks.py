"""Where a client does something else than a call or a command seems to say."""

import json
import os
from pathlib import Path

import pytest
from conversations import Conversation, is_denial

from taskfence.clients import CLIENTS
from taskfence.clients.payloads import ToolCall

EDIT = {"old_string": "a", "new_string": "b"}


def files_of(repo, client, tool, name, **arguments):
    payload = CLIENTS[client].sample_payload("s", str(repo.path), tool, arguments | {"path": name})
    files = ToolCall(payload, CLIENTS[client]).files
    return [os.path.relpath(os.path.realpath(file), repo.path) for file in files]


def test_geminis_corrections(repo):
    repo.write(dict.fromkeys(["@scope/a", "@b", "src/b.txt", "src/my page", "x/two", "y/two"], ""))
    repo.write({".gitignore": "/build\n", "build/b.txt": "", "README.md": "", "x/README.md": ""})
    repo.write({f"build/{number}/file": "" for number in range(600)} | {"z/y/x/deep": ""})
    for name, written in [
        ("@src/c.txt", "src/c.txt"),
        ("@/src/c.txt", "src/c.txt"),
        ("@scope/new", "@scope/new"),
        ("@b", "@b"),
        ("my%20page.txt", "my page.txt"),
        (f"{repo.path}/caf%C3%A9", "café"),
        ("x%2F..%2Fy", "y"),
        ("100%/a%20b", "100%/a%20b"),
        ("%ff%20", "%ff%20"),
        ("b.txt", "b.txt"),
    ]:
        assert files_of(repo, "gemini", "write_file", name) == [written]
    for name, edited in [
        ("b.txt", ["src/b.txt"]),
        ("@b.txt", ["src/b.txt"]),
        ("x/deep", ["z/y/x/deep"]),
        ("README.md", ["README.md"]),
        ("src/my%2520page", ["src/my%20page"]),
        ("two", ["x/two", "y/two"]),
        ("nowhere", ["nowhere"]),
        (f"{repo.path}/b.txt", ["b.txt"]),
    ]:
        assert files_of(repo, "gemini", "replace", name, **EDIT) == edited
    assert files_of(repo, "gemini", "replace", "b.txt", old_string="") == ["b.txt"]


@pytest.mark.parametrize(
    ("client", "tool", "through_the_link"),
    [("gemini", "write_file", "a"), ("copilot", "create", "src/a"), ("opencode", "write", "src/a")],
)
def test_a_tilde_is_a_name_and_dots_come_before_links(repo, client, tool, through_the_link):
    (repo.path / "link").symlink_to("src/ui")
    assert files_of(repo, client, tool, "~/a") == ["~/a"]
    assert files_of(repo, client, tool, "link/../a") == ["a"]
    assert files_of(repo, client, tool, f"{repo.path}/link/../a") == [through_the_link]


def test_a_corrected_write_is_judged_and_credited(plain, one):
    gemini = Conversation(plain, "other", "gemini")
    assert one.write("src/b.txt", "a\n") == ""
    overwrite = {"tool_name": "write_file", "tool_input": {"file_path": "@src/b%2Etxt"}}
    assert "src/b.txt" in gemini.send("BeforeTool", **overwrite)

    edit = {"tool_name": "replace", "tool_input": EDIT | {"file_path": "app.js"}}
    assert gemini.send("BeforeTool", **edit) == ""
    plain.write({"src/ui/app.js": "b\n"})
    response = {"returnDisplay": {"filePath": str(plain.path / "src/ui/app.js")}}
    assert gemini.send("AfterTool", **edit, tool_response=response) == ""
    assert is_denial(one.write("src/ui/app.js"))


def test_leaving_a_worktree_does_not_remove_anothers_work(plain, one, two):
    plain.git("worktree", "add", "-q", "-b", "worktree-w", ".claude/worktrees/w")
    one.cwd = plain.path / ".claude/worktrees/w"
    two.cwd = one.cwd / "src"

    def leave(who, **arguments):
        return who.send("PreToolUse", tool_name="ExitWorktree", tool_input=arguments)

    assert one.write("draft.txt") == ""
    denial = leave(two, action="remove", discard_changes=True)
    assert is_denial(denial) and "draft.txt" in denial
    assert leave(two, action="keep") == ""
    assert leave(one, action="remove", discard_changes=True) == ""


@pytest.mark.parametrize(
    ("client", "start_up_file"),
    [("gemini", ".bashrc"), ("codex", ".zshenv"), ("copilot", "named by BASH_ENV")],
)
def test_where_a_shell_may_print_the_exit_code_denies_too(shop, client, start_up_file):
    file, kind = Path.home() / start_up_file, CLIENTS[client]
    env = {"TASKFENCE_OWNER": "ana"} | ({"BASH_ENV": str(file)} if client == "copilot" else {})
    file.write_text("echo Welcome\n")

    def write(path, code):
        payload = kind.sample_payload("s", str(shop.path), *kind.sample_write(path))
        return shop.run("taskfence", "hook", client, stdin=json.dumps(payload), env=env, code=code)

    denied = write("src/ui/app.js", code=2)
    assert "owned_by_other" in denied.err and '"deny"' in denied.out
    assert write("src/api/new.py", code=0).text == ""


def test_run_keeps_codex_out_of_its_daemon_and_respects_a_chosen_server(shop):
    shop.start("api", by="ana")
    show = ("taskfence", "run", "api", "--", "printenv", "CODEX_EXEC_SERVER_URL")
    assert shop.run(*show, by="ana").out == "\n"
    assert shop.run(*show, by="ana", env={"CODEX_EXEC_SERVER_URL": "none"}).out == "none\n"
