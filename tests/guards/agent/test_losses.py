"""Whoever destroys an author's work, the author is told and can restore it."""

import errno

import pytest
from conversations import Conversation, later, let_the_file_clock_tick, script
from support import Repo

from taskfence.system import storage

API, UI = "src/api/routes.py", "src/ui/app.js"
WORK = "an hour's work\n"


def restores(victim, told, repo, since=""):
    victim.follow(told, "taskfence restore")
    return repo.read(API) == WORK + since and victim.news() == ""


@pytest.mark.parametrize("harm", [f"date > {API}", f"rm {API}", "git checkout -q ."])
def test_anothers_script(plain, one, two, harm):
    one.write(API, WORK)
    told = two.run(script(harm))
    assert f"{API} changed while your command ran" in told and "restore" not in told
    two.run(script(harm.replace("date", "echo twice") + "; true"))
    told = one.news()
    assert "claude-2 ran a command" in told and "If your person" not in told
    assert restores(one, told, plain, since="twice\n" * ("date" in harm))


def test_while_the_victim_runs_a_script_or_after_a_declined_one(plain, one, two):
    one.write(API, WORK)
    assert one.before("make") == ""
    assert API in two.run(script(f"date > {API}"))
    told = one.after("make")
    assert "both you and" in told and restores(one, told, plain)
    assert one.before("make") == one.write_denial(API) == ""  # Both are declined.
    two.run(script(f"date > {API}"))
    assert restores(one, one.prompt(), plain)


def test_from_another_checkout(plain, one):
    plain.git("worktree", "add", "-q", "../theirs")
    inside = Conversation(tree := Repo(plain.path.parent / "theirs"), "inside")
    inside.write(API, WORK)
    one.run(script(f"date > {tree.path / API}"))
    assert restores(inside, inside.news(), tree)


def test_of_many_who_ran_commands_only_those_in_that_checkout_hear(plain, one, two):
    plain.git("worktree", "add", "-q", "../theirs")
    tree = Repo(plain.path.parent / "theirs")
    far, farther = Conversation(tree, "far"), Conversation(tree, "farther")
    one.write(API, WORK)
    assert far.before("git commit -m x") == ""
    two.run(script(f"date > {API}"))
    told = one.news()
    assert "while claude-3 ran" in told and restores(one, told, plain)
    assert far.before("pytest") == farther.before("pytest") == ""
    assert API in two.run(script(f"date > {API}"))
    assert far.after("pytest") == farther.after("pytest") == ""


def test_an_edit_that_waited_for_approval_hides_no_loss(plain, one):
    plain.git("worktree", "add", "-q", "../theirs")
    far = Conversation(Repo(plain.path.parent / "theirs"), "far")
    one.write(API, WORK)
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(plain.path / API)}}
    assert one.send("PreToolUse", **edit) == ""
    with later(20):
        far.run(script(f"echo trampled > {plain.path / API}"))
        plain.write({API: "trampled\nedited\n"})
        assert restores(one, one.send("PostToolUse", **edit), plain, since="edited\n")


def test_what_a_person_does(plain, one):
    one.write(API, "a draft\n")
    plain.write({API: WORK})
    assert one.news() == ""
    plain.git("checkout", "-q", ".")
    told = one.news()
    assert "If your person did this, leave it" in told and restores(one, told, plain)
    plain.git("checkout", "-q", "."), plain.tf("restore", API)
    assert one.news() == ""
    plain.sh("git switch -qc elsewhere && git commit -qam x && git switch -q main")
    assert one.news() == ""


def test_a_loss_is_told_though_another_has_edited_the_file_since(plain, one, two):
    one.write(API, WORK), one.stop()
    plain.git("checkout", "-q", ".")
    assert two.edit(API) == ""
    assert "is gone" in one.prompt()


@pytest.mark.parametrize("is_told_first", [False, True])
def test_no_restore_undoes_what_another_has_written_since(plain, one, two, is_told_first):
    one.write(API, WORK), one.stop()
    two.run(script(f"echo generated > {API}"))
    told = one.prompt() if is_told_first else ""
    one.stop(), two.edit(API, "later\n"), two.stop()
    told = told or one.prompt()
    if is_told_first:  # The whole version is refused, with the same way back.
        one.news()
        *_, save = (each for each in plain.json("saves", API)["saves"] if each["author"] == "one")
        told = one.tf("restore", API, "--from", save["id"], code=1).text
    one.follow(told, "taskfence restore --lost")
    assert plain.read(API) == f"{WORK}later\n"


def test_either_of_two_authors_restores_at_once(plain, one, two):
    one.write(API, "first\n"), one.stop(), two.edit(API, "second\n")
    assert "taskfence restore" not in two.run(script(f"date > {API}"))
    one.follow(one.prompt(), "taskfence restore")
    assert plain.read(API) == "first\nsecond\n"


@pytest.mark.parametrize("harm", [f"date > {API}", f"rm {API}", "git checkout -q ."])
@pytest.mark.parametrize("unaware", ["ls", "git commit -qm x --allow-empty", f"echo 3 >> {API}"])
def test_restored_work_has_all_its_authors_again(plain, one, two, harm, unaware):
    one.write(API, "first\n"), one.stop(), two.edit(API, "second\n"), two.stop(), one.prompt()
    Conversation(plain, "three").run(script(harm))
    told = one.news()
    one.run(unaware)
    one.follow(told, "taskfence restore")
    assert plain.read(API) == "first\nsecond\n" + "3\n" * (">>" in unaware)
    assert "claude-2" in one.write_denial(API)
    assert "restore" not in two.prompt()


