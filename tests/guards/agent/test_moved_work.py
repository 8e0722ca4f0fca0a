"""Work keeps its authors through a rename, and its loss from there is told."""

import pytest
from conversations import Conversation, script, standing

FILE, BACK = "src/api/routes.py", "taskfence restore"
HEAD, MINE = "ROUTES = []\n", "mine = 1\n"
DRAFT = "".join(f"draft_{n} = {n}\n" for n in range(4))


@pytest.mark.parametrize("then", ["", "echo mine >> new.py"], ids=["as it was", "edited"])
def test_work_follows_its_persons_rename(plain, one, two, then):
    one.write("old.py", DRAFT)
    plain.sh(f"mv old.py new.py; {then}")
    assert one.news() == "taskfence: your person moved your uncommitted work to new.py."
    assert standing(plain) == [] and "+draft_3 = 3" in one.tf("diff").out
    assert not two.may_run("rm new.py")


@pytest.mark.parametrize("is_listed", [False, True])
def test_a_rename_whose_new_name_another_sees_first_is_no_loss(plain, one, two, is_listed):
    one.write("old.py", DRAFT)
    plain.sh("mv old.py new.py")
    two.may_run("echo more >> new.py")
    if is_listed:
        plain.tf("status")
    assert one.news() == "taskfence: your person moved your uncommitted work to new.py."
    assert standing(plain) == [] and not two.may_run("rm new.py")


@pytest.mark.parametrize("command", ["rm new.py", "echo x > new.py", "sed -i 1d new.py"])
def test_work_is_held_under_a_name_that_no_hook_has_seen(plain, one, two, command):
    one.write("old.py", DRAFT)
    plain.sh("mv old.py new.py")
    assert not two.may_run(command)
    assert one.news() == "taskfence: your person moved your uncommitted work to new.py."


@pytest.fixture
def renamed(plain, one):
    plain.commit({"old.py": DRAFT})
    one.run("git mv old.py new.py")
    one.replace("new.py", "draft_3 = 3\n", f"draft_3 = 3\n{MINE}")
    return plain


@pytest.mark.parametrize("is_by_script", [False, True])
def test_a_renamed_files_committed_lines_are_anybodys_to_change(renamed, one, two, is_by_script):
    if is_by_script:
        two.run(script("sed -i s/draft_1/theirs/ new.py"))
    else:
        two.replace("new.py", "draft_1", "theirs")
    assert BACK not in one.news() and standing(renamed) == []

    one.tf("commit", "-m", "Rename")
    two.news()

    assert renamed.git("show", "HEAD:new.py").out == DRAFT + MINE
    assert "-draft_1 = 1\n+theirs = 1\n" in two.tf("diff").out


def test_the_rename_itself_is_work_and_so_are_lines_written_since(renamed, one, two):
    assert "refused" in two.replace("new.py", MINE, "")
    one.replace("new.py", MINE, "")
    assert not two.may_run("rm new.py")

    two.run(script("rm new.py"))
    one.follow(one.news(), BACK)

    assert renamed.read("new.py") == DRAFT


@pytest.mark.parametrize("name", ["old.py", "new.py"])
def test_a_turn_before_a_rename_is_undone_by_either_name(plain, one, name):
    plain.commit({"old.py": DRAFT})
    one.edit("old.py", MINE)
    plain.git("mv", "old.py", "new.py")
    one.news()

    one.tf("undo", "--turn", name)

    assert plain.read("new.py") == DRAFT


def test_a_rename_that_is_committed_at_once_is_no_loss(plain, one):
    one.write("old.py", DRAFT)
    plain.sh("mv old.py new.py; git add -A; git commit -qm Work --no-verify")
    assert one.news() == "" and standing(plain) == []


@pytest.mark.parametrize("named", [(), ("c.py",)])
def test_a_file_that_was_renamed_twice_is_committed_under_one_name(plain, one, named):
    plain.commit({"a.py": DRAFT})
    one.edit("a.py", MINE)
    plain.sh("mv a.py b.py")
    one.prompt()
    one.run("mv b.py c.py")
    one.tf("commit", "-m", "Mine", *named)
    assert plain.git("status", "--porcelain").out == ""


def test_a_newcomer_that_has_left_its_lines_is_still_news(plain, one, two):
    one.write("old.py", DRAFT)
    one.stop()
    two.edit("old.py", MINE)
    two.end()
    assert "has work in old.py too now" in one.prompt()


def test_a_move_that_was_undone_is_no_news(plain, one, two):
    one.write("old.py", DRAFT)
    one.stop()
    two.edit("old.py", MINE)
    two.tf("take", "old.py")
    two.run("mv old.py new.py")
    two.tf("undo", "--turn")
    told = one.prompt()
    assert "new.py" not in told and "too now" not in told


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
    """Unless they are all that would be left of a tracked file. Then it builds on them."""
    name, files = moved_to_a_used_name
    said = one.tf("commit", "-m", "Move", code=None).text
    if name == "README.md" and "untracked.py" in files:
        assert plain.git("show", "HEAD:README.md").out == HEAD + MINE and "person" in said
    else:
        assert "mine = 1" not in plain.git("log", "-p").out
    assert plain.git("ls-tree", "HEAD", "README.md").out or name == "scratch.py"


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


