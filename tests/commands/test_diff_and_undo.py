"""Showing and undoing one author's lines in files that several share."""

import os
import shlex
import sys
from unittest import mock

import pytest
from confining import needs_namespaces
from conversations import Conversation, is_denial, offered, script
from support import Repo
from terminals import on_a_terminal

from taskfence.commands.undo import undo
from taskfence.core.actor import Actor
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.system import drafts
from taskfence.tasks.context import Context

HEAD = "".join(f"line {n}\n" for n in range(8))
ONES = HEAD.replace("line 1", "one")


@pytest.fixture(autouse=True)
def notes(plain):
    plain.commit({"notes.txt": HEAD}, hooks=False)


def turn(conversation, command):
    conversation.prompt()
    conversation.run(script(command))
    conversation.stop()


def tf(conversation, *args, code=0):
    """In its shell, whatever news the hooks have for it."""
    command = shlex.join(["taskfence", *args])
    assert not is_denial(conversation.before(command))
    result = conversation.repo.tf(*args, env=conversation.shell_env, code=code)
    conversation.after(command)
    return result


@pytest.fixture
def shared(plain, one, two):
    turn(one, "sed -i 's/line 1/one/' notes.txt")
    turn(two, "echo two >> notes.txt")
    return plain


def counts(repo):
    return {w["handle"]: (w["added"], w["removed"]) for w in repo.json("diff")["work"]}


def applied(repo, patch, tmp_path):
    copy = tmp_path / f"copy-{len(os.listdir(tmp_path))}"
    repo.git("clone", "-q", ".", copy)
    Repo(copy).git("apply", "--index", stdin=patch)
    return Repo(copy)


def tree(repo):
    return repo.sh("git add -A && git write-tree").out


def test_each_patch_applies_alone_and_everybodys_make_the_checkout(shared, one, tmp_path):
    shared.write({"notes.txt": shared.read("notes.txt") + "mine\n"})

    assert applied(shared, tf(one, "diff").out, tmp_path).read("notes.txt") == ONES
    work = shared.json("diff")["work"]
    assert [(w["id"], w["paths"]) for w in work] == [
        (w, ["notes.txt"]) for w in ("one", "two", "person")
    ]
    assert applied(shared, work[2]["patch"], tmp_path).read("notes.txt") == HEAD + "mine\n"
    assert tree(applied(shared, shared.tf("diff").out, tmp_path)) == tree(shared)
    assert "# claude-2" in shared.tf("diff", "--stat").out


def test_every_kind_of_change_is_shown_undone_and_brought_back(plain, one, tmp_path):
    plain.commit({"gone": "bye\n", "run": "true\n", "blob": "\0old", "bare": "x"}, hooks=False)
    turn(
        one,
        "mv notes.txt 'né w.txt'; echo more >> 'né w.txt'; rm gone; chmod +x run\n"
        "printf y >> bare\n"
        r"printf '\0new' > blob; mkdir -p a/b; echo made > a/b/c; ln -s run link; touch empty",
    )
    patch = tf(one, "diff").out
    assert "rename from notes.txt" in patch
    [work] = tf(one, "diff", "--json").json["work"]
    assert {"notes.txt", "né w.txt", "blob", "empty"} < set(work["paths"])
    assert (len(work["paths"]), work["added"], work["removed"]) == (9, 4, 2)
    assert tree(applied(plain, patch, tmp_path)) == (whole := tree(plain))

    done = tf(one, "undo")
    assert plain.git("status", "--porcelain").out == "" and not (plain.path / "a").exists()
    one.follow(done.out, "taskfence undo --change")
    assert tf(one, "diff").out == patch and tree(plain) == whole


