"""What git itself does to files, as it merges, rebases or switches, is no loss and hides none."""

import re

import pytest
from conversations import Conversation, let_the_file_clock_tick, offered, script, standing

APP, OTHER = "app.py", "README.md"
TEXT = "".join(f"def {name}():\n    return {name}_0\n\n\n" for name in ("a", "b", "c", "d"))


@pytest.fixture
def app(plain, one):
    plain.commit({APP: TEXT}, hooks=False)
    one.prompt()
    return plain


def branch_off(repo, change):
    """The branch `theirs`, with a commit that was made elsewhere."""
    repo.sh(f"git clone -q . ../mate && cd ../mate && {change} && git commit -qam Theirs")
    repo.git("fetch", "-q", "../mate", "main:theirs")


def by_hand(repo, old, new):
    repo.write({APP: repo.read(APP).replace(old, new)})


@pytest.fixture
def rivals(app, one):
    """This branch and `theirs` have changed one line."""
    branch_off(app, f"sed -i s/c_0/c_theirs/ {APP}")
    one.replace(APP, "c_0", "c_ours"), one.run("git commit -qam Ours")
    return app


@pytest.fixture
def wider_rivals(app):
    """`theirs` also changes a file that merges cleanly."""
    branch_off(app, f"sed -i s/c_0/c_theirs/ {APP} && echo fix >> {OTHER}")
    app.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False)
    return app


def conflict_in(repo):
    return re.search(r"(?s)<<<<<<<.*>>>>>>>[^\n]*\n", repo.read(APP))[0]


def keep_both_by_hand(repo):
    let_the_file_clock_tick()
    repo.sh(f"sed -i '/^[<=>]/d' {APP}")


@pytest.mark.parametrize(
    ("stop", "ending"),
    [
        ("merge", "git merge --abort"),
        ("merge", f"git checkout --ours {APP}"),
        ("merge", "git reset --hard"),
        ("rebase", "git rebase --skip"),
        ("cherry-pick", "git cherry-pick --abort"),
    ],
)
def test_what_a_stopped_merge_brought_in_is_not_lost(rivals, one, stop, ending):
    assert one.run(f"git {stop} theirs", code=1) + one.run(ending) == ""
    assert standing(rivals) == []


def test_what_a_revert_has_staged_is_nobodys(app, one):
    app.commit({OTHER: "later\n"}, hooks=False), one.run("git revert -n HEAD")
    assert app.json("status")["person"]["paths"] == []
    assert one.run("git revert --abort") == "" and standing(app) == []


@pytest.mark.parametrize("stop", ["merge", "rebase", "cherry-pick"])
def test_what_another_stages_in_a_stopped_merge_is_not_the_merges(rivals, one, two, stop):
    rivals.git(stop, "theirs", code=1), two.edit(OTHER), two.run(f"git add {OTHER}")
    for ending in (f"git {stop} --abort", "git reset --hard"):
        assert f"not yours, in {OTHER}." in one.before(ending)
    assert [OTHER] in [each["paths"] for each in rivals.json("status")["conversations"]]


@pytest.mark.parametrize(
    ("stop", "then"), [("merge", "echo Both >> .git/MERGE_MSG"), ("rebase", "git add -u")]
)
def test_an_abort_may_not_take_the_persons_resolution(wider_rivals, one, stop, then):
    wider_rivals.git(stop, "theirs", code=1), keep_both_by_hand(wider_rivals)
    wider_rivals.sh(then), one.prompt()
    assert f"- {APP}: your person's work." in one.before(f"git {stop} --abort")
    assert wider_rivals.json("status")["person"]["paths"] == [APP]


@pytest.mark.parametrize("staging", ["git add -u", f"git add {APP}"])
def test_a_refused_merge_offers_no_abort_over_anothers_lines(wider_rivals, one, two, staging):
    """If they are staged the guard refuses it, and if they are not, git does."""
    one.run("git merge theirs", code=1), one.write(APP, TEXT), two.edit(OTHER)
    wider_rivals.sh(staging)
    assert f"refused to commit {OTHER}" in (refusal := one.before("git commit -am Both"))
    assert "--abort" not in refusal