@pytest.mark.parametrize("ending", ["rm copy.py", f"mv copy.py {FILE}"])
def test_the_end_of_a_backup_gives_its_maker_no_line_of_the_original(plain, one, ending):
    plain.write({FILE: HEAD + MINE})
    one.prompt(), one.run(f"cp {FILE} copy.py"), one.edit(FILE, "debug = 1\n")
    plain.sh(ending)
    one.prompt(), one.edit(FILE, "own = 1\n"), one.tf("undo", ".")
    assert plain.read(FILE) == HEAD + MINE


def test_removing_anothers_copy_of_its_work_leaves_that_its_own(plain, one):
    one.prompt(), one.run(script(f"echo own = 1 >> {FILE}"))
    plain.sh(f"cp {FILE} copy.py")
    one.prompt(), one.run("rm copy.py"), one.news(), one.tf("commit", "-m", "Own")
    assert plain.git("show", f"HEAD:{FILE}").out == f"{HEAD}own = 1\n"


@pytest.mark.parametrize("committer", ["its writer", "its mover"])
def test_a_draft_that_the_person_moves_over_a_file_is_committed_whole(plain, one, committer):
    one.write("draft.py", DRAFT), one.stop()
    plain.sh(f"mv draft.py {FILE}")
    one.prompt()
    if committer == "its writer":
        one.tf("commit", "-m", "Draft")
    else:
        one.end(), plain.tf("commit", "--of", "person", "-m", "Draft")
    assert plain.git("show", f"HEAD:{FILE}").out == DRAFT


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


def test_a_file_made_anew_comes_back_though_another_had_deleted_it(plain, one, two):
    one.run(f"rm {FILE}")
    plain.write({FILE: MINE})
    two.prompt(), two.follow(two.run(script(f"rm {FILE}")), BACK)
    assert plain.read(FILE) == MINE


def test_an_undo_that_revives_anothers_line_is_undone_once_that_one_rests(plain, one, two):
    one.edit(FILE, "ones = 1\n")
    plain.sh(f"mv {FILE} moved.py")
    one.news()
    plain.sh("git add moved.py && git commit -qm Half --no-verify")
    undone = two.tf("undo", "--of", "person").text
    two.follow(undone, "taskfence undo --change", code=1)
    one.news(), one.stop()
    two.follow(undone, "taskfence undo --change")
    assert not (plain.path / FILE).exists()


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


@pytest.mark.parametrize("then", ["true", "git commit -qam Work", f"echo more >> {FILE}"])
def test_work_that_was_copied_back_is_not_lost_with_its_worktree(plain, one, then):
    one.run("git worktree add -q ../side")
    one.edit(f"../side/{FILE}", DRAFT), one.write("../side/forgotten.py", MINE)
    one.run(f"cp ../side/{FILE} {FILE}"), one.run(then)
    told = one.run("git worktree remove --force ../side")
    assert "discarded 1 line" in told and "forgotten.py" in told and FILE not in told


def test_a_line_that_the_main_checkout_has_elsewhere_is_lost_with_its_worktree(plain, one):
    one.run("git worktree add -q ../side")
    one.edit(f"../side/{FILE}", HEAD)
    assert "discarded 1 line" in one.run("git worktree remove --force ../side")


def test_a_backup_that_was_copied_back_may_be_removed(plain, one):
    plain.write({FILE: HEAD + DRAFT}), one.prompt()
    one.run(f"cp {FILE} a.bak && git show HEAD:{FILE} > {FILE}"), one.run(f"cp a.bak {FILE}")
    assert one.run("rm a.bak") == "" and standing(plain) == []


def test_a_program_that_writes_over_a_file_is_no_edit(plain, one):
    plain.write({"a.txt": "alpha\n", "b.txt": "beta\nbeta\n"})
    one.prompt()
    assert one.run("sort -u -o b.txt b.txt") == ""
    assert 'Gone: "alpha"' in one.run("sort -o a.txt b.txt")
    assert 'Gone: "beta"' in one.run("truncate -s 0 b.txt")


def test_its_own_litter_is_cleaned_away_by_name_in_silence(one):
    assert one.run("echo junk > junk.txt") + one.run("git clean -f junk.txt") == ""


@pytest.mark.parametrize("name", ["repo 2", "répo"])
def test_authors_and_losses_follow_the_whole_project(plain, one, two, name):
    one.write("old.py", DRAFT), one.run("mv old.py new.py"), one.write("lost.py", MINE)
    two.run(script("echo junk > lost.py"))
    told, before = one.news(), plain.tf("diff").out
    for place in (plain.path.with_name(name), plain.path.with_name("again")):
        plain.path.rename(place)
        plain.path = one.cwd = two.cwd = place
        assert plain.tf("diff").out == before

    assert not two.may_run("rm new.py")
    one.follow(told, BACK)
    assert MINE in plain.read("lost.py") and standing(plain) == []


def test_nobody_holds_the_files_of_a_copy(plain, one, two):
    one.write("old.py", DRAFT)
    plain.sh("cp -a . ../copy")

    assert two.may_run("cd ../copy && rm old.py") and not two.may_run("rm old.py")