def test_undo_keeps_the_others_lines_and_can_be_undone(shared, one, two):
    assert tf(one, "undo", "--dry-run", "--json").json["paths"] == ["notes.txt"]
    assert shared.read("notes.txt") == ONES + "two\n"
    change = tf(one, "undo", "--json").json["change"]
    assert shared.read("notes.txt") == HEAD + "two\n" and counts(shared) == {"claude-2": (1, 0)}
    assert "restore" not in two.news()

    turn(two, "echo later >> notes.txt")
    shared.tf("undo", "--change", str(change))
    assert shared.read("notes.txt") == ONES + "two\nlater\n"
    assert counts(shared) == {"claude-1": (1, 1), "claude-2": (2, 0)}


@pytest.mark.parametrize("name", ["new.txt", "notes.txt"], ids=["added to", "removed"])
def test_an_undo_is_undone_where_it_left_the_file_to_a_working_author(plain, one, two, name):
    two.run("rm notes.txt")
    plain.write({name: "mine\n"})
    two.run("echo two >> new.txt")
    before = plain.read(name)
    one.follow(one.tf("undo", "--of", "person", name).out, "taskfence undo --change")
    assert plain.read(name) == before


def test_work_of_several_turns_goes_turn_by_turn_or_when_all_is_asked_for(shared, one):
    turn(one, "sed -i 's/^one/uno/' notes.txt")
    turn(one, "echo new > new.txt")
    refusal = tf(one, "undo", "--json", code=1).json
    assert [hint["argv"][2] for hint in refusal["hints"]] == ["--turn", "."]

    tf(one, "undo", "--turn")
    assert not (shared.path / "new.txt").exists()
    assert "-one\n+uno\n" in tf(one, "diff", "--turn").out
    tf(one, "undo", "--turn")
    assert shared.read("notes.txt") == ONES + "two\n"
    tf(one, "undo", ".")
    assert shared.read("notes.txt") == HEAD + "two\n"
    assert tf(one, "undo", "--json").json["status"] == "nothing_to_undo"


def test_lines_that_another_builds_on_stay(plain, one, two):
    turn(one, "sed -i 's/line 1/one/; s/line 5/five/' notes.txt")
    turn(two, "sed -i 's/^one/one and two/' notes.txt")
    refusal = tf(one, "undo", "--json", code=1).json

    assert plain.read("notes.txt") == HEAD.replace("line 1", "one and two")
    assert refusal["reasons"] == ["entangled"]
    assert [(e["handle"], e["lines"]) for e in refusal["entangled"]] == [("claude-2", ["one"])]
    assert "--of" not in refusal["message"]


def test_an_idle_authors_work_may_be_undone_and_a_working_ones_may_not(shared, one, two):
    assert "--of" in shared.tf("undo", code=2).err
    assert "claude-1?" in shared.tf("undo", "--of", "claud-1", code=2).err
    assert "no nots.txt" in tf(two, "undo", "nots.txt", code=2).err
    one.prompt()
    assert tf(two, "undo", "--of", "claude-1", "--json", code=1).json["reasons"] == [
        "held_by_other"
    ]
    assert tf(two, "undo", "--change", "1", "--json", code=1).json["reasons"] == ["held_by_other"]
    one.stop()
    tf(two, "undo", "--of", "claude-1")
    assert shared.read("notes.txt") == HEAD + "two\n"

    two.stop()
    one.follow(one.prompt(), "taskfence undo --change")
    assert counts(shared) == {"claude-1": (1, 1), "claude-2": (1, 0)}


def test_only_its_author_hears_of_a_persons_undo(shared, one, two):
    one.news()
    two.before(script("sleep 9"))
    shared.tf("undo", "--of", "claude-1")

    assert "notes.txt" not in two.news()
    assert "your person" in one.prompt()


def test_one_authors_patch_is_the_same_as_among_everybodys(shared, one, two):
    """Only the files that may hold its work are read, and a rename must not hide one."""
    turn(two, "echo made > made.txt")
    turn(one, "mv made.txt moved.txt")
    turn(one, "echo fresh > made.txt")

    everybodys = shared.json("diff")["work"]
    for work in everybodys:
        assert shared.json("diff", "--of", work["handle"])["work"] == [work]
    assert any("+made" in work["patch"] for work in everybodys)