@pytest.mark.parametrize("is_own", [True, False])
def test_a_refused_merge_offers_an_abort_only_over_ones_own_resolution(shop, is_own):
    shop.commit({APP: TEXT}, hooks=False)
    branch_off(shop, f"sed -i s/c_0/c_theirs/ {APP} && echo bobs >> src/ui/app.js")
    shop.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False)
    (ana := Conversation(shop, "one", owner="ana")).run("git merge theirs", code=1)
    ana.write(APP, TEXT.replace("c_0", "c_both")) if is_own else keep_both_by_hand(shop)
    refusal = shop.git("commit", "-am", "Both", env=ana.shell_env, code=1).err
    assert ("git merge --abort" in refusal) == ana.may_run("git merge --abort") == is_own


def test_to_take_out_markers_is_work_too(rivals, one):
    one.run("git merge theirs", code=1), one.replace(APP, "a_0", "a_own"), keep_both_by_hand(rivals)
    assert f"- {APP}: your person's work." in one.before("git merge --abort")


def test_a_conflict_that_the_person_makes_again_is_still_gits(rivals, one):
    one.run("git merge theirs", code=1), rivals.git("checkout", "-m", APP), one.prompt()
    assert "<<<<<<< ours" in rivals.read(APP) and rivals.json("status")["person"]["paths"] == []
    assert one.run("git merge --abort") == ""


def test_what_rerere_resolved_is_nobodys(rivals, one):
    rivals.sh("git config rerere.enabled true; git merge theirs", code=1), keep_both_by_hand(rivals)
    rivals.sh("git rerere && git merge --abort")
    one.run("git merge theirs", code=1)
    assert "<<<" not in rivals.read(APP) and one.run("git merge --abort") == ""


def test_an_earlier_merges_result_is_not_taken_for_that_of_am(shop):
    shop.commit({APP: TEXT}, hooks=False)
    branch_off(shop, f"sed -i s/c_0/c_theirs/ {APP} && echo bobs >> src/ui/app.js")
    shop.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False), by_hand(shop, "a_0", "a_old")
    shop.sh("git stash && git stash pop && git checkout .")
    shop.sh("git format-patch -1 --stdout theirs | git am -3", code=128)
    assert Conversation(shop, "one", owner="ana").may_run("git am --abort")


def test_a_merges_lines_are_nobodys_beside_an_agents(wider_rivals, one):
    one.run("git merge theirs", code=1), one.edit(OTHER)
    one.replace(APP, conflict_in(wider_rivals), "    return c_both\n")
    assert wider_rivals.json("status")["person"]["paths"] == []
    assert one.may_run("git reset --hard")
    wider_rivals.git("merge", "--quit")
    assert "+fix" in wider_rivals.tf("diff", "--of=person").out


def test_no_undo_takes_a_merges_lines_along_with_a_scripts(wider_rivals, one):
    one.run("git merge theirs", code=1)
    one.run(script(f"sed -i '/^[<=>]/d' {APP}; echo more >> {OTHER}; git add {APP}"))
    assert f"the merge's lines in {OTHER}, {APP}" in one.tf("undo", code=1).text
    assert "c_theirs" in wider_rivals.read(APP) and "fix" in wider_rivals.read(OTHER)


def test_a_file_that_is_put_back_as_merged_is_all_gits_again(wider_rivals, one):
    one.run("git merge theirs", code=1), one.run(script(f"echo more >> {OTHER}"))
    one.run(f"git restore {OTHER}"), one.edit(OTHER), one.tf("undo")
    assert wider_rivals.read(OTHER).endswith("fix\n")


def test_an_undone_resolution_is_a_conflict_again(rivals, one):
    one.run("git merge theirs", code=1)
    one.replace(APP, conflict := conflict_in(rivals), "    return c_both\n"), one.tf("undo")
    assert conflict_in(rivals) == conflict and rivals.git("status", "-s").out == f"UU {APP}\n"


def test_a_conflict_is_settled_in_steps_without_a_word(rivals, one):
    one.run("git merge theirs", code=1)
    assert one.replace(APP, "a_0", "a_own") + one.write(APP, TEXT.replace("a_0", "a_own")) == ""


def test_what_the_person_typed_during_a_merge_is_still_theirs(rivals, one):
    one.run("git merge theirs", code=1), one.replace(APP, "a_0", "a_own")
    by_hand(rivals, "d_0", "d_mine")
    assert 'Gone: "return d_mine".' in one.write(APP, TEXT)


def test_a_script_that_discards_and_then_merges_is_found_out(rivals, one):
    by_hand(rivals, "a_0", "a_mine"), one.prompt()
    assert '"return a_mine"' in one.run(script("git reset --hard; git merge theirs"), code=1)


