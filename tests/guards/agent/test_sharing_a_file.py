"""What a conversation may do to a file in which another has lines."""

import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conversations import Conversation, hook, is_denial, later, offered, script
from racing import Racer

from taskfence.clients import CLIENTS

LOG, HELD = "CHANGELOG.md", "[held_by_other]"
HEAD = "# Changelog\n\n## Unreleased\n\n## 0.1.0\n- First release\n"
TOP = "## Unreleased\n"


@pytest.fixture
def one(one):
    """It has just added an entry."""
    assert one.replace(LOG, TOP, f"{TOP}- One's entry\n") == ""
    return one


def patch(*lines):
    return "\n".join(["*** Begin Patch", f"*** Update File: {LOG}", *lines, "*** End Patch\n"])


def tool_calls(path, old, new, text):
    """Each client's ways to replace `old` with `new`, which makes the file `text`."""
    hunk = [*(f"-{line}" for line in old.splitlines()), *(f"+{line}" for line in new.splitlines())]
    quoted = {"file_path": path, "old_string": old, "new_string": new}
    return [
        ("claude", "Edit", quoted),
        ("claude", "MultiEdit", {"file_path": path, "edits": [quoted]}),
        ("claude", "Write", {"file_path": path, "content": text}),
        ("claude", "Bash", {"command": f"cat > {LOG} <<'END'\n{text}END"}),
        ("codex", "apply_patch", {"command": patch("@@ # Changelog", *hunk)}),
        ("codex", "Bash", {"command": f"apply_patch <<'END'\n{patch(*hunk)}END"}),
        ("gemini", "replace", quoted),
        ("gemini", "write_file", {"file_path": path, "content": text}),
        ("copilot", "edit", {"path": path, "old_str": old, "new_str": new}),
        ("cursor", "Write", {"file_path": path, "content": text}),
        ("opencode", "edit", {"filePath": path, "oldString": old, "newString": new}),
    ]


def refused_calls(repo, old, new):
    calls = tool_calls(str(repo.path / LOG), old, new, repo.read(LOG).replace(old, new))
    refused = []
    for client, tool, arguments in calls:
        payload = CLIENTS[client].sample_payload("two", str(repo.path), tool, arguments)
        refused += [tool] * ("held_by_other" in json.dumps(hook(client, payload)))
    return refused, [tool for _, tool, _ in calls]


def test_an_append_does_not_take_anothers_lines_into_a_commit(one, two):
    """Gemini CLI switches git's hooks off, so this is the only check."""
    assert not two.may_run(f"echo more >> {LOG} && git commit -qam More")
    assert one.may_run(f"echo more >> {LOG} && git commit -qam More")


def test_a_refusal_names_everybody_whose_lines_would_go(plain, one, two):
    two.replace(LOG, "- First release\n", "- Two's entry\n")
    three = Conversation(plain, "three")

    assert "Work of claude-2 is in the way too." in three.before(f"git checkout {LOG}")
    assert "claude-2" not in three.replace(LOG, "- One's entry\n", "")


def test_every_clients_edit_passes_at_once_if_it_keeps_the_others_lines(plain, one):
    assert refused_calls(plain, TOP, f"{TOP}- Two's entry\n")[0] == []
    assert refused_calls(plain, "- First release\n", "- The first release\n")[0] == []


def test_an_edit_of_the_others_line_waits_and_a_rewrite_stays_refused(plain, one):
    refused, every = refused_calls(plain, "- One's entry\n", "- Reworded\n")
    assert refused == every
    one.stop()
    assert refused_calls(plain, "- One's entry\n", "- Reworded\n")[0] == [
        *("Write", "Bash", "write_file", "Write")
    ]


def test_a_refusal_shows_the_lines_and_offers_take_last(one, two):
    denial = two.replace(LOG, "- One's entry\n", "")
    assert '''lines at stake: "- One's entry"''' in denial and "leaves their lines" in denial
    assert denial.splitlines()[-2].strip() == f"taskfence take {LOG}"


def test_four_add_an_entry_each_and_each_is_told_once(plain, one):
    others = [Conversation(plain, name) for name in ("two", "three", "four")]
    for each in others:
        assert "also holds" in each.replace(LOG, TOP, f"{TOP}- By {each.session}\n")
    for each in (one, *others):
        each.news()
    for each in (one, *others):
        assert each.replace(LOG, TOP, f"{TOP}- More by {each.session}\n") + one.news() == ""