def test_work_that_was_given_up_is_not_revived_by_anothers_equal_write(plain, one, two):
    one.write(API, WORK), one.run(f"git restore {API}")
    two.write(API, WORK)
    assert two.write_denial(API) == ""


def test_the_first_of_several_losses_is_the_one_to_undo(plain, one, two):
    one.write(API, WORK)
    two.run(script(f"echo generated > {API}"))
    plain.write({API: "generated\nthe person's\n"})
    two.run(script(f"rm {API}"))
    told = one.news()
    assert told.count("taskfence restore") == 1 and restores(one, told, plain)


def test_a_persons_new_lines_during_anothers_call_are_no_loss(plain, one, two):
    one.write(API, WORK), one.write(UI, WORK)
    two.before("pytest")
    plain.write({API: f"{WORK}the person's\n"})
    plain.commit({UI: f"{WORK}the person's\n"})
    told = one.news()
    assert API in told and "Your lines are all there" in told and "restore" not in told


def test_undoing_a_deletion_is_a_loss_though_the_file_only_gains_lines(plain, one, two):
    one.write(API, "")
    one.before("pytest"), two.run(script("git checkout -q ."))
    one.follow(one.after("pytest"), "taskfence restore")
    assert plain.read(API) == ""


def test_many_files_come_back_with_one_command(plain, one, two):
    names = [f"src/new/{number}.py" for number in range(25)]
    one.run(script("mkdir src/new; " + "; ".join(f"echo {name} > {name}" for name in names)))
    two.edit(UI), two.run(script("rm -r src/new; echo x >> " + UI))
    one.follow(one.news(), "taskfence restore")
    assert [plain.read(name) for name in names] == [f"{name}\n" for name in names]
    assert plain.read(UI).endswith("x\n")


@pytest.mark.parametrize(
    "command",
    [
        f"sed -i s/export/import/ {UI}",
        f"echo x > f.tmp && mv f.tmp {UI}",
        "git merge -q --squash side",
        script,
    ],
)
def test_a_bystander_is_not_blamed(shop, ana, bob, command):
    shop.git("switch", "-qc", "side")
    shop.commit({UI: "side\n", "src/ui/new.js": ""}, hooks=False)
    shop.git("switch", "-q", "main")
    assert ana.before("make") == ""
    bob.run(script(f"date > {UI}") if command is script else command)
    assert ana.after("make") == ""
    assert not ana.may_run(f"git restore {UI}")


def test_a_write_that_waited_at_its_prompt(shop, ana, bob):
    assert bob.write_denial(UI) == ana.before("make") == ""
    let_the_file_clock_tick()
    shop.write({UI: "approved at last\n"})
    assert ana.after("make") == ""


def test_a_stray_write_holds_nothing_against_the_owner(shop, ana, bob):
    ana.run(script(f"date > {UI}"))
    assert bob.write(UI) == ""


def test_a_full_disk_is_said(plain, one, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    one.news()
    monkeypatch.setattr(storage, "put", refuse)
    assert f"no copy of {API} was saved: No space left" in one.run(script(f"date > {API}"))
    assert f"no copy of {API} was saved: No space left" in one.write(API)


@pytest.mark.parametrize("harm", [f"rm {API}", f"echo generated > {API}"])
def test_harm_that_was_done_before_is_its_own_makers(plain, one, two, harm):
    three = Conversation(plain, "three")
    one.edit(API, WORK)
    two.run(script(harm))
    one.follow(one.news(), "taskfence restore")
    three.run(script(harm))
    assert API in three.tf("diff").out and API not in two.tf("diff").out
    assert not one.may_run(f"git add {API} && git commit -m Mine")


def test_a_persons_edit_in_another_checkout_is_saved_before_a_script(plain, one):
    plain.git("worktree", "add", "-q", "../theirs")
    inside = Conversation(tree := Repo(plain.path.parent / "theirs"), "inside")
    tree.write({API: "begun\n"})
    inside.prompt()
    tree.write({API: WORK})
    one.run(script(f"git -C {tree.path} checkout -q ."))
    tree.tf("restore", API)
    assert tree.read(API) == WORK


def test_lines_written_since_a_deletion_stay_protected_after_its_restore(plain, one, two):
    plain.commit({API: "".join(f"line {n}\n" for n in range(6))}, hooks=False)
    one.replace(API, "line 4\n", WORK), one.stop()
    two.run(script(f"rm {API}"))
    Conversation(plain, "three").run(f"echo later > {API}")
    one.follow(one.prompt(), "taskfence restore")
    assert "refused" in two.replace(API, "later\n", "")


def test_to_take_back_an_edit_does_not_bring_back_a_deleted_file(plain, one, two):
    one.edit(API, "first\n"), one.stop()
    two.replace(API, "first\n", "second\n"), two.stop()
    Conversation(plain, "three").run(script(f"rm {API}"))
    told = one.prompt()
    assert "deleted since" in one.follow(told, "taskfence restore", code=1).text
    two.follow(two.prompt(), "taskfence restore"), two.stop()
    one.follow(told, "taskfence restore")
    assert plain.read(API) == "ROUTES = []\nfirst\n"


def test_an_owner_may_commit_what_its_script_may_have_made_over_a_namesakes_work(shop, ana, bob):
    ana.write(API, WORK), ana.end()
    again = Conversation(shop, "again", owner="ana")
    assert bob.before("make") == ""
    again.run(script(f"echo generated > {API}")), bob.after("make")
    assert again.may_run(f"git add {API} && git commit -m Mine")