def test_undoing_a_rename_takes_the_others_lines_back_too(shared, one, two):
    two.end()
    turn(one, "git mv notes.txt new.txt")
    tf(one, "undo", ".")

    assert shared.git("status", "--porcelain").out == " M notes.txt\n"
    assert shared.read("notes.txt") == HEAD + "two\n" and counts(shared) == {"claude-2": (1, 0)}


@pytest.mark.parametrize(
    ("giving_up", "left"),
    [
        ("taskfence undo --of two", ONES),
        ("taskfence undo --of one", HEAD + "two\n"),
        ("sed -i /two/d new.txt", ONES),
    ],
)
def test_undoing_a_rename_revives_no_work_that_has_gone_since(shared, one, two, giving_up, left):
    shared.sh("mv notes.txt new.txt")
    shared.sh(giving_up) if "undo" in giving_up else turn(two, giving_up)
    two.prompt()
    back = offered(tf(one, "undo", "--of", "person").out, "taskfence undo")

    assert shared.git("status", "--porcelain").out == " M notes.txt\n"
    assert shared.read("notes.txt") == left
    one.follow(f"  {back}", "taskfence")
    assert shared.read("new.txt") == left and not (shared.path / "notes.txt").exists()


def test_a_rename_is_undone_whole_though_its_lines_were_laid_out_anew(shared, one, two):
    turn(one, "mv notes.txt new.txt")
    shared.sh("sed -i 's/^/  /' new.txt")
    tf(one, "undo", "--turn")

    assert shared.git("status", "--porcelain").out == " M notes.txt\n"
    assert shared.read("notes.txt") == ONES + "two\n"


@pytest.mark.parametrize("wrapped", [str, script])
@pytest.mark.parametrize("command", ["rm notes.txt", "sed -i s/line/row/ notes.txt"])
def test_a_change_is_its_makers_though_another_had_undone_it(plain, one, two, command, wrapped):
    one.run(wrapped(command)), tf(one, "undo"), one.stop()
    two.run(wrapped(command))

    assert list(counts(plain)) == ["claude-2"]


@pytest.mark.parametrize("which", [("--turn",), ("--change", "1")])
def test_an_undo_follows_its_lines_to_the_files_new_name(shared, one, which):
    shared.sh("mv notes.txt new.txt")
    tf(one, "undo", *which)

    assert shared.read("new.txt") == HEAD + "two\n"
    assert not (shared.path / "notes.txt").exists()


def test_a_rename_that_somebody_has_carried_on_is_undone_whole(shared, one):
    turn(one, "mv notes.txt second.txt")
    shared.sh("mv second.txt third.txt")
    tf(one, "undo", "--turn")

    assert shared.git("status", "--porcelain").out == " M notes.txt\n"
    assert shared.read("notes.txt") == ONES + "two\n"


@pytest.mark.parametrize("job", ["sed -i s/pulled/mine/ *.txt", "mv *.txt new.txt", "rm *.txt"])
@pytest.mark.parametrize("line", ["line 5", "one"])
def test_a_script_changes_a_file_as_a_pull_has_left_it(plain, one, job, line):
    turn(one, "sed -i 's/line 1/one/' notes.txt"), one.run("git commit -qam One"), one.prompt()
    plain.commit({"notes.txt": (pulled := ONES.replace(line, "pulled"))}, hooks=False)
    turn(one, job)

    assert list(counts(plain)) == ["claude-1"]
    tf(one, "undo", "--turn")
    assert plain.read("notes.txt") == pulled


