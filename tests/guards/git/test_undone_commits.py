"""An agent's commit does not undo others' commits by accident, and may do so on purpose."""

import pytest
from conversations import is_denial, offered

ROUTES, GUIDE, NEW = "src/api/routes.py", "docs/guide.md", "src/api/new.py"
LINES = "".join(f"line {number}\n" for number in range(9))
NO_HOOKS = "git -c core.hooksPath=/dev/null"
COMMIT = "git commit -qm Mine"


def last_commit(repo):
    return repo.git("show", "--format=", "--name-only").out.split()


def commit_through_another_index(repo):
    repo.write({NEW: "new\n", ROUTES: "theirs\n"})
    repo.sh(
        "export GIT_INDEX_FILE=.git/own-index; git read-tree HEAD && git add src && "
        f"{NO_HOOKS} commit -qm 'Add a route'"
    )


@pytest.fixture
def behind(plain):
    """On a branch with two commits. Since it began, main has changed the same file and another."""
    plain.commit({GUIDE: LINES}, hooks=False)
    plain.git("switch", "-qc", "feature")
    plain.commit({GUIDE: LINES + "feature\n"}, hooks=False)
    plain.commit({"feature.py": "feature\n"}, hooks=False)
    plain.git("switch", "-q", "main")
    plain.commit({GUIDE: "main\n" + LINES, NEW: "new\n"}, hooks=False)
    plain.git("switch", "-q", "feature")
    return plain


def test_a_stale_index_is_refused_at_both_doors_and_mended(plain, one):
    commit_through_another_index(plain)
    one.edit(GUIDE), one.edit(ROUTES, "not staged\n")
    for fair in (f"git commit -qm Mine {GUIDE}", f"git add -A && {COMMIT}"):
        assert one.may_run(fair), fair
    assert NEW in one.before("git commit -am Mine")
    one.run(f"git add {GUIDE}")
    told = one.before(COMMIT)
    assert f'("Add a route"), which you did not make, in {NEW}, {ROUTES}' in told
    assert plain.sh(COMMIT, env=one.shell_env, code=1).err.strip() == told
    one.run(f"{offered(told, 'git restore')} && {COMMIT}")
    assert last_commit(plain) == [GUIDE]
    assert plain.git("status", "--porcelain").out == f" M {ROUTES}\n"


def test_a_soft_reset_onto_a_branch_that_has_moved_is_refused_and_mended(behind, one):
    assert f"in {GUIDE}, {NEW}" in one.before(f"git reset --soft main && {COMMIT}")
    one.run("git reset -q main")
    assert is_denial(one.before(f"git add -A && {COMMIT}"))
    one.run("git add -A")
    told = one.before(COMMIT)
    one.run(f"{offered(told, 'git reset --soft')} && {COMMIT} && git rebase -q main")
    assert last_commit(behind) == [GUIDE, "feature.py"]
    assert (behind.read(GUIDE), behind.read(NEW)) == (f"main\n{LINES}feature\n", "new\n")


def test_a_branch_that_was_moved_from_elsewhere_is_refused_and_mended(behind, one):
    behind.git("switch", "-qc", "old", "main~")
    behind.git("update-ref", "refs/heads/old", "main")
    one.write("mine.py")
    told = one.before(f"git add mine.py && {COMMIT}")
    one.run(offered(told, "git read-tree"))
    one.run(f"git add mine.py && {COMMIT}")
    assert (last_commit(behind), behind.read(NEW)) == (["mine.py"], "new\n")


def test_squashing_passes_if_nothing_is_undone(behind, one):
    assert one.may_run(f"git reset --soft HEAD~2 && {COMMIT}")
    behind.git("branch", "-f", "main", "feature~2")
    behind.sh(
        f"git switch -q main && git merge -q --squash feature && {NO_HOOKS} commit -qm Landed"
    )
    behind.git("switch", "-q", "feature")
    behind.commit({GUIDE: LINES + "feature, reworded\n"}, hooks=False)
    one.run(f"git reset --soft main && {COMMIT}")
    assert last_commit(behind) == [GUIDE]


def test_an_amend_may_be_taken_back(behind, one):
    one.edit("feature.py")
    one.run(f"git commit -qa --amend --no-edit && git reset --soft HEAD@{{1}} && {COMMIT}")
    assert last_commit(behind) == ["feature.py"]


def test_what_is_undone_on_purpose_passes(behind, one):
    one.run("git reset -q --hard main")
    for undoing in (
        "git revert -n HEAD",
        f"git checkout HEAD~ -- {GUIDE} && git rm -q {NEW}",
        f"git rm -q --cached {NEW} && git reset -q HEAD~ -- {GUIDE}",
    ):
        one.run(undoing)
        assert one.may_run(COMMIT), undoing
        behind.git("reset", "-q", "--hard")
    one.run(f"git checkout HEAD~ -- {GUIDE}"), one.edit(GUIDE)
    assert one.may_run(COMMIT)
    behind.git("reset", "-q", "--hard")
    behind.git("rm", "-q", NEW)
    one.run(COMMIT)
    assert last_commit(behind) == [NEW]


def test_a_person_may_commit_from_a_stale_index_and_an_agent_after_take(plain, one):
    commit_through_another_index(plain)
    one.follow(one.before(COMMIT), "taskfence take")
    assert one.may_run(COMMIT)
    plain.sh(COMMIT)
    assert last_commit(plain) == [NEW, ROUTES]


def test_a_conflict_is_not_taken_for_a_stale_index(plain, one):
    plain.commit({NEW: "first\n"}, hooks=False)
    plain.sh(f"echo stashed > {NEW} && git stash -q")
    plain.commit({NEW: "second\n"}, hooks=False)
    plain.sh("git stash pop", code=1)
    assert "would undo" not in one.before(COMMIT)
