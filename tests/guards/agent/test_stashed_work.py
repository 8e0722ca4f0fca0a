"""Work keeps its authors through a stash or a saved diff, and its loss from there is told."""

import pytest
from conversations import Conversation, hook, offered, script, standing

FILE, BACK = "src/api/routes.py", "taskfence restore"
HEAD, MINE = "ROUTES = []\n", "mine = 1\n"
DRAFT = "".join(f"draft_{n} = {n}\n" for n in range(4))


def test_a_stash_that_is_dropped_later_gives_its_lines_back(plain, one):
    plain.write({FILE: HEAD + MINE})
    one.prompt()
    assert one.run("git stash") + one.replace(FILE, HEAD, f"later = 1\n{HEAD}") == ""
    one.run("git stash pop", code=1)
    told = one.run("git stash drop")
    assert f"1 line of uncommitted work by your person, in {FILE}" in told
    one.follow(told, BACK)
    assert plain.read(FILE) == f"later = 1\n{HEAD}{MINE}"


def shown_at_its_stop(conversation):
    payload = {"session_id": conversation.session, "cwd": str(conversation.cwd)}
    return hook("claude", payload | {"hook_event_name": "Stop"}).get("systemMessage", "")


def test_the_person_sees_what_a_turn_leaves_in_a_stash(plain, one):
    plain.write({FILE: HEAD + MINE, "notes.txt": "ideas\n"})
    one.prompt(), one.replace(FILE, HEAD, f"own = 1\n{HEAD}")
    assert one.run("git stash -u") + one.replace(FILE, HEAD, f"later = 1\n{HEAD}") == ""
    shown, cause = shown_at_its_stop(one), "to a stash left by claude-1"
    assert shown.startswith(f"taskfence: you lost 2 lines in notes.txt, {FILE} {cause}")
    assert all(cause in " ".join(plain.tf(each).out.split()) for each in ("status", "log"))
    told = one.prompt()
    assert "you left 2 lines of uncommitted work by your person in a stash" in told
    assert shown_at_its_stop(one) + one.prompt() == ""

    one.follow(told, BACK)
    assert (plain.read(FILE), plain.read("notes.txt")) == (f"later = 1\n{HEAD}{MINE}", "ideas\n")
    assert standing(plain) == [] and "your person" not in one.run("git stash drop")


@pytest.mark.parametrize("ending", ["prompt", "end"])
def test_a_stash_is_found_without_a_stop_and_mended_by_a_pop(plain, one, two, ending):
    plain.write({FILE: HEAD + MINE})
    two.write("draft.py", DRAFT), two.end()
    one.prompt(), one.run("git stash -u")
    getattr(one, ending)()
    finished, persons = plain.json("status")["losses"]
    assert (finished["paths"], finished["lines"]) == (["draft.py"], 4)
    assert (persons["whose"], persons["paths"], persons["stashed"]) == (["person"], [FILE], True)
    plain.git("stash", "pop")
    assert standing(plain) == []


def test_a_subagents_stash_is_its_parents_to_finish(plain, one):
    plain.write({FILE: HEAD + MINE})
    helper = Conversation(plain, "one", subagent="helper")
    one.prompt(), helper.run("git stash"), helper.end()
    assert standing(plain) == []
    assert "you lost 1 line" in shown_at_its_stop(one)


@pytest.mark.parametrize(
    "commands",
    [
        ["git stash", "git stash pop"],
        ["git stash", "git stash apply"],
        ["git stash", "git stash apply", f"sed -i s/mine/edited/ {FILE}"],
        ["git stash", "git stash apply", "git commit -qam All"],
        ["git stash push README.md"],
    ],
)
def test_a_stash_that_hides_nothing_of_the_persons_is_no_news(plain, one, commands):
    plain.write({"docs/guide.md": "long ago\n"})
    plain.git("stash")
    plain.write({FILE: HEAD + MINE})
    one.prompt(), one.edit("README.md")
    assert "".join(map(one.run, commands)) + shown_at_its_stop(one) + one.prompt() == ""
    assert standing(plain) == []


@pytest.mark.parametrize("since", [HEAD + "mine = 2\n", HEAD])
@pytest.mark.parametrize(("committed", "is_lost"), [(MINE, False), ("other = 1\n", True)])
def test_an_old_stash_loses_only_what_was_never_committed(plain, one, committed, is_lost, since):
    plain.write({FILE: HEAD + MINE})
    plain.git("stash")
    plain.commit({FILE: f"first = 1\n{HEAD}{committed}"}), plain.commit({FILE: since})
    one.prompt()
    assert ('Gone: "mine = 1"' in one.run("git stash clear")) == is_lost == bool(standing(plain))


