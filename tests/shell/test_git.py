"""Git commands: the actions that they are reported as, and the files that they name."""

import subprocess

import pytest
from cases import shell_oracle

from taskfence.shell import effects as e
from taskfence.shell.effects import GitAction

ACTIONS = [
    ("git add -A", e.STAGE, {"untracked": True}),
    ("git add . docs", e.STAGE, {"paths": (".", "docs"), "untracked": True}),
    ("git add -u", e.STAGE, {}),
    ("git add -f x.log", e.STAGE, {"paths": ("x.log",), "untracked": True, "ignored": True}),
    ("git add '*.md' tests/*models.py", e.STAGE,
     {"paths": ("*.md", "tests/test_models.py"), "untracked": True}),
    ("git reset", e.UNSTAGE, {}),
    ("git reset HEAD~1", e.UNSTAGE, {}),
    ("git reset docs", e.UNSTAGE, {"paths": ("docs",)}),
    ("git reset -q HEAD docs/api.md", e.UNSTAGE, {"paths": ("docs/api.md",)}),
    ("git restore --staged .", e.UNSTAGE, {"paths": (".",)}),
    ("git rm -r --cached docs", e.UNTRACK, {"paths": ("docs",)}),
    ("git commit -m 'a b'", e.COMMIT, {}),
    ("git commit -qam x", e.COMMIT, {"everything": True}),
    ("git commit -m -a docs", e.COMMIT, {"paths": ("docs",)}),
    ("git commit -i docs -m x", e.COMMIT, {"paths": ("docs",), "target": "include"}),
    ('git commit --amend -m "$(date)"', e.COMMIT, {}),
    ("git reset --hard", e.DISCARD, {}),
    ("git reset --merge origin/main", e.DISCARD, {"target": "origin/main", "staged_only": True}),
    ("git checkout .", e.DISCARD, {"paths": (".",)}),
    ("git checkout v1 -- docs", e.DISCARD, {"paths": ("docs",), "target": "v1"}),
    ("git restore '*.py' :/", e.DISCARD, {"paths": ("*.py", ":/")}),
    ("git restore -s v1 src/", e.DISCARD, {"paths": ("src/",), "target": "v1"}),
    ("git checkout-index -af", e.DISCARD, {"paths": (".",)}),
    ("git switch --orphan pages", e.SWITCH, {"target": "pages"}),
    ("git checkout -f", e.DISCARD, {}),
    ("git switch --discard-changes dev", e.DISCARD, {"target": "dev"}),
    ("git stash", e.STASH, {}),
    ("git stash -u -m pop", e.STASH, {"untracked": True}),
    ("git stash save -a 'my work'", e.STASH, {"untracked": True, "ignored": True}),
    ("git stash push docs", e.STASH, {"paths": ("docs",)}),
    ("git stash -- docs", e.STASH, {"paths": ("docs",)}),
    ("git clean -f", e.CLEAN, {"untracked": True}),
    ("git clean -ffdx src", e.CLEAN,
     {"paths": ("src",), "untracked": True, "ignored": True, "nested": True, "everything": True}),
    ("git clean -fX -e keep", e.CLEAN, {"ignored": True, "excluded": ("keep",)}),
    ("git checkout main", e.SWITCH, {"target": "main", "source": "main"}),
    ("git checkout api", e.SWITCH, {"target": "api", "source": "api"}),
    ("git switch -", e.SWITCH, {"target": "-", "source": "@{-1}"}),
    ("git checkout -b new origin/dev", e.SWITCH, {"target": "origin/dev", "source": "origin/dev"}),
    ("git stash pop", e.TAKE_STASH, {"target": "stash@{0}"}),
    ("git stash drop 2", e.TAKE_STASH, {"target": "stash@{2}", "drops": True}),
    ("git stash branch new stash@{1}", e.TAKE_STASH, {"target": "stash@{1}"}),
    ("git stash apply", e.APPLY_STASH, {"target": "stash@{0}"}),
    ("git merge --continue", e.COMMIT, {}),
    ("git stash clear", e.TAKE_STASH, {"everything": True, "drops": True}),
    ("git worktree remove --force ../w", e.REMOVE_WORKTREE, {"target": "../w", "everything": True}),
    ("git worktree move a b", e.REMOVE_WORKTREE, {"target": "a"}),
    ("git --no-pager merge dev", e.RECORD, {"target": "merge"}),
    ("git push -u origin HEAD", e.RECORD, {"target": "push"}),
]  # fmt: skip


