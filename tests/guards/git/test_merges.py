"""Merges and rebases, which bring in others' files without writing them."""

import pytest
from gating import (
    FOREIGN,
    OWN,
    SHARED,
    advance_main,
    branch,
    clone,
    land,
    printed,
    publish,
    refused,
    stage,
    unguarded,
)

OTHERS = {FOREIGN: "owned_by_other"}


@pytest.fixture
def behind(shop):
    """On task/api, with a commit of ana's, after main gained one of bob's."""
    branch(shop, "task/api", {OWN: "ana's"})
    advance_main(shop, {FOREIGN: "bob's"})
    return shop


@pytest.mark.parametrize(
    "command",
    [
        "git merge main",
        "git merge --no-verify main",
        "git merge --squash main && git commit -m Squash",
        "git pull --no-rebase . main",
        "git pull --rebase . main",
        "git rebase --apply main",
        "git cherry-pick main",
    ],
)
def test_taking_in_the_integration_branch_passes(behind, command):
    behind.sh(command, by="ana")
    assert (behind.read(OWN), behind.read(FOREIGN)) == ("ana's", "bob's")
    assert refused(behind, "--range", "main...HEAD") == {}


def test_a_merge_that_drops_or_edits_trunks_work_is_refused(behind):
    head = behind.rev()
    for flags in ([], ["--no-verify"]):
        refusal = behind.git("merge", "-s", "ours", *flags, "main", by="ana", code=1)
        assert FOREIGN in refusal.err
        behind.sh(printed(refusal, "To give up this merge"))
    behind.git("merge", "--no-commit", "main")
    stage(behind, {OWN: "an edit of her own"})
    assert refused(behind, by="ana") == {}
    behind.git("restore", "--source=HEAD", "--staged", FOREIGN)
    assert refused(behind, by="ana") == OTHERS
    assert FOREIGN in behind.commit({FOREIGN: "an extra edit"}, by="ana", code=1).err
    assert behind.rev() == head


@pytest.mark.parametrize(
    ("ours", "theirs"), [("ana's", "bob's"), (b"\0ana", b"\0bob"), ("ana's", None)]
)
def test_a_conflict_in_a_foreign_file_may_only_be_settled_trunks_way(shop, ours, theirs):
    branch(shop, "task/api", {FOREIGN: ours})
    advance_main(shop, {FOREIGN: theirs})
    shop.git("merge", "main", code=1)
    stage(shop, {FOREIGN: ours})
    assert refused(shop, by="ana") == OTHERS
    shop.commit({FOREIGN: theirs}, by="ana")


def test_an_older_trunk_commit_passes_and_anothers_branch_does_not(behind):
    advance_main(behind, {FOREIGN: "bob's next"})
    behind.git("merge", "main~", by="ana")
    branch(behind, "task/ui", {"src/ui/new.js": "unmerged"})
    branch(behind, "side", {"src/api/side.py": "ana's"}, start="main~")
    behind.git("switch", "-q", "task/api")
    assert "src/ui/new.js" in behind.git("merge", "side", "task/ui", by="ana", code=1).err
    behind.git("merge", "--abort")
    behind.git("merge", "side", "main", by="ana")
    assert behind.rev("HEAD^3") == behind.rev("main")


def test_pulling_ones_own_branch_passes_though_it_holds_an_older_trunk(behind):
    land(behind, {"src/api/both.py": "common"})
    branch(behind, "laptop", {"src/api/laptop.py": "x"}, start="task/api")
    unguarded(behind, "merge", "main")
    behind.git("switch", "-q", "task/api")
    land(behind, {"src/api/desk.py": "x"})
    advance_main(behind, {FOREIGN: "bob's next"})
    behind.git("merge", "laptop", by="ana")
    assert behind.read(FOREIGN) == "bob's"


