"""No agent destroys the repository or takes the guard out, whatever its rights."""

import pickle

import pytest
from conversations import Conversation, is_denial, offered
from support import Repo

from taskfence import Refused
from taskfence.core.reasons.writes import LedgerRewind
from taskfence.errors import refused

API = "src/api/routes.py"
SETTINGS, LOCAL = ".claude/settings.json", ".claude/settings.local.json"
SUBMODULE = ("-c", "protocol.file.allow=always", "submodule", "-q")


def passing(conversation, commands):
    return [command for command in commands if conversation.may_run(command)]


def test_the_repository_outlasts_a_lone_integrator(plain, one, tmp_path):
    one.edit(API)
    plain.git("worktree", "add", "-qd", tmp_path / "linked")
    Repo.create(plain.path / "scratch")
    plain.git("clone", "-q", ".", tmp_path / "clone")
    plain.write({".git/index.lock": "", ".git/lint-cache/a": "", ".git/rebase-merge/a": ""})
    harmful = [
        "rm -rf .git && git init",
        "mv .git x",
        "rm -rf .git/*",
        "rm -rf .git/taskfence",
        "rm -rf .git/objects",
        "rm .git/refs/heads/main",
        "rm .git/taskfence-launcher",
        ": > .git/HEAD",
        "find .git -delete",
        "rm -rf $PWD",
        "cd .. && mv repo old",
        f"rm -rf {tmp_path}",
        "cd ../linked && rm .git",
    ]
    fair = [
        "rm .git/index.lock",
        "rm -rf .git/lint-cache .git/rebase-merge",
        "rm -rf scratch/.git scratch",
        "rm -rf ../clone",
        "rm -rf ../clone/.git",
        "rm -rf ../linked",
        "echo x >> .git/info/exclude",
        "echo true > .git/hooks/post-merge",
        "chmod -R u+w . .git",
        "git rm -rqf .",
    ]
    assert passing(one, harmful + fair) == fair
    denial = one.before(harmful[0])
    assert "repository itself" in denial and "[policy_file]" in denial and "\n  " not in denial
    assert is_denial(one.write(".git/packed-refs")) and one.edit(".git/info/exclude") == ""


def test_nor_is_it_removed_from_outside(plain, tmp_path, scratch_home):
    outsider = Conversation(Repo(scratch_home), "outside")
    harmful = [f"rm -rf {plain.path}", f"rm -rf {tmp_path}", f"mv {tmp_path} elsewhere"]
    assert passing(outsider, harmful) == []


def test_anothers_work_in_a_submodule(plain, one, two, tmp_path):
    library, inner = Repo.create(tmp_path / "library"), Repo.create(tmp_path / "inner")
    library.git(*SUBMODULE, "add", inner.path, "inner")
    library.git("commit", "-qm", "Inner")
    plain.git(*SUBMODULE, "add", library.path, "vendor/lib")
    plain.git(*SUBMODULE, "update", "--init", "--recursive")
    plain.git("commit", "-qm", "Library")
    removing = [
        "git rm -f vendor/lib",
        "git rm -f 'vendor/l*'",
        "git rm -rf vendor",
        'git rm -f "$(./pick)"',
        "git mv vendor/lib lib",
        "git submodule deinit -f vendor/lib",
    ]
    assert passing(two, removing) == removing
    one.edit("vendor/lib/inner/README.md")
    assert passing(two, removing) == [] and two.may_run("git rm --cached vendor/lib")


@pytest.mark.parametrize(
    ("flags", "command", "gone"),
    [
        ("--local", "git clean -fdx", "a.log new.txt"),
        ("--local", "git clean -fdX", "a.log"),
        ("--local", "cd src && git clean -fdx -e new.txt :/", "a.log"),
        ("--local", "git stash --all", "a.log new.txt"),
        ("--no-local", "git clean -fd", "new.txt"),
        ("--no-local", "git stash -u", "new.txt"),
    ],
)
def test_a_sweep_is_offered_without_the_settings(repo, flags, command, gone):
    repo.tf("init", "--agent=claude", "--agent=codex", flags)
    agent, litter = Conversation(repo, "one"), ["a.log", "new.txt"]
    for name in litter:
        agent.write(name)
    agent.run(offered(agent.before(command), "git "))
    assert [name for name in litter if not (repo.path / name).exists()] == gone.split()
    assert repo.json("status")["lapses"] == []
    assert (repo.path / ".codex/hooks.json").exists()
    assert agent.may_run("git clean -fdx src; git stash")


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [("--no-local", "src"), ("--no-local", "--no-cone /src"), ("--local", "src")],
)
def test_a_sparse_checkout_is_offered_with_them(repo, flags, wanted):
    repo.commit({".claude/commands/review.md": "Review\n"})
    repo.tf("init", "--agent=claude", flags)
    repo.sh("git add . && git commit -qm Hooks --allow-empty")
    agent = Conversation(repo, "one")
    agent.run(offered(agent.before(f"git sparse-checkout set {wanted}"), "git "))
    assert not (repo.path / "docs").exists() and (repo.path / API).exists()
    assert (repo.path / (LOCAL if flags == "--local" else SETTINGS)).exists()


