"""Whose each uncommitted line is, as worked out from the record."""

import shutil

import pytest
from conversations import Conversation, script

from taskfence.core.actor import Actor
from taskfence.errors import Refused
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.guards.work import Work
from taskfence.tasks.context import Context
from taskfence.tasks.whose_work import select

HEAD = "".join(f"line {n}\n" for n in range(8))


@pytest.fixture(autouse=True)
def notes(plain):
    plain.commit({"notes.txt": HEAD}, hooks=False)


def guarded(repo):
    return GuardedCheckouts().require(str(repo.path))


def lines_of(repo, name="notes.txt"):
    return Work(guarded(repo)).of([str(repo.path / name)])[str(repo.path / name)]


def parts(repo, name="notes.txt"):
    return {p.owner.name: (p.added, p.removed) for p in lines_of(repo, name).parts()}


def selected(repo, *of, paths=()):
    return select(Context(guarded(repo), Actor("", False), str(repo.path)).scope(of, paths))


def contents(selection):
    return {path: text and text.content.decode() for path, text in selection.files.items()}


def turn(conversation, command):
    conversation.prompt()
    conversation.run(script(command))
    conversation.stop()


@pytest.fixture
def shared(plain, one, two):
    turn(one, "sed -i 's/line 1/one/' notes.txt")
    turn(two, "echo two >> notes.txt")
    return plain


BOTH = {"claude-1": (1, 1), "claude-2": (1, 0)}


def test_each_authors_part_is_head_plus_its_lines(shared):
    shared.write({"notes.txt": "mine\n" + shared.read("notes.txt")})

    assert parts(shared) == BOTH | {"person": (1, 0)}
    assert contents(selected(shared, "claude-2")) == {"notes.txt": HEAD + "two\n"}
    assert contents(selected(shared, "person", "two")) == {"notes.txt": f"mine\n{HEAD}two\n"}
    [stakes] = lines_of(shared).at_stake(f"mine\n{HEAD}two\n".encode(), "two")
    assert (stakes.owner.name, [each.line for each in stakes.lines]) == (
        "claude-1",
        ["line 1", "one"],
    )


@pytest.mark.parametrize("asked_before", [False, True])
def test_work_follows_a_partial_commit_a_stash_and_a_pull(shared, one, asked_before):
    def step(command):
        shared.sh(command.replace("git ", "git -c core.hooksPath=/dev/null "))
        one.prompt()
        return asked_before and parts(shared)

    step("cp notes.txt ../all; sed -i /two/d notes.txt; git commit -qam One; cp ../all notes.txt")
    step("git stash -q")
    step("sed -i '4a theirs' notes.txt; git commit -qam Upstream")
    step("git stash pop -q")

    assert parts(shared) == {"claude-2": (1, 0)}


def test_gits_filters_and_line_endings_make_no_difference(plain, one, two):
    plain.git("config", "filter.shout.smudge", "tr a-z A-Z")
    plain.git("config", "filter.shout.clean", "tr A-Z a-z")
    plain.commit({".gitattributes": "notes.txt filter=shout eol=crlf\n"}, hooks=False)
    plain.sh("rm notes.txt; git checkout notes.txt")
    turn(one, "sed -i 's/LINE 1/ONE/' notes.txt")
    turn(two, r"printf 'TWO\r\n' >> notes.txt")

    assert parts(plain) == BOTH
    expected = (HEAD + "two\n").upper().replace("\n", "\r\n")
    assert contents(selected(plain, "two")) == {"notes.txt": expected}


def test_work_follows_a_rename_that_is_edited_afterwards(shared, two):
    shared.git("mv", "notes.txt", "new.txt")
    turn(two, "echo more >> new.txt")

    assert parts(shared, "new.txt") == {"claude-1": (1, 1), "claude-2": (2, 0), "person": (8, 0)}
    assert contents(selected(shared, "person")) == {"notes.txt": None, "new.txt": HEAD}
    work = selected(shared, "two", paths=["new.txt"])
    assert contents(work) == {"notes.txt": None, "new.txt": HEAD + "two\nmore\n"}
    assert [tie.owner.name for tie in work.included] == ["person"]