def test_newcomers_are_named_in_one_line_and_the_commands_only_once(plain, one):
    def join(name):
        return Conversation(plain, name).replace(LOG, TOP, f"{TOP}- By {name}\n")

    join("two")
    assert join("three").count("also holds") == 1
    told = one.news()
    assert f"claude-2, claude-3 have work in {LOG} too now." in told and "your own lines" in told
    join("four")
    assert one.news().strip() == f"taskfence: claude-4 has work in {LOG} too now."


def test_edits_at_once_take_turns_and_lose_nothing(plain):
    def edit(agent):
        arguments = {"file_path": LOG, "old_string": TOP, "new_string": f"{TOP}- {agent.session}\n"}
        if is_denial(denial := agent._tool(0, "Edit", arguments, "1")):
            return denial
        text = plain.read(LOG)
        time.sleep(0.01)  # Room for a rival that does not wait its turn.
        plain.write({LOG: text.replace(TOP, arguments["new_string"])})
        return agent._tool(1, "Edit", arguments, "1")

    agents = [Racer(plain, f"agent{number}", waits_for_writes=True) for number in range(3)]
    with ThreadPoolExecutor(len(agents)) as pool:
        assert not any("restore" in each or is_denial(each) for each in pool.map(edit, agents))
    assert all(f"- {each.session}\n" in plain.read(LOG) for each in agents)


@pytest.mark.parametrize("stops", [False, True])
def test_one_whose_line_was_changed_is_told_the_way_back(plain, one, two, stops):
    one.stop()
    assert two.replace(LOG, "One's entry", "Reworded") == ""
    if stops:
        two.stop()
    news = one.prompt()
    assert "changed or removed lines of yours" in news
    if not stops:
        assert offered(one.follow(news, "taskfence restore", code=1).text, "taskfence wait")
        two.stop()
    one.follow(news, "taskfence restore")
    assert "- One's entry" in plain.read(LOG) and "Reworded" not in plain.read(LOG)


@pytest.mark.parametrize("how", ["sed -i s/First/Initial/ {}", script])
def test_a_change_to_other_lines_is_no_loss(plain, one, two, how):
    one.stop()
    two.run(script(f"sed -i s/First/Initial/ {LOG}") if how is script else how.format(LOG))
    assert "restore" not in one.prompt()


def test_a_plain_commit_of_a_shared_file_passes_only_with_own_hunks(plain, one, two):
    two.replace(LOG, "- First release\n", "- First release\n" + "\n" * 8 + "- Two's line\n")
    for command in (f"git add -- {LOG}", f"git commit -m x {LOG}", "git commit -am x"):
        assert offered(one.before(command), "taskfence") == 'taskfence commit -m "..."'
    own = HEAD.replace(TOP, f"{TOP}- One's entry\n")
    blob = plain.git("hash-object", "-w", "--stdin", stdin=own).out.strip()
    assert one.may_run(f"git add -p {LOG}")
    plain.git("update-index", "--cacheinfo", f"100644,{blob},{LOG}")
    assert "refused" in two.before("git commit -m x")
    one.run("git commit -qm x")
    assert " committed" not in two.run(f"git restore {LOG}") + one.news()
    assert plain.read(LOG) == own


@pytest.mark.parametrize("has_a_hook", [False, True])
def test_a_new_conversation_may_commit_an_idle_ones_work(plain, one, two, has_a_hook):
    if has_a_hook:
        plain.write({".git/hooks/pre-commit": "#!/bin/sh\n"})
        (plain.path / ".git/hooks/pre-commit").chmod(0o755)
    assert not two.may_run("git commit -am x")
    one.stop()
    assert two.run("git add -A && git commit -qm x") == ""
    assert f"committed your work in {LOG}" in one.prompt()


def test_a_person_is_warned_of_a_working_conversations_lines(plain, one):
    plain.git("add", LOG)
    assert "still working" in plain.tf("check").out
    assert "still working" in plain.git("commit", "-qm", "x").err
    one.replace(LOG, TOP, f"{TOP}- Another\n"), one.stop()
    assert plain.git("commit", "-qam", "x").err == ""


