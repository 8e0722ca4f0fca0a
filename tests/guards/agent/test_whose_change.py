"""Who made a change that no call announced, and who hears of it."""

import os
from unittest import mock

import pytest
from conversations import Conversation, is_denial, later, let_the_file_clock_tick, script

from taskfence.guards.agent import open_calls
from taskfence.system import processes

API, UI = "src/api/routes.py", "src/ui/app.js"
WORK = "an hour's work\n"
WIPE = "git reset --hard && git clean -fd"


def authors(repo, path):
    return [each["id"] for each in repo.json("who", path)["paths"][0]["authors"]]


def meanwhile(repo, files):
    let_the_file_clock_tick()
    repo.write(files)


def test_a_generator_beside_anothers_tests_has_its_author(plain, one, two):
    assert two.before("pytest") == ""
    assert one.run(script(f"echo made > made.py; echo made >> {API}")) == two.after("pytest") == ""
    assert authors(plain, "made.py") == authors(plain, API) == ["one"]
    assert "[destroys_foreign_work]" in two.before(WIPE)


def test_a_generator_that_is_still_running_has_its_files_too(plain, one, two):
    assert one.before("make") == ""
    meanwhile(plain, {"made.py": "made\n"})
    assert "[destroys_foreign_work]" in two.before(WIPE)


def test_of_two_scripts_the_one_that_names_the_path_made_it(plain, one, two):
    assert two.before("make") == ""
    one.run(script('echo made > "$1"; echo also > other.py') + " made.py")
    assert two.after("make") == ""
    assert authors(plain, "made.py") == ["one"]
    assert sorted(authors(plain, "other.py")) == ["one", "two"]


def test_unsure_work_is_held_against_a_third_and_told_without_an_undo(plain, one, two):
    two.before("make"), one.run(script("echo made > made.py")), two.after("make")
    three = Conversation(plain, "three")
    assert "ran a command, and is uncommitted" in three.write("made.py")
    assert is_denial(three.before(WIPE))
    assert two.run("git clean -fq made.py") == ""
    told = one.news()
    assert "may have written" in told and "taskfence restore" not in told
    assert "made.py" in one.follow(told, "taskfence saves").out


def test_what_a_script_wrote_over_anothers_work_is_not_listed_as_the_persons(plain, one, two):
    one.write(API, WORK), two.run(script(f"date > {API}"))
    [overwrite] = plain.json("saves", "--of", "two")["saves"]

    assert overwrite["id"] == plain.json("saves", API)["saves"][0]["id"]
    assert "person" not in plain.tf("saves", API).out
    assert plain.json("saves", "--of", "person")["saves"] == []


def test_an_edit_settles_whose_an_unsure_file_is(plain, one, two):
    two.before("make"), one.run(script("echo made > made.py")), two.after("make")
    assert one.edit("made.py") + two.news() == ""
    assert authors(plain, "made.py") == ["one"]


@pytest.mark.parametrize("has_committed_an_edit", [False, True])
def test_the_offered_commit_of_an_idle_suspects_work_takes_it(
    plain, one, two, has_committed_an_edit
):
    two.before("make"), one.run(script(f"echo made >> {API}")), two.after("make")
    if has_committed_an_edit:
        one.edit(API), one.tf("commit", "-m", "Edit")
    one.stop(), two.stop()
    three = Conversation(plain, "three")
    three.write("own.py")
    refusal = three.before("git add -A")
    assert "ran a command, and is uncommitted" in refusal
    three.follow(refusal, "taskfence commit --of")
    assert three.may_run("git add -A")


CALLS = {
    "Edit": {"old_string": "second", "new_string": "changed"},
    "Write": {"content": "first\nchanged\n"},
    "apply_patch": {
        "command": f"*** Begin Patch\n*** Update File: {API}\n@@\n-second\n+changed\n*** End Patch"
    },
}


def call_of(tool, repo):
    path = {} if tool == "apply_patch" else {"file_path": str(repo.path / API)}
    return {"tool_name": tool, "tool_input": CALLS[tool] | path, "tool_use_id": "edit"}


