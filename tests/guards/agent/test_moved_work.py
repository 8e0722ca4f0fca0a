"""Work keeps its authors through a rename or a stash, and its loss from there is told."""

import pytest
from conversations import Conversation, hook, offered, script

from taskfence.guards import losses
from taskfence.guards.checkouts import GuardedCheckouts

FILE, BACK = "src/api/routes.py", "taskfence restore"
HEAD, MINE = "ROUTES = []\n", "mine = 1\n"
DRAFT = "".join(f"draft_{n} = {n}\n" for n in range(4))


def standing(repo):
    return losses.standing(GuardedCheckouts().require(str(repo.path)))


@pytest.mark.parametrize("then", ["", "echo mine >> new.py"], ids=["as it was", "edited"])
def test_work_follows_its_persons_rename(plain, one, two, then):
    one.write("old.py", DRAFT)
    plain.sh(f"mv old.py new.py; {then}")
    assert one.news() == "taskfence: your person moved your uncommitted work to new.py."
    assert standing(plain) == [] and "+draft_3 = 3" in one.tf("diff").out
    assert not two.may_run("rm new.py")


def test_a_rename_that_is_committed_at_once_is_no_loss(plain, one):
    one.write("old.py", DRAFT)
    plain.sh("mv old.py new.py; git add -A; git commit -qm Work --no-verify")
    assert one.news() == "" and standing(plain) == []


def test_moving_others_untracked_files_takes_none_of_their_work(plain, one, two):
    plain.write({"notes/mine.txt": MINE})
    one.write("notes/draft.py", DRAFT)
    one.end()
    two.prompt()
    assert two.run("mv notes papers") == "" and standing(plain) == []
    assert not two.may_run("git clean -fd")
    two.tf("undo", "--turn")
    assert (plain.read("notes/mine.txt"), plain.read("notes/draft.py")) == (MINE, DRAFT)
    assert not (plain.path / "papers/mine.txt").exists()


@pytest.mark.parametrize("moving", ["mv", "git mv"])
def test_the_persons_lines_follow_a_file_whose_name_is_used_again(plain, one, moving):
    plain.write({FILE: HEAD + MINE})
    one.prompt()
    assert one.run(f"{moving} {FILE} moved.py") + one.write(FILE, "from moved import *\n") == ""
    assert "+mine = 1" in plain.tf("diff", "--of", "person").out
    assert 'Gone: "mine = 1"' in one.write("moved.py", HEAD)


USED_NAMES = {
    "still there": ("README.md", "true"),
    "removed": ("README.md", "rm README.md"),
    "moved away": ("README.md", "mv README.md OLD.md"),
    "its own, still there": ("scratch.py", "echo junk > scratch.py"),
    "its own, removed": ("scratch.py", "echo junk > scratch.py; rm scratch.py"),
}


@pytest.fixture(params=[(s, n) for s in (FILE, "untracked.py") for n in USED_NAMES], ids=str)
def moved_to_a_used_name(request, plain, one):
    """A file with a line of the person's. Gives its new name, and all files as they were before."""
    source, (name, use) = request.param[0], USED_NAMES[request.param[1]]
    plain.write({source: HEAD + MINE})
    files = {each: plain.read(each) for each in (source, "README.md")}
    one.prompt()
    assert "".join(map(one.run, [*use.split("; "), f"mv {source} {name}"])) == ""
    return name, files


def test_lines_moved_to_a_used_name_keep_their_author(plain, one, moved_to_a_used_name):
    name, _ = moved_to_a_used_name
    assert "+mine = 1" in plain.tf("diff", "--of", "person").out
    told = one.write(name, HEAD)
    assert '"mine = 1"' in told
    one.follow(told, BACK)
    assert plain.read(name) == HEAD + MINE


def test_lines_moved_to_a_used_name_stay_out_of_the_movers_commit(plain, one, moved_to_a_used_name):
    one.tf("commit", "-m", "Move", code=None)
    assert "mine = 1" not in plain.git("log", "-p").out


def test_a_move_to_a_used_name_is_undone_whole(plain, one, moved_to_a_used_name):
    _, files = moved_to_a_used_name
    one.tf("undo", "--turn")
    assert {each: plain.read(each) for each in files} == files
    assert len(plain.git("status", "--short").out.splitlines()) == 1


def test_a_live_authors_file_is_followed_over_another(plain, one, two):
    one.write("draft.py", DRAFT)
    plain.sh("mv draft.py README.md")
    assert one.news() == "taskfence: your person moved your uncommitted work to README.md."
    assert "+draft_3 = 3" in one.tf("diff").out and not two.may_run("git checkout README.md")


def test_a_file_replaced_by_its_edited_copy_ties_nobodys_work_to_that(plain, one, two):
    two.write(FILE, HEAD + DRAFT), two.stop()
    one.run(f"cp {FILE} copy.py"), one.edit("copy.py", MINE), one.run(f"taskfence take {FILE}")
    one.run(f"mv copy.py {FILE}")
    two.news(), two.tf("commit", "-m", "Draft")
    assert plain.git("show", f"HEAD:{FILE}").out == HEAD + DRAFT