def test_lines_that_cannot_be_told_apart_are_unsure_until_they_are_named_or_settled(shared):
    guarded(shared).record.write("DELETE FROM lines")
    shutil.rmtree(next((shared.path / ".git/taskfence/saves").glob("*/copies")))

    assert parts(shared) == {"perhaps claude-1 or claude-2": (2, 1)}
    assert (selected(shared, "one").files, selected(shared, "one").left_out) == ({}, ["notes.txt"])
    assert list(selected(shared, "one", paths=["notes.txt"]).files) == ["notes.txt"]
    Work(guarded(shared)).settle([str(shared.path / "notes.txt")], "two")
    assert parts(shared) == {"claude-2": (2, 1)}


def test_authors_outlast_pruning(shared):
    home = guarded(shared)
    Work(home).before_pruning()
    home.record.write("DELETE FROM changes")
    shutil.rmtree(next((shared.path / ".git/taskfence/saves").glob("*/copies")))
    Work(home).before_pruning()

    assert parts(shared) == BOTH


def test_work_on_anothers_lines_is_entangled_until_that_author_has_finished(shared, one, two):
    turn(two, "sed -i 's/^one/one and two/' notes.txt; echo free > free.txt")
    work = selected(shared, "two")
    assert [(t.path, t.owner.name, t.lines) for t in work.entangled] == [
        ("notes.txt", "claude-1", ["one"])
    ]
    assert work.free == ["free.txt"]

    one.end()
    work = selected(shared, "two")
    assert not work.entangled and contents(work)["notes.txt"] == shared.read("notes.txt")
    assert "claude-1" in work.remarks()[0]


def test_a_finished_subagents_work_is_its_parents_and_a_working_ones_is_its_own(plain, one):
    one.prompt()
    helper = Conversation(plain, "one", subagent="helper")
    helper.edit("notes.txt")
    context = Context(guarded(plain), Actor("", False, True, "one"), str(plain.path))
    with pytest.raises(Refused):
        context.scope(["one/helper"]).require_right_to_commit()
    assert not select(context.scope(())).files

    helper.end()
    assert contents(select(context.scope(()))) == {"notes.txt": HEAD + "more\n"}


@pytest.fixture
def library(plain, tmp_path):
    """The submodule `lib`."""
    plain.git("clone", "-q", ".", tmp_path / "library")
    shutil.rmtree(tmp_path / "library/.taskfence")
    plain.sh("git commit -qam Plain", cwd=tmp_path / "library")
    plain.git("-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "library", "lib")


def test_a_submodule_has_its_own_head(plain, one, library):
    one.edit("lib/notes.txt")

    assert parts(plain, "lib/notes.txt") == {"claude-1": (1, 0)}
    assert list(selected(plain, "one").elsewhere) == ["lib/notes.txt"]


@pytest.mark.parametrize(("merging", "other"), [("./", "lib/"), ("lib/", "./")])
def test_a_stopped_merge_excuses_only_its_own_repository(plain, one, library, merging, other):
    plain.git("commit", "-qm", "Add the library")
    side = "git switch -qc side; echo side > side.txt; git add side.txt; git commit -qm Side"
    plain.sh(f"cd {merging}; {side}; git switch -q -; git merge -q --no-ff --no-commit side")
    one.run(script(f"cd {other}; echo one >> notes.txt; git add notes.txt"))

    board = plain.json("status")
    assert board["conversations"][0]["paths"] == [f"{other}notes.txt".removeprefix("./")]
    assert board["person"]["paths"] == []


@pytest.mark.parametrize("size", [10, 6 << 20])
def test_a_binary_or_oversized_file_is_one_line(plain, one, two, size):
    plain.sh(f"head -c {size} /dev/zero > data; git add data; git commit -qm Data")
    turn(one, "echo one >> data")
    assert contents(selected(plain, "one")) == {"data": "\0" * size + "one\n"}

    turn(two, "echo two >> data")
    assert [tie.owner.name for tie in selected(plain, "two").entangled] == ["claude-1"]