@pytest.mark.parametrize("tool", CALLS)
@pytest.mark.parametrize("order", ["edit harm", "edit harm end", "harm edit", "harm end edit"])
def test_a_script_between_the_two_hooks_of_an_edit(plain, one, two, tool, order):
    one.write(API, "first\nsecond\n")
    assert one.send("PreToolUse", **call_of(tool, plain)) == two.before("make") == ""
    steps = {
        "edit": lambda: meanwhile(plain, {API: plain.read(API).replace("second", "changed")}),
        "harm": lambda: meanwhile(plain, {API: plain.read(API).replace("first\n", "")}),
        "end": lambda: two.after("make"),
    }
    for step in order.split():
        steps[step]()
    told = one.send("PostToolUse", **call_of(tool, plain))
    assert "claude-2 ran a command" in told and told.count("taskfence restore") == 1
    one.follow(told, "taskfence restore")
    assert plain.read(API) == "first\nchanged\n"


@pytest.mark.parametrize("tool", CALLS)
@pytest.mark.parametrize("left", ["first\nchanged\n", "  first\r\n\nchanged"])
def test_an_edit_beside_a_harmless_script_is_no_news(plain, one, two, tool, left):
    one.write(API, "first\nsecond\n")
    one.send("PreToolUse", **call_of(tool, plain)), two.before("make")
    meanwhile(plain, {API: left})
    assert two.after("make") + one.send("PostToolUse", **call_of(tool, plain)) + one.news() == ""
    assert authors(plain, API) == ["one"]


def test_what_a_hook_formats_after_an_edit_is_the_editors(plain, one):
    one.write(API, "first\nsecond\n"), one.send("PreToolUse", **call_of("Edit", plain))
    meanwhile(plain, {API: "FIRST\nCHANGED\n"})
    assert one.send("PostToolUse", **call_of("Edit", plain)) == ""
    assert plain.json("saves", API)["saves"][0]["author"] == "one"


def test_a_script_between_the_two_hooks_of_an_append(plain, one, two):
    one.write(API, WORK)
    assert one.before(f"echo more >> {API}") == two.before("make") == ""
    meanwhile(plain, {API: "trampled\nmore\n"})
    one.follow(one.after(f"echo more >> {API}"), "taskfence restore")
    assert plain.read(API).startswith(WORK)


def test_a_prompt_saves_the_persons_edit_in_a_large_checkout(plain, one, monkeypatch):
    monkeypatch.setattr("taskfence.git.listing.LARGEST_INDEX_TO_LIST_OFTEN", 0)
    one.prompt(), one.run(script("true")), one.stop()
    plain.write({API: WORK})
    one.prompt(), one.run(script(f"date > {API}"))
    plain.tf("restore", API)
    assert plain.read(API) == WORK

    plain.write({"README.md": WORK})  # In the middle of the turn.
    with later(open_calls.LISTING_LASTS + 1):
        one.run(script("date > README.md"))
        plain.tf("restore", "README.md")
    assert plain.read("README.md") == WORK


def leave_running(repo, how):
    me = Conversation(repo, "runner", "codex" if how == "unreported" else "claude")
    arguments = {"command": "make &" if how == "ampersand" else "make"}
    call = {"tool_name": "Bash", "tool_input": arguments | {"run_in_background": how == "flag"}}
    me.send("PreToolUse", **call)
    if how != "unreported":
        me.send(
            "PostToolUse", **call, tool_response={"backgroundTaskId": "1"} if how == "flag" else {}
        )
    me.stop()


@pytest.mark.parametrize("how", ["flag", "ampersand", "unreported"])
def test_a_command_that_outlasts_its_call(plain, one, how):
    one.write(API, WORK), leave_running(plain, how)
    meanwhile(plain, {API: "generated\n", "made.py": "made\n"})
    told = one.prompt()
    assert ("codex-1" if how == "unreported" else "claude-2") + " ran a command" in told
    assert authors(plain, "made.py") == ["runner"]
    one.follow(told, "taskfence restore")
    assert plain.read(API) == WORK