def test_a_write_that_settles_a_conflict_is_told_only_of_commits_outside_it(app, one):
    branch_off(app, f"sed -i 's/a_0/a_theirs/; s/c_0/c_theirs/' {APP}")
    app.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False)
    one.run("git rebase theirs", code=1)
    assert 'Gone: "return a_theirs".' in one.write(APP, TEXT.replace("c_0", "c_both"))


def test_a_rebase_of_the_trunk_does_not_conflict_with_the_trunk(rivals, one):
    one.run("git rebase theirs", code=1)
    assert one.write(APP, TEXT.replace("c_0", "c_theirs\n    return c_ours")) == ""
    assert rivals.json("status")["conflicts"] == []


@pytest.mark.parametrize("kind", ["rebase", "merge"])
def test_an_autostash_that_waits_is_no_loss(rivals, one, kind):
    rivals.write({OTHER: "mine\n"})
    assert one.run(f"git {kind} --autostash theirs", code=1) + one.run(f"git {kind} --abort") == ""
    assert "+mine" in rivals.tf("diff", "--of=person").out and standing(rivals) == []


@pytest.mark.parametrize("is_by_agent", [True, False])
def test_a_conflict_in_an_autostashed_file_is_gits(app, one, is_by_agent):
    branch_off(app, f"sed -i s/c_0/c_theirs/ {APP}")
    app.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False), one.replace(APP, "a_0", "a_own")
    one.prompt(), (one.run if is_by_agent else app.sh)("git rebase --autostash theirs", code=1)
    one.replace(APP, conflict := conflict_in(app), "    return c_both\n")
    assert app.json("status")["person"]["paths"] == []
    one.tf("undo", "--turn")
    assert conflict_in(app) == conflict and one.run("git rebase --abort") == ""
    assert "+    return a_own" in one.tf("diff").out


@pytest.mark.parametrize("theirs", ["d_0", "d_theirs"])
@pytest.mark.parametrize("is_by_agent", [True, False])
def test_an_autostash_follows_a_rename(app, one, is_by_agent, theirs):
    branch_off(app, f"git mv {APP} core.py && sed -i s/d_0/{theirs}/ core.py")
    by_hand(app, "a_0", "a_mine"), one.replace(APP, "c_0", "c_own")
    told = (one.run if is_by_agent else app.sh)("git rebase --autostash theirs")
    assert "restore" not in (told if is_by_agent else one.news())
    one.tf("commit", "-m", "Own")
    committed = TEXT.replace("c_0", "c_own").replace("d_0", theirs)
    assert app.git("show", "HEAD:core.py").out == committed
    assert app.read("core.py") == committed.replace("a_0", "a_mine")


def test_a_commit_that_stays_on_its_branch_is_not_discarded(app, one):
    one.run("git switch -qc side"), one.replace(APP, "c_0", "c_own"), one.run("git commit -qam Own")
    one.replace(APP, "a_0", "a_own")
    assert one.run("git stash && git switch main && git stash pop") == ""


def test_a_commit_that_was_taken_back_is_work_again(app, one):
    one.replace(APP, "c_0", "c_own"), one.run("git commit -qam Own"), one.replace(APP, "a_0", "a_1")
    one.run("git reset --soft HEAD~")
    assert "discarded 2 lines of your own" in one.run("git reset --hard")


@pytest.mark.parametrize(
    "moving",
    ["git reset --hard theirs", "git stash && git merge theirs", "git checkout -f theirs"],
)
def test_lines_that_go_while_head_moves_over_their_file_come_back(app, one, moving):
    branch_off(app, f"sed -i s/a_0/a_theirs/ {APP}")
    one.replace(APP, "c_0", "c_own")
    app.sh(moving)
    one.follow(one.news(), "taskfence restore")
    assert app.read(APP) == TEXT.replace("a_0", "a_theirs").replace("c_0", "c_own")


def test_lines_that_arrive_in_anothers_commit_are_not_lost(app, one):
    branch_off(app, f"sed -i 's/a_0/a_theirs/; s/c_0/c_own/' {APP}")
    one.replace(APP, "c_0", "c_own")
    app.sh("git reset --hard theirs")
    assert one.news() == "" and standing(app) == []