def test_pulling_a_diverged_trunk_passes_unless_it_drops_the_remotes_work(shop):
    other = clone(publish(shop), "other")
    land(other, {FOREIGN: "bob's"})
    other.git("push", "-q")
    land(shop, {OWN: "ana's"})
    assert FOREIGN in shop.git("pull", "--no-rebase", "-s", "ours", by="ana", code=1).err
    shop.git("merge", "--abort")
    shop.git("pull", "--no-rebase", by="ana")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_the_integrators_merge_is_judged_as_the_tasks_own_range(shop, how):
    def verdict(*names, edit=None, by="lead"):
        shop.git("merge", how, "--no-commit", *names)
        if edit:
            stage(shop, edit)
        found = refused(shop, by=by)
        shop.git("reset", "-q", "--hard")
        return found

    branch(shop, "task/ui", {FOREIGN: "bob's"})
    branch(shop, "task/api", {OWN: "ana's"})
    land(shop, {SHARED: "ana's line"})
    shop.git("switch", "-q", "main")

    assert verdict("task/api") == {SHARED: "shared_artifact"}
    assert verdict("task/api~", "task/ui") == {}
    assert verdict("task/ui", edit={SHARED: "lead's line"}) == {}
    assert verdict("task/ui", edit={FOREIGN: "lead's edit"}) == OTHERS
    assert verdict("task/ui", by="ana") == OTHERS
    assert verdict("task/ui", by="bob") == {}
    shop.git("merge", how, "--no-commit", "task/api")
    refusal = shop.git("commit", "-m", "Merge", code=1)
    assert f"refused to merge ana's branch, which changes {SHARED}" in refusal.err
    shop.sh(printed(refusal, "To give up this merge"))
    shop.git("merge", how, "--no-commit", "task/ui")
    shop.git("commit", "-m", "Merge")


def test_a_merge_in_anothers_worktree_is_a_write_there(shop):
    branch(shop, "task/ui", {FOREIGN: "bob's"})
    shop.git("switch", "-q", "main")
    anas = shop.start("api", by="ana")
    anas.commit({OWN: "ana's"})
    land(shop, {SHARED: "lead's"})
    anas.git("merge", "main")
    assert "wrong_worktree" in anas.git("merge", "task/ui", by="bob", code=1).err


def test_the_integrator_settles_a_tasks_conflict_and_merges_their_own_branch(shop):
    branch(shop, "release", {SHARED: "lead's"})
    branch(shop, "task/ui", {FOREIGN: "bob's"}, start="release")
    branch(shop, "task/api", {OWN: "ana's"})
    shop.git("switch", "-q", "main")
    land(shop, {OWN: "earlier"})
    shop.git("merge", "release")
    shop.git("merge", "task/api", code=1)
    shop.commit({OWN: "both"})
    assert shop.rev("HEAD^2") == shop.rev("task/api")


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_replays_anyones_commits_but_a_stop_is_no_way_in(shop, backend):
    branch(shop, "task/api", {OWN: "ana's"})
    land(shop, {"src/api/more.py": "ana's"})
    advance_main(shop, {OWN: "conflicting"})
    shop.git("rebase", backend, "main", code=1)
    stage(shop, {OWN: "both", FOREIGN: "slipped in"})
    assert FOREIGN in shop.git("commit", "-nm", "Work", code=1).err
    if backend == "--merge":
        assert FOREIGN in shop.git("rebase", "--continue", code=1).err
    shop.git("restore", "--staged", "--worktree", FOREIGN)
    shop.git("rebase", "--continue")
    assert shop.rev("HEAD~2") == shop.rev("main")


def test_an_interactive_rebase_judges_what_is_added_at_its_stops(behind):
    for number in range(3):
        land(behind, {"src/api/more.py": str(number)})
    todo = (
        "sed -i.old -e '1s/pick/edit/' -e '2s/pick/reword/' -e '3s/pick/fixup/' -e '4s/.*/break/'"
    )
    behind.git("rebase", "-i", "main", env={"GIT_SEQUENCE_EDITOR": todo})
    stage(behind, {OWN: "lead's edit"})
    assert OWN in behind.git("commit", "--amend", "-n", code=1).err
    behind.git("rebase", "--continue", by="ana")
    assert FOREIGN in behind.commit({FOREIGN: "at the break"}, "-n", by="ana", code=1).err
    behind.git("reset", "-q", "--hard")
    behind.git("rebase", "--continue")
    assert behind.rev("HEAD~2") == behind.rev("main")