def test_a_stash_in_a_worktree_comes_back_there(plain, one):
    side = plain.path.parent / "a side"
    plain.git("worktree", "add", "-b", "side", side)
    (side / FILE).write_text(HEAD + MINE)
    one.prompt(), one.run(f"cd '{side}' && git stash")
    plain.sh(shown_at_its_stop(one).partition("To put that back: ")[2])
    assert ((side / FILE).read_text(), plain.read(FILE)) == (HEAD + MINE, HEAD)


def test_the_persons_own_stash_is_not_cleared_in_silence(plain, one):
    plain.write({FILE: HEAD + MINE, "new.bin": b"\0\1", "a b.txt": "one\r\n", "x.log": "KEY=71\n"})
    plain.git("stash", "--all")
    told = one.run("git stash clear")
    assert "by your person" in told and "KEY" not in told and len(standing(plain)) == 1
    one.follow(told, BACK)
    assert plain.read(FILE) == HEAD + MINE and standing(plain) == []
    assert [(plain.path / n).read_bytes() for n in ("new.bin", "a b.txt")] == [b"\0\1", b"one\r\n"]
    plain.sh("grep -r KEY=71 .git/taskfence", code=1)
    plain.sh(offered(told, "git stash store"))
    assert plain.git("show", "stash^3:x.log").out == "KEY=71\n"


@pytest.mark.parametrize("writer", ["person", "finished"])
def test_whoever_only_popped_a_stash_is_no_victim(plain, one, two, writer):
    if writer == "person":
        plain.write({FILE: HEAD + MINE})
    else:
        (finished := Conversation(plain, writer)).write(FILE, HEAD + MINE), finished.end()
    one.prompt(), one.run("git stash"), one.run("git stash pop")
    told = two.run(script("git reset --hard"))
    assert 'Gone: "mine = 1"' in told and "has been told" not in told and one.news() == ""
    two.follow(told, BACK)
    assert plain.read(FILE) == HEAD + MINE


def test_lines_out_of_a_stash_are_still_the_persons(plain, one):
    plain.write({FILE: HEAD + MINE, "notes.txt": "ideas\n"})
    one.prompt()
    assert one.run("git stash") + one.run("git stash apply") == ""
    assert one.replace(FILE, MINE, f"own = 1\n{MINE}") + one.run("git stash drop") == ""
    assert 'Gone: "mine = 1"' in one.write(FILE, HEAD + "own = 1\n")
    assert 'Gone: "ideas"' in one.run("git stash && git stash pop && echo > notes.txt")


@pytest.mark.parametrize("added", ["import os\n", "import os\nx = os.sep\n"])
def test_a_diff_is_its_appliers_though_another_had_discarded_such_lines(plain, one, two, added):
    two.edit(FILE, "import os\n"), two.run(f"git checkout {FILE}")
    rows = [f"+{line}" for line in added.splitlines(keepends=True)]
    diff = f"--- a/{FILE}\n+++ b/{FILE}\n@@ -1 +1,{len(rows) + 1} @@\n {HEAD}{''.join(rows)}"
    plain.write({"../saved": diff})
    one.run("git apply ../saved"), one.tf("commit", "-m", "Own")
    assert plain.git("show", f"HEAD:{FILE}").out == HEAD + added


@pytest.mark.parametrize("applying", ["git apply ../saved", "patch -p1 < ../saved"])
def test_lines_out_of_a_saved_diff_are_still_the_persons(plain, one, applying):
    plain.write({FILE: HEAD + MINE})
    one.prompt(), one.replace(FILE, HEAD, f"own = 1\n{HEAD}")
    one.run(f"git diff > ../saved && git checkout {FILE}"), one.run(applying)
    assert standing(plain) == []
    one.tf("commit", "-m", "Own")
    assert plain.git("show", f"HEAD:{FILE}").out == f"own = 1\n{HEAD}"


def test_a_secret_whose_ignore_rule_is_stashed_is_neither_copied_nor_quoted(plain, one):
    plain.write({".gitignore": ".env\n", ".env": "KEY=71\n"})
    one.prompt()
    assert one.run("git stash") + one.run("git stash pop") == ""
    one.run("git stash")
    assert "KEY" not in shown_at_its_stop(one) + one.prompt()
    plain.sh("grep -r KEY=71 .git/taskfence", code=1)
    told = one.run("rm .env")
    assert "KEY" not in told
    one.follow(told, BACK)
    assert plain.read(".env") == "KEY=71\n"