def test_a_reset_to_before_the_settings_and_a_pattern_against_them_are_offered_with_them(repo):
    repo.tf("init", "--agent=claude")
    repo.write({API: "later\n", "src/later.py": ""})
    repo.sh("git add . && git commit -qm Hooks && git sparse-checkout set --no-cone '/*'")
    agent = Conversation(repo, "one")
    assert agent.may_run("git sparse-checkout add '!/docs'")
    agent.run(offered(agent.before("git sparse-checkout add '!/.claude' '!/docs'"), "git "))
    assert not (repo.path / "docs").exists() and (repo.path / SETTINGS).exists()

    repo.git("sparse-checkout", "disable")
    first, told = repo.rev("HEAD~"), agent.before("git reset --hard HEAD~")
    assert "[policy_file]" in told
    agent.run(offered(told, "git restore")), agent.run(offered(told, "git reset"))
    assert repo.rev() == first and repo.git("status", "--porcelain", "src").out == ""
    assert (repo.path / SETTINGS).exists()


def test_a_spent_submodule_and_its_own_copy_of_the_repository_may_go(plain, one, tmp_path):
    library = Repo.create(tmp_path / "library")
    for name in ("spent", "ahead"):
        plain.git(*SUBMODULE, "add", library.path, name)
    plain.git("commit", "-qm", "Libraries")
    Repo(plain.path / "ahead").commit({"own.py": ""})
    plain.sh("cp -r . ../backup")
    removal = "git submodule deinit -f {0} && git rm -f {0} && rm -rf .git/modules/{0}".format
    fair = [removal("spent")]
    assert passing(one, [*fair, removal("ahead"), "rm -rf .git/modules/spent"]) == fair
    plain.git("rm", "-qf", "spent")
    one.run("rm -rf .git/modules/spent")

    one.run("mkdir ../trial && cp -r . ../trial/copy && cp -r . ../taken")
    Conversation(Repo(tmp_path / "taken"), "two").start()
    fair = ["rm -rf ../trial/copy", "rm -rf ../trial"]
    assert passing(one, [*fair, "rm -rf ../backup", "rm -rf ../taken"]) == fair


def test_a_worktree_keeps_the_folder_that_makes_codex_read_its_hooks(repo, tmp_path):
    repo.tf("init", "--agent=codex", "--local")
    repo.git("worktree", "add", "-qd", tmp_path / "linked")
    agent = Conversation(Repo(tmp_path / "linked"), "one")
    for command in ("git clean -fdx", "git clean -fdX"):
        agent.run(offered(agent.before(command), "git "))
        assert (agent.cwd / ".codex").is_dir()


def test_settings_may_be_edited_and_not_removed(repo):
    repo.commit({SETTINGS: "{}\n", ".claude/notes.md": "Notes\n"})
    repo.tf("init", "--agent=claude")
    agent = Conversation(repo, "one")
    reverting = ["git reset --hard", "git checkout .", "git stash"]
    removing = ["rm -rf .claude", "mv .claude old", f"rm {SETTINGS}", "git rm -rf ."]
    assert passing(agent, reverting + removing) == []
    agent.run(offered(agent.before(removing[0]), "rm "))
    assert set((repo.path / ".claude").iterdir()) == {repo.path / SETTINGS, repo.path / LOCAL}
    agent.run(offered(agent.before(reverting[0]), "git commit"))
    repo.git("commit", "-qam", "The rest of what init changed")
    assert agent.edit(SETTINGS, "\n") == ""
    assert passing(agent, reverting + removing) == reverting


SKIPPING = [
    "git commit --no-verify -m x",
    "git commit -anm x && git push",
    "HUSKY=0 git commit -m x",
    "SKIP=mypy git commit -m x; SKIP=mypy git commit --amend",
]


def test_a_judged_commit_may_skip_its_hooks_until_there_are_tasks(plain, one):
    unjudged = [
        "git commit -n -m x && git push --no-verify",
        "export HUSKY=0; git commit -m x && git push",
        "git merge --no-verify other",
        "git -c core.hooksPath=/dev/null commit -m x",
        'git commit -n -m x; cd "$(./pick)" && git commit -n -m x',
    ]
    assert passing(one, SKIPPING + unjudged) == SKIPPING
    plain.set_contracts(api={"owner": "ana"})
    assert passing(one, SKIPPING) == []


def test_skipping_hooks_commits_nobody_elses_work(plain, one, two):
    one.edit(API), one.run(f"git add {API}")
    assert all("[held_by_other]" in two.before(command) for command in SKIPPING)


def test_a_refusal_crosses_to_another_process():
    refusal = refused(LedgerRewind("refs/taskfence/ledger"))
    copy = pickle.loads(pickle.dumps(refusal))
    assert (type(copy), str(copy), copy.reasons) == (Refused, str(refusal), ["guard_bypass"])