def test_a_script_may_remove_all_that_a_pull_has_added(plain, one):
    turn(one, "sed -i 's/line 1/one/' notes.txt"), one.run("git commit -qam One"), one.prompt()
    plain.commit({"notes.txt": ONES + "pulled\n"}, hooks=False)
    turn(one, "sed -i /pulled/d notes.txt")

    assert counts(plain) == {"claude-1": (0, 1)}


def test_a_removal_that_a_reset_has_uncommitted_is_not_the_next_scripts(plain, one, two):
    plain.commit({"notes.txt": HEAD.replace("line 7\n", "")}, hooks=False)
    one.edit("notes.txt"), one.run("git checkout notes.txt"), one.prompt()
    turn(two, "git reset -q HEAD~; echo two >> notes.txt")

    assert counts(plain) == {"claude-2": (1, 0), "person": (0, 1)}


def test_work_whose_commit_was_taken_back_unseen_is_its_authors_again(shared, one):
    shared.git("commit", "-qam", "Both"), one.prompt()
    shared.sh("git reset -q HEAD~; echo mine >> notes.txt")

    assert counts(shared) == {"claude-1": (1, 1), "claude-2": (1, 0), "person": (1, 0)}


def test_undoing_a_new_layout_of_anothers_lines_takes_none_of_their_work(plain, one, two):
    turn(one, "sed -i 's/line 1/one/' notes.txt"), turn(two, "sed -i 's/^/  /' notes.txt")
    one.prompt()

    assert "Undid your work" in tf(two, "undo", ".").out
    assert plain.read("notes.txt") == ONES and "undid" not in one.news()


def test_a_staged_line_is_undone_though_it_was_laid_out_anew(plain, one, two):
    turn(one, "echo one >> notes.txt; git add notes.txt"), turn(two, "sed -i '$s/^/ /' notes.txt")
    tf(one, "undo", ".")

    assert plain.git("status", "--porcelain").out == ""


def test_an_undo_is_not_undone_into_a_name_that_the_file_has_left(shared, one):
    back = offered(tf(one, "undo").out, "taskfence undo")
    shared.git("mv", "notes.txt", "new.txt")

    assert "taskfence restore" in one.follow(f"  {back}", "taskfence", code=1).err
    assert not (shared.path / "notes.txt").exists()


def test_a_script_pops_everybodys_lines_though_the_file_has_had_an_undo(shared, one, two):
    turn(two, "sed -i /5/d notes.txt"), tf(two, "undo", "--turn")
    shared.git("stash"), one.news()
    turn(two, "git stash pop")

    assert counts(shared) == {"claude-1": (1, 1), "claude-2": (1, 0)}


@pytest.mark.parametrize("upstream", ["true", "sed -i 5d notes.txt; git commit -qam Pulled"])
def test_a_rename_makes_no_work_of_lines_that_were_committed(plain, one, two, upstream):
    turn(two, "echo two >> notes.txt")
    plain.sh(f"git commit -qam Two; {upstream}")
    committed = plain.read("notes.txt")
    turn(one, "git mv notes.txt new.txt")

    assert "no work of" in tf(two, "commit", "-m", "Again", code=1).err
    tf(one, "commit", "-m", "Rename")
    assert plain.git("show", "HEAD:new.txt").out == committed


@pytest.mark.parametrize(
    ("name", "commit"),
    [
        ("notes.txt", "taskfence commit --of one -m Rename"),
        ("notes.txt", "git commit -qm All"),
        ("untracked.txt", "git commit -qm All"),
    ],
)
def test_a_committed_rename_is_undone_no_more(plain, one, two, name, commit):
    turn(two, f"seq 5 >> {name}")
    two.end()
    turn(one, f"mv {name} new.txt; git add -A")
    plain.sh(commit)
    before = plain.read("new.txt"), plain.git("status", "--porcelain").out

    assert "nothing to undo" in tf(one, "undo", "--turn").out
    assert (plain.read("new.txt"), plain.git("status", "--porcelain").out) == before