def test_a_dev_server_does_not_become_the_author_of_its_persons_day(plain, one):
    one.write(API, WORK), leave_running(plain, "flag")
    with later(11 * 60):
        meanwhile(plain, {API: "the person's\n", "notes.txt": "mine\n"})
        assert f"your person changed {API}" in one.prompt() and authors(plain, "notes.txt") == []


@pytest.mark.parametrize("harm", [f"git restore {API}", f"rm {API}", script, "edit first"])
def test_one_that_was_silent_for_hours_is_told_when_it_goes_on(plain, one, two, harm):
    one.write(API, WORK), one.stop()
    with later(3 * 3600):
        if harm == "edit first":
            assert two.edit(API, "") + two.edit(API, "\n") == ""
            harm = f"git checkout -q {API}"
        assert "work by claude-1" in two.run(script(f"date > {API}") if harm is script else harm)
        two.end()
        one.follow(one.prompt(), "taskfence restore")
    assert plain.read(API).startswith(WORK)


@pytest.mark.parametrize("attribute", ["text eol=crlf", "filter=shout"])
def test_a_filtered_file_that_was_committed_is_no_loss(plain, one, attribute):
    plain.git("config", "filter.shout.clean", "tr a-z A-Z")
    plain.commit({".gitattributes": f"*.txt {attribute}\n"}, hooks=False)
    plain.git("switch", "-qc", "side")
    one.write("notes.txt", "a line\r\n"), one.stop()
    plain.sh("git add notes.txt && git commit -qm x && git switch -q main")
    assert one.prompt() == ""


def test_anothers_formatter_that_changes_only_spacing_is_no_loss(plain, one, two):
    one.write(API, "def f(a,b):\n  return a\n")
    assert two.run(script(f"printf 'def f(\\n    a, b\\n):\\n    return a\\n' > {API}")) == ""
    assert one.news() == "" and authors(plain, API) == ["one"]


def test_a_process_is_the_same_under_another_host_name(plain, one):
    process = processes.caller()
    one.write(API), one.end()
    with mock.patch("os.uname", lambda: os.uname_result(("", "renamed", "", "", ""))):
        assert processes.is_gone(process.replace(started=1)) and not processes.is_gone(process)
        assert not processes.is_gone(process.replace(started=1, namespace="a container's"))
        Conversation(plain, "heir").start("clear")
        assert authors(plain, API) == ["heir"]


def test_a_prompt_that_nobody_typed_does_not_end_the_turn(plain, one, two):
    plain.git("branch", "other")
    one.prompt(), one.edit(API), one.run("git commit -qam x")
    one.prompt("<task-notification>done</task-notification>")
    assert not two.may_run("git switch other")
    one.prompt("Next")
    assert two.may_run("git switch other")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
@pytest.mark.parametrize("by_script", [False, True])
def test_an_edit_to_a_flagged_file_is_held_and_saved(plain, one, two, flag, by_script):
    plain.git("update-index", flag, API)
    one.run(script(f"echo mine > {API}")) if by_script else one.write(API, "mine\n")
    one.stop()
    assert is_denial(two.write(API)) and not two.may_run("git reset --hard")
    two.run(script(f"date > {API}"))
    one.follow(one.prompt(), "taskfence restore")
    assert plain.read(API) == "mine\n"


def test_a_prompt_leaves_no_secret_behind(plain, one, two):
    one.prompt("sk-ant-api03-9f8e7d6c5b4a deploy with https://pat:hunter2@example.org/x")
    one.write(API)
    shown = two.write(API) + two.start() + plain.tf("status", "--json").out
    stored = b"".join(
        f.read_bytes() for f in (plain.path / ".git/taskfence").rglob("*") if f.is_file()
    )
    assert '"deploy with"' in shown
    assert not any(secret in shown + stored.decode("latin-1") for secret in ("9f8e7d", "hunter2"))