def test_the_person_may_edit_commit_and_rebase_an_agents_lines(app, one):
    branch_off(app, f"sed -i s/a_0/a_theirs/ {APP}")
    one.replace(APP, "c_0", "c_own"), by_hand(app, "c_own", "c_better")
    app.sh("git commit -qam Better && git rebase theirs")
    assert one.news() == "" and standing(app) == []


@pytest.mark.parametrize("command", [("undo", "--turn"), ("commit", "-m", "Own")])
def test_a_stash_that_no_hook_saw_is_the_persons(app, one, command):
    by_hand(app, "a_0", "a_mine"), app.write({"notes.txt": "ideas\n"}), app.git("stash", "-u")
    assert one.run("git stash pop") + one.replace(APP, "c_0", "c_own") == ""
    one.tf(*command)
    left = app.git("diff").out
    assert "a_mine" in left and "+    return c_own" not in left
    assert app.git("status", "-s").out == f" M {APP}\n?? notes.txt\n"


def test_a_stashs_conflict_markers_are_nobodys(app, one):
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    app.commit({APP: TEXT.replace("a_0", "a_new")}, hooks=False)
    one.run("git stash pop", code=1)
    assert one.write(APP, TEXT.replace("a_0", "a_new\n    return a_mine")) == ""


def test_undoing_a_move_leaves_no_deletion_staged(app, one):
    one.run(f"git mv {APP} core.py"), one.write(APP, "from core import *\n")
    one.tf("undo", "--turn")
    assert app.git("status", "-s").out == ""


def test_no_undo_is_offered_for_what_a_test_run_wrote(app, one):
    app.commit({"Makefile": f"test:\n\t@date > {OTHER}\n"}, hooks=False)
    one.run("make test")
    assert "taskfence undo" not in (denial := one.before("git checkout ."))
    assert offered(denial, "taskfence") == "taskfence take ."


@pytest.mark.parametrize(
    ("stop", "ending"),
    [("merge", "git commit -qam Both"), ("rebase", "git add -u && git rebase --continue")],
)
def test_the_person_may_touch_up_a_resolution_and_go_on(app, one, stop, ending):
    branch_off(app, f"sed -i s/c_0/c_theirs/ {APP}")
    app.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False)
    one.run(f"git {stop} theirs", code=1), one.write(APP, TEXT.replace("c_0", "c_both"))
    by_hand(app, "c_both", "c_better"), app.sh(ending, env={"GIT_EDITOR": "true"})
    assert "is gone" not in one.news()


def test_a_stale_write_over_what_a_stopped_merge_brought_in_is_told(app, one, two):
    before = app.read(OTHER)
    branch_off(app, f"sed -i s/c_0/c_theirs/ {APP} && echo fix >> {OTHER}")
    app.commit({APP: TEXT.replace("c_0", "c_ours")}, hooks=False)
    two.prompt(), one.run("git merge theirs", code=1)
    assert 'Gone: "fix"' in two.write(OTHER, f"{before}own\n")


def test_a_stash_that_is_popped_in_a_stopped_rebase_is_still_work(app, one):
    app.commit({OTHER: "later\n"}, hooks=False)
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    app.sh("GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi HEAD~ && git stash pop")
    one.prompt()
    assert "a_mine" in one.run(f"git restore {APP}")


def test_a_line_that_only_looks_like_a_marker_counts(app, one):
    app.write({APP: f"{TEXT}======= RESULTS =======\n"}), one.prompt()
    assert "RESULTS" in one.write(APP, TEXT)


def test_the_persons_autostash_that_waits_is_no_loss(app, one):
    branch_off(app, f"sed -i s/a_0/a_theirs/ {APP} && echo theirs > {OTHER}")
    app.commit({OTHER: "ours\n"}, hooks=False), one.replace(APP, "d_0", "d_own")
    app.sh("git rebase --autostash theirs", code=1)
    assert one.news() == "" and standing(app) == []
    app.git("rebase", "--skip")
    assert "+    return d_own" in one.tf("diff").out


@pytest.mark.parametrize(
    ("kind", "ending"), [("merge", "reset --hard"), ("rebase", "rebase --quit")]
)
def test_an_autostash_that_never_comes_back_is_told(rivals, one, kind, ending):
    rivals.write({OTHER: "mine\n"}), one.prompt()
    one.run(f"git {kind} --autostash theirs", code=1), one.run(f"git {ending}")
    assert "by your person in a stash" in one.prompt()