@pytest.mark.parametrize(
    ("command", "way_out"),
    [
        (f"git checkout -- {LOG}", f"taskfence undo {LOG}"),
        ("git reset --hard", "taskfence undo"),
        ("git stash && pytest; git stash pop", 'taskfence try --none -- "..."'),
        ("git stash && git pull && git stash pop", "git pull --no-rebase --no-autostash --no-edit"),
    ],
)
def test_a_refusal_offers_what_the_caller_wanted(plain, one, two, command, way_out):
    two.replace(LOG, TOP, f"{TOP}- Two's entry\n"), two.news()
    denial = two.before(command)
    assert offered(denial, "") == way_out
    if "undo" in way_out:
        two.follow(denial, "taskfence undo")
        assert plain.read(LOG) == HEAD.replace(TOP, f"{TOP}- One's entry\n")


def test_an_autostash_is_no_wish_to_undo_and_a_reversed_diff_is_a_discard(plain, one, two):
    two.run("echo mine > mine.txt")
    refusal = two.before("git pull --rebase --autostash")
    assert "--no-autostash" in refusal and "undo" not in refusal and "wait" not in refusal
    assert "taskfence undo" in two.before("git diff | git apply -R")
    assert two.may_run("git diff README.md | git apply -R")


def test_whose_work_there_is_is_said_to_one_who_has_none(plain, one, two):
    one.end()
    assert "claude-1" in two.sh("taskfence commit -m x", code=1)[0].err
    assert "claude-1" in two.sh("taskfence diff")[0].err


def test_a_persons_undo_is_told_as_one_to_leave_alone(plain, one):
    plain.tf("undo", "--of", "claude-1")
    assert f"your person undid your work in {LOG}" in (told := one.prompt())
    assert "Leave it so" in told


def test_take_lifts_the_refusals_and_leaves_the_lines_their_author(plain, one, two):
    one.stop(), two.replace(LOG, TOP, f"{TOP}- Two's entry\n"), two.tf("take", LOG)
    assert "One's entry" not in two.tf("diff").out.replace("\n ", "")
    one.prompt(), one.stop(), two.run(f"git restore {LOG}")
    one.follow(one.prompt(), "taskfence restore")
    assert "One's entry" in plain.read(LOG)


def test_a_take_that_is_refused_takes_none_of_its_paths(plain, one, two):
    three = Conversation(plain, "three")
    three.write("idle.py"), three.stop()
    assert HELD in two.tf("take", "idle.py", LOG, code=1).err
    assert not two.may_run("rm idle.py") and three.news() == ""


def test_while_a_hook_runner_has_files_hidden_writes_wait_and_nobody_is_alarmed(plain, one, two):
    plain.commit({".husky/pre-commit": "pre-commit run"}, hooks=False)
    one.stop(), two.write("two.py"), plain.git("add", "two.py")
    assert two.before("git commit -m x") == ""
    work = plain.read(LOG)
    plain.write({LOG: HEAD})
    with later(90):
        assert LOG not in one.prompt() and "hidden" in one.replace(LOG, TOP, f"{TOP}- More\n")
        plain.write({LOG: work})
        assert two.after("git commit -m x") == one.replace(LOG, TOP, f"{TOP}- More\n") == ""


def test_the_log_lists_each_turn_with_change_ids_that_can_be_undone(plain, one, two):
    two.prompt(), two.replace(LOG, TOP, f"{TOP}- Two's entry\n"), two.write("two.py"), two.stop()
    two.prompt(), two.news(), two.stop(), two.prompt(), two.write("late.py"), two.stop()
    turns = plain.json("log")["events"]
    assert [(each["handle"], [change["path"] for change in each["changes"]]) for each in turns] == [
        *(("claude-1", [LOG]), ("claude-2", [LOG, "two.py"]), ("claude-2", ["late.py"]))
    ]
    change = turns[1]["changes"][0]["id"]
    assert f"claude-2  changed {LOG} ({change}), two.py" in plain.tf("log").out
    plain.tf("undo", "--change", change)
    assert "Two's" not in plain.read(LOG) and "One's" in plain.read(LOG)


@pytest.mark.parametrize(("added", "passes"), [("+theirs\n+own\n", True), ("+own\n", False)])
def test_a_patch_that_deletes_a_file_and_adds_it_is_judged_by_its_lines(plain, one, added, passes):
    one.write("new.txt", "theirs\n")
    patch = (
        f"*** Begin Patch\n*** Delete File: new.txt\n*** Add File: new.txt\n{added}*** End Patch"
    )
    codex = Conversation(plain, "three", client="codex")
    assert is_denial(codex._tool(0, "apply_patch", {"command": patch}, "call")) != passes