@pytest.mark.parametrize("copying", [0, 2], ids=["before", "after"])
def test_a_copy_of_a_file_that_was_only_stashed_is_no_rename(plain, one, copying):
    plain.write({"notes.py": DRAFT})
    commands = ["git stash -u -- notes.py", "git stash pop"]
    commands.insert(copying, "cp notes.py copy.py")
    one.prompt(), *map(one.run, commands)
    assert "copy.py" not in plain.tf("diff", "--of", "person").out
    one.tf("undo", "copy.py")
    assert plain.git("status", "--short").out == "?? notes.py\n"


def test_a_rename_is_traced_though_the_old_name_is_used_before_anybody_asks(plain, one, two):
    one.write("draft.py", DRAFT), one.end()
    plain.sh("mv draft.py final.py")
    two.edit("final.py"), two.write("draft.py", "anew\n")
    assert "+draft_3 = 3" in plain.tf("diff", "--of", "claude-1").out


@pytest.mark.parametrize("was_removed", [False, True])
@pytest.mark.parametrize("reuse", [f"echo shim > {FILE}", f"git checkout -q {FILE}"])
def test_an_undone_move_brings_the_persons_lines_along(plain, one, two, reuse, was_removed):
    plain.write({FILE: HEAD + MINE})
    if was_removed:
        two.prompt(), two.follow(two.run(f"rm {FILE}"), BACK)
    one.prompt(), one.run(f"mv {FILE} moved.py"), one.run(reuse)
    one.tf("undo", "--turn")
    assert plain.read(FILE) == HEAD + MINE and not (plain.path / "moved.py").exists()


@pytest.mark.parametrize("moving", ["mv", "git mv"])
def test_the_persons_rename_is_still_theirs_after_an_agents_stash(plain, one, moving):
    plain.sh(f"{moving} {FILE} moved.py && echo mine = 1 >> moved.py")
    one.prompt()
    assert one.run("git stash -u") + one.run("git stash pop") == ""
    assert [each["id"] for each in plain.json("diff")["work"]] == ["person"]
    assert 'Gone: "mine = 1"' in one.write("moved.py", HEAD)


def test_a_folder_that_a_script_moves_is_committed_whole(plain, one):
    one.write("src/api/__init__.py", "")
    assert one.run(script("mv src/api src/web")) == ""
    one.tf("commit", "-m", "Move")
    assert plain.git("status", "--short").out == ""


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


@pytest.mark.parametrize("applying", ["git apply ../saved", "patch -p1 < ../saved"])
def test_lines_out_of_a_saved_diff_are_still_the_persons(plain, one, applying):
    plain.write({FILE: HEAD + MINE})
    one.prompt(), one.replace(FILE, HEAD, f"own = 1\n{HEAD}")
    one.run(f"git diff > ../saved && git checkout {FILE}"), one.run(applying)
    assert standing(plain) == []
    one.tf("commit", "-m", "Own")
    assert plain.git("show", f"HEAD:{FILE}").out == f"own = 1\n{HEAD}"


def test_a_file_made_anew_comes_back_though_another_had_deleted_it(plain, one, two):
    one.run(f"rm {FILE}")
    plain.write({FILE: MINE})
    two.prompt(), two.follow(two.run(script(f"rm {FILE}")), BACK)
    assert plain.read(FILE) == MINE


@pytest.mark.parametrize("works_on", [False, True])
def test_an_undo_that_revives_anothers_line_is_undone_until_that_one_works_on(
    plain, one, two, works_on
):
    one.edit(FILE, "ones = 1\n")
    plain.sh(f"mv {FILE} moved.py")
    one.news()
    plain.sh("git add moved.py && git commit -qm Half --no-verify")
    undone = two.tf("undo", "--of", "person").text
    if works_on:
        one.edit(FILE)
    two.follow(undone, "taskfence undo --change", code=int(works_on))
    assert (plain.path / FILE).exists() == works_on


def test_work_in_a_removed_worktree_comes_back_in_a_folder(plain, one):
    side = plain.path.parent / "side"
    plain.git("worktree", "add", side)
    (side / FILE).write_text(HEAD + MINE)
    finished = Conversation(plain, "finished")
    finished.write(side / "draft.py", DRAFT)
    finished.end()
    told = one.run(f"git worktree remove --force {side}")
    assert 'Gone: "mine = 1"' in told and 'Gone: "draft_0 = 0"' in told
    for line in told.splitlines():
        if line.startswith(f"  {BACK}"):
            one.follow(line, BACK)
    found = {each.read_text() for each in plain.path.glob("restored-*/**/*.py")}
    assert found == {HEAD + MINE, DRAFT} and standing(plain) == []


def test_a_program_that_writes_over_a_file_is_no_edit(plain, one):
    plain.write({"a.txt": "alpha\n", "b.txt": "beta\nbeta\n"})
    one.prompt()
    assert one.run("sort -u -o b.txt b.txt") == ""
    assert 'Gone: "alpha"' in one.run("sort -o a.txt b.txt")
    assert 'Gone: "beta"' in one.run("truncate -s 0 b.txt")


def test_its_own_litter_is_cleaned_away_by_name_in_silence(one):
    assert one.run("echo junk > junk.txt") + one.run("git clean -f junk.txt") == ""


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