def test_settling_the_persons_autostash_takes_none_of_their_lines(app, one):
    branch_off(app, f"sed -i s/a_0/a_theirs/ {APP}")
    by_hand(app, "d_0", "d_mine"), one.replace(APP, "a_0", "a_own")
    app.sh("git rebase --autostash theirs"), one.prompt()
    one.replace(APP, conflict_in(app), "    return a_both\n")
    one.run(f"git restore --staged {APP}")
    assert app.json("status")["person"]["added"] == 1
    one.tf("commit", "-m", "Both")
    assert app.git("show", f"HEAD:{APP}").out == TEXT.replace("a_0", "a_both")


@pytest.mark.parametrize("kind", ["rebase", "merge"])
def test_no_undo_brings_back_the_conflict_of_an_aborted_merge(rivals, one, kind):
    before = rivals.read(APP)
    one.prompt(), one.replace(APP, "d_0", "d_own")
    one.run(f"git {kind} --autostash theirs", code=1), one.run(f"git {kind} --abort")
    one.tf("undo", "--turn")
    assert rivals.read(APP) == before


def test_work_that_waits_in_an_autostash_holds_up_no_resolution(rivals, one, two):
    two.replace(APP, "d_0", "d_two"), rivals.sh("git rebase --autostash theirs", code=1)
    assert one.may_run(f"git checkout --theirs {APP}")


@pytest.mark.parametrize(
    ("away", "back"),
    [
        ("git merge --autostash theirs", "git add -u; GIT_EDITOR=: git merge --continue"),
        ("git rebase --autostash theirs", "git rebase --skip"),
        ("git stash; git reset --hard theirs", "git stash pop"),
    ],
)
def test_work_that_comes_back_on_other_commits_is_held_again(rivals, one, two, away, back):
    two.replace(APP, "a_0", "a_two"), rivals.sh(f"{away}; true"), one.prompt()
    rivals.sh(f"git checkout --theirs {APP}; {back}"), one.prompt()
    assert "a_two" in rivals.read(APP) and not one.may_run(f"git checkout {APP}")


def test_work_that_was_discarded_holds_nobody_up_who_makes_it_again(app, one, two):
    tidying = script(f"sed -i s/a_0/a_tidy/ {APP}")
    one.run(tidying), one.run(f"git checkout {APP}")
    two.replace(APP, "d_0", "d_two"), two.run(tidying)
    assert two.may_run("git commit -am Two")


def test_a_commit_in_another_worktree_does_not_pass_for_one_of_this_work(app, one):
    one.replace(APP, "d_0", "d_own")
    app.sh(f"git worktree add -qb side ../side; cd ../side; sed -i 1d {APP}; git commit -qam Side")
    app.sh("git reset -q --hard; git merge -q side")
    assert "taskfence restore" in one.news()


def test_a_discard_is_told_though_a_merge_has_stopped_in_the_file_since(rivals, one):
    one.replace(APP, "d_0", "d_own"), rivals.sh("git reset -q --hard; git merge theirs", code=1)
    one.follow(one.news(), "taskfence restore")
    assert "d_own" in rivals.read(APP) and conflict_in(rivals)


def test_a_reset_to_a_commit_that_renamed_the_file_is_told(app, one):
    branch_off(app, f"git mv {APP} core.py")
    one.replace(APP, "d_0", "d_own"), app.sh("git reset --hard theirs")
    assert "taskfence restore" in one.news()


@pytest.mark.parametrize("verb", ["pop", "drop"])
def test_a_script_beside_the_persons_stash_is_not_the_person(app, one, verb):
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    one.run(f"git stash {verb} && {script(f'sed -i s/d_0/d_own/ {APP}')}")
    assert "d_own" not in app.tf("diff", "--of=person").out
    assert "d_own" in one.tf("diff", APP).out


def test_a_drop_hides_no_scripts_harm(app, one, two):
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    two.replace(APP, "b_0", "b_two"), two.stop()
    one.run(f"git stash drop && {script(f'sed -i s/b_two/b_new/ {APP}')}")
    assert "taskfence restore --lost" in two.prompt()


@pytest.mark.parametrize("verb", ["pop", "apply"])
def test_an_agent_may_back_out_of_a_stash_that_git_keeps(app, one, verb):
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    app.commit({APP: TEXT.replace("a_0", "a_new")}, hooks=False)
    one.run(f"git stash {verb}", code=1)
    assert "your person" not in one.run("git reset --hard")