@pytest.mark.parametrize("later", ["true", "sed -i 's/^one/uno/' notes.txt"])
def test_no_staged_copy_keeps_what_was_undone(shared, one, later):
    shared.git("add", "notes.txt")
    turn(one, later)
    tf(one, "undo", ".")

    assert shared.git("show", ":notes.txt").out == HEAD + "two\n"


@pytest.mark.parametrize(
    ("persons", "agents", "left"),
    [
        ("true", "git rm notes.txt", ""),
        ("echo mine >> notes.txt", "git rm -f notes.txt", " M notes.txt\n"),
        ("git rm notes.txt", "echo new > notes.txt", "D  notes.txt\n"),
        ("git rm --cached notes.txt", "chmod +x notes.txt", "D  notes.txt\n?? notes.txt\n"),
    ],
)
def test_a_staged_deletion_goes_only_with_the_deletion(plain, one, persons, agents, left):
    plain.sh(persons), turn(one, agents)
    tf(one, "undo", ".")

    assert plain.git("status", "--porcelain").out == left


def test_an_edit_that_arrives_meanwhile_stays(shared, one):
    sync, edits = os.fsync, ["meanwhile\n"]

    def edit_once(descriptor):
        with (shared.path / "notes.txt").open("a") as file:
            file.write(edits.pop() if edits else "")
        sync(descriptor)

    with mock.patch.object(drafts.os, "fsync", edit_once):
        undo_here(shared, "one")
    assert shared.read("notes.txt") == HEAD + "two\nmeanwhile\n"


def undo_here(repo, of):

    context = Context(GuardedCheckouts().require(str(repo.path)), Actor("", True), str(repo.path))
    return undo(context, [of], (), False, None, False)