@pytest.mark.parametrize(("command", "kind", "fields"), ACTIONS, ids=[row[0] for row in ACTIONS])
def test_action(command, kind, fields, effects_of, root):
    effects = effects_of(command)
    assert effects.git == [GitAction(kind, str(root), **fields)]
    assert (effects.writes, effects.opaque, effects.bypasses) == ([], [], [])


@pytest.mark.parametrize(
    "command",
    [
        "git add -n .",
        "git commit --dry-run -a",
        "git commit --help",
        "git clean -nfd",
        "git reset --soft HEAD~1",
        "git checkout -b new",
        "git switch -c new",
        "git stash list",
        "git stash show -p",
        "git worktree add ../w",
        "git fetch origin",
        "git rm -n docs/api.md",
        "git mv -n docs manual",
        "git apply --check scripts/fix.patch",
    ],
)
def test_changes_no_file(command, effects_of):
    assert effects_of(command).fields() | {"refs": []} == e.Effects().fields()


@pytest.mark.parametrize(
    ("command", "path", "kind"),
    [
        ("git restore docs/api.md", "docs/api.md", e.RESTORE),
        ("git checkout docs/api.md", "docs/api.md", e.RESTORE),
        ("git checkout HEAD -- docs/api.md", "docs/api.md", e.RESTORE),
        ("git checkout main docs/api.md", "docs/api.md", e.CHANGE),
        ("git -C docs restore --source=HEAD~1 api.md", "docs/api.md", e.CHANGE),
        ("git restore 'src/ui/[id]/page.tsx'", "src/ui/[id]/page.tsx", e.RESTORE),
        ("git restore src/api/theme.json", "src/api/theme.json", e.RESTORE),
    ],
)
def test_a_named_file_is_a_write(command, path, kind, effects_of, root):
    effects = effects_of(command)
    [write] = effects.writes
    assert (write.path, write.kind, effects.git) == (str(root / path), kind, [])


def test_deleted_paths_are_told_from_branches_by_the_index(effects_of, tmp_path):
    root = shell_oracle.build_fixture(tmp_path)
    subprocess.run(["rm", "-r", "docs"], cwd=root, check=True)
    assert effects_of("git checkout docs/api.md", root).writes[0].kind == e.RESTORE
    assert effects_of("git checkout docs", root).git == [GitAction(e.DISCARD, str(root), ("docs",))]


def test_actions_come_in_order_with_their_folders(effects_of, root):
    actions = effects_of("cd src && git -C api add . && git commit -m x").git
    assert [(action.kind, action.cwd) for action in actions] == [
        (e.STAGE, str(root / "src/api")),
        (e.COMMIT, str(root / "src")),
    ]


@pytest.mark.parametrize(
    "command", ["git add $FILES", "cd $X && git add -A", "cd $X && git pull", "git my-alias"]
)
def test_what_is_unknown_and_destroys_nothing_is_only_watched(command, effects_of, root):
    effects = effects_of(command)
    assert (effects.git, effects.writes, effects.opaque) == ([], [], [str(root)])


def test_what_is_unknown_and_destructive_is_passed_on(effects_of, root):
    effects = effects_of("git restore $(mine); cd $X && git stash")
    assert effects.git == [
        GitAction(e.DISCARD, str(root), (e.UNKNOWN,)),
        GitAction(e.STASH, str(root), anywhere=True),
    ]
    assert (effects.writes, effects.opaque) == ([], [str(root)])


@pytest.mark.parametrize(
    "command",
    [
        "gh pr view 12 --json state",
        "gh pr create -d --title checkout --body 'git reset --hard'",
        "gh -R a/b pr merge 12 --squash",
        "gh api repos/a/b/issues -f title=x",
        "gh run watch 5 && gh issue list && gh auth status",
        "rtk gh pr checks",
    ],
)
def test_gh_that_only_talks_to_the_server_is_not_watched(command, effects_of):
    assert effects_of(command) == e.Effects()