def test_a_lock_file_may_lose_its_former_hash_and_no_package(app, one, two):
    def add(package):
        return script(
            f"sed -i 's/^content-hash.*/{package}\\ncontent-hash = {package}_1/' poetry.lock"
        )

    app.commit({"poetry.lock": "first\ncontent-hash = first_1\n"}, hooks=False)
    one.run(add("second")), one.stop()
    assert "restore" not in two.run(add("third")) + one.prompt() and standing(app) == []
    two.run(script("sed -i /^second/d poetry.lock"))
    assert "taskfence restore" in one.news()


def test_what_was_written_after_an_autostash_is_not_in_it(rivals, one):
    one.replace(APP, "a_0", "a_before"), rivals.sh("git rebase --autostash theirs", code=1)
    one.news(), one.replace(APP, "d_0", "d_after")
    rivals.git("checkout", "HEAD", "--", APP)
    assert "taskfence restore" in one.news()


def test_markers_that_were_removed_are_in_nobodys_commit(app, one):
    by_hand(app, "a_0", "a_mine"), app.git("stash")
    app.commit({APP: TEXT.replace("a_0", "a_new")}, hooks=False)
    app.sh("git stash pop; git reset -q"), one.prompt()
    one.write(APP, both := TEXT.replace("a_0", "a_new\n    return a_mine")), one.stop()
    app.tf("commit", "--of=person", "-m", "Both")
    assert app.git("show", f"HEAD:{APP}").out == both


@pytest.fixture(params=["by itself", "by hand", "unseen", "and an edit", "beside another's"])
def uncommitted_again(app, one, two, request):
    one.replace(APP, "a_0", "mine")
    if request.param == "beside another's":
        two.replace(APP, "d_0", "theirs"), one.news()
    if request.param == "unseen":
        app.sh("git commit -qam Early; taskfence status")
    else:
        one.tf("commit", "-m", "Early"), one.prompt(), two.prompt()
    (one.run if request.param == "by itself" else app.sh)("git reset -q --soft HEAD~")
    if request.param == "and an edit":
        by_hand(app, "c_0", "by_hand")


def test_work_that_a_reset_has_uncommitted_is_guarded_again(one, two, uncommitted_again):
    assert not any(map(two.may_run, (f"git checkout HEAD {APP}", f"rm {APP}", "git commit -am x")))
    assert "refused" not in one.replace(APP, "mine", "ours")


def test_and_its_loss_is_told(app, one, two, uncommitted_again):
    two.run(script(f"git show HEAD:{APP} > {APP}"))
    one.follow(one.news(), "taskfence restore")

    assert "mine" in app.read(APP)


def test_an_orphan_branch_makes_no_work_of_committed_lines(app, one, two):
    one.replace(APP, "a_0", "mine"), one.tf("commit", "-m", "Done"), one.stop()
    two.prompt(), two.run("git checkout -q --orphan pages")

    assert two.may_run(f"git rm -f {APP}")


@pytest.mark.parametrize(
    "steps",
    [
        ["git commit -qam Wip; git switch -qc hotfix HEAD~", "git switch -q -; git reset -q HEAD~"],
        ["git commit -qam Wip", "git rebase -q theirs", "git reset -q HEAD~"],
    ],
)
def test_work_is_guarded_though_git_rewrote_the_file_before_the_reset(app, one, two, steps):
    branch_off(app, f"echo last >> {APP}")
    one.replace(APP, "a_0", "mine")
    for step in steps:
        app.sh(step), one.news(), two.news()

    assert not two.may_run("git reset --hard")
    assert "your person changed" not in one.prompt()
    assert APP in app.tf("saves").out


def test_and_also_if_its_author_was_away(app, one, two):
    one.replace(APP, "a_0", "mine"), one.run("git commit -qam Early"), one.end()
    app.sh("git reset -q HEAD~"), two.prompt(), one.start("resume")

    assert not two.may_run(f"rm {APP}")


@pytest.mark.parametrize("command", ["git merge --squash wip", "git cherry-pick -n wip"])
def test_an_agent_may_commit_its_squash_of_anothers_branch(app, one, two, command):
    one.run("git switch -qc wip"), one.replace(APP, "a_0", "mine"), one.run("git commit -qam Wip")
    one.run("git switch -q -"), two.run(command)

    assert two.may_run("git commit -m Squash")