def test_an_undo_that_is_cut_short_is_still_known_as_one(shared, one):
    turn(one, "echo new > z.txt")
    with mock.patch("os.unlink", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        undo_here(shared, "one")

    assert shared.read("notes.txt") == HEAD + "two\n"
    assert counts(shared) == {"claude-2": (1, 0), "claude-1": (1, 0)}
    shared.tf("undo", "--of", "one")
    assert counts(shared) == {"claude-2": (1, 0)}


def test_it_does_not_replace_a_file_that_anothers_call_is_writing(shared, one, two, monkeypatch):
    monkeypatch.setattr("taskfence.tasks.undoing._PAUSE", 0)
    two.before("sleep 9 >> notes.txt")

    assert tf(one, "undo", "--json", code=1).json["reasons"] == ["held_by_other"]
    assert shared.read("notes.txt") == ONES + "two\n"


@needs_namespaces
def test_the_hooks_record_for_it_where_the_git_directory_is_read_only(shared):
    codex = Conversation(shared, "three", client="codex")
    turn(codex, "sed -i '1i three' notes.txt; git add notes.txt")

    def sandboxed(command, code=0):
        line = f"mount --bind .git .git && mount -o remount,bind,ro .git && {command}"
        codex.before(command)
        result = shared.run("unshare", "-rm", "sh", "-c", line, env=codex.shell_env, code=code)
        codex.after(command)
        return result

    assert "+three\n" in sandboxed("taskfence diff").out
    done = sandboxed("taskfence undo")
    assert shared.read("notes.txt") == shared.git("show", ":notes.txt").out == ONES + "two\n"
    sandboxed(offered(done.out, "taskfence undo"))
    assert counts(shared) == {"claude-1": (1, 1), "claude-2": (1, 0), "codex-1": (1, 0)}
    assert "call of its own" in sandboxed("echo x >> notes.txt; taskfence undo .", code=2).err


def test_shells_that_look_alike_start_one_command_at_a_time(plain):
    first, second = (Conversation(plain, name, client="gemini") for name in ("first", "second"))
    first.run(script("echo first >> notes.txt"))
    second.run(script("echo second >> notes.txt"))
    first.before("taskfence undo")
    with mock.patch("taskfence.guards.agent.work_commands._PATIENCE", 0):
        denial = second.before("taskfence undo")
    assert is_denial(denial)

    second.follow(denial, "taskfence undo")
    assert plain.read("notes.txt") == HEAD + "first\n"
    plain.tf("undo", env=first.shell_env)
    assert plain.read("notes.txt") == HEAD


def test_a_script_that_could_be_either_conversations_is_not_guessed(plain):
    first, second = (Conversation(plain, name, client="gemini") for name in ("first", "second"))
    first.before(script("taskfence undo"))
    second.before(script("true"))

    assert "cannot tell" in plain.tf("undo", env=first.shell_env, code=2).err


def test_contracts_hold_and_each_worktree_has_its_own_work(plain):
    plain.make_project(api={}, web={})
    worktree = plain.start("api", by="ann")
    ann, bob = Conversation(worktree, "a", owner="ann"), Conversation(worktree, "b", owner="bob")
    turn(ann, "mkdir -p src/api; echo new > src/api/new.py")

    assert plain.json("diff")["work"] == [] and list(counts(worktree)) == ["claude-1"]
    assert tf(bob, "undo", "--of", "a", "--json", code=1).json["reasons"] == ["wrong_worktree"]
    tf(ann, "undo")
    assert not (worktree.path / "src/api/new.py").exists()


def test_a_terminal_gets_colour_and_gits_pager_and_no_escapes_from_a_file(shared, one):
    turn(one, r"printf '\033]0;title\007\n' >> notes.txt")
    shown = on_a_terminal(shared, "diff", GIT_PAGER="sed s/^/paged:/", NO_COLOR="")

    assert "paged:\x1b[32m+one" in shown and "\x1b]" not in shown


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_file_that_a_program_has_open_is_not_replaced_under_it(plain, one, monkeypatch):
    monkeypatch.setattr("taskfence.tasks.undoing._PAUSE", 0)
    one.write("notes.txt", ONES)
    with (plain.path / "notes.txt").open("a") as unseen:
        assert "keeps the file open" in one.tf("undo", code=1).text
        unseen.write("appended\n")
    one.tf("undo")
    assert plain.read("notes.txt") == HEAD + "appended\n"


def test_a_patch_follows_the_attributes_of_every_folder_above(plain, one):
    rules = {".gitattributes": "*.txt text eol=crlf\n", "a/.gitattributes": "*.up filter=up\n"}
    plain.git("config", "filter.up.clean", "tr a-z A-Z")
    plain.commit(rules | {"a/b/c.txt": "one\r\n", "a/b/c.up": "ONE\n"}, hooks=False)
    one.edit("a/b/c.txt", "two\r\n"), one.edit("a/b/c.up", "two\n")
    assert one.tf("diff").out == plain.git("diff").out and "+TWO" in plain.git("diff").out
    assert one.tf("diff", "--stat").out == "# claude-1\n" + plain.git("diff", "--stat").out


@pytest.mark.parametrize(
    ("head", "first", "second"),
    [
        ("a\n", "a\ndef g():\n    b\n", "a\ndef g():\n    b\n    c\n"),
        ("[\n 1\n]\n", "[\n 1,\n 2\n]\n", "[\n 1,\n 2,\n 3\n]\n"),
    ],
    ids=["a block", "a comma"],
)
def test_an_undo_keeps_what_anothers_line_cannot_stand_without(
    plain, one, two, head, first, second
):
    plain.commit({"m.txt": head})
    one.replace("m.txt", head, first)
    one.write("other.txt")
    one.stop()
    two.replace("m.txt", first, second)

    assert "m.txt, with claude-2" in tf(one, "undo", ".", code=1).text
    assert plain.read("m.txt") == second and not (plain.path / "other.txt").exists()
    tf(two, "undo", ".")
    tf(one, "undo", ".")
    assert plain.read("m.txt") == head
