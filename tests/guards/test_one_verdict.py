"""Every door is asked the same seeded questions, and must give the same answers."""

import itertools
import random
import re

import pytest
from conversations import Conversation
from racing import git_wrapper
from support import SWEEP, Repo

import taskfence

PATHS = [
    *("src/api/routes.py", "src/api/new.py", "src/ui/app.js", "src/ui/new file.js", "README.md"),
    *("CHANGELOG.md", "uv.lock", "docs/guide.md", ".claude/settings.json", ".taskfence/notes.md"),
]
IGNORED = ["src/ui/debug.log", "build/out.js"]


def code_in(denial):
    return re.findall(r"\[(\w+)\]$", denial)


def by_json(answer):
    return answer.get("reasons", [])


def by_api(workspace, path):
    try:
        workspace.write(path, "changed\n")
    except taskfence.Refused as refusal:
        return refusal.reasons
    return []


def doors_for_files(tree, workspace, path):
    agent = Conversation(tree, "s", owner="ana")
    return {
        "file tool": code_in(agent.write_denial(path)),
        "shell": code_in(agent.before(f"echo x >> '{path}'")),
        "check": by_json(tree.json("check", path, by="ana", code=None)),
        "api": by_api(workspace, path),
    }


def doors_for_commits(tree, path):
    start = tree.rev()
    tree.write({path: "changed\n"})
    tree.git("add", path)
    answers = {
        "commit in a shell": code_in(
            Conversation(tree, "s", owner="ana").before("git commit -m x")
        ),
        "check staged": by_json(tree.json("check", by="ana", code=None)),
        "commit hook": code_in(tree.git("commit", "-qm", "x", by="ana", code=None).err.strip()),
    }
    tree.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "x", "--allow-empty")
    answers["range"] = by_json(tree.json("check", "--range", "main...HEAD", code=None))
    answers["deliver"] = by_json(tree.json("deliver", "api", "--draft", by="ana", code=None))
    tree.git("reset", "-q", "--hard", start)
    return answers


@pytest.mark.parametrize("seed", range(3 if SWEEP else 2))
def test_every_door_agrees(repo, seed):
    dice = random.Random(seed)
    settings = {"shared": ["CHANGELOG.md", "uv.lock"], "unowned": ("allow", "deny")[seed % 2]}
    repo.make_project(settings, api={"owner": "ana"}, ui={"owner": "bob"})
    repo.tf("lend", "uv.lock", "--to", dice.choice(["api", "ui"]))
    tree, workspace = repo.start("api", by="ana"), taskfence.open(repo.path).workspace("api", "ana")
    seen = set()
    for path in [*dice.sample(PATHS, 5), dice.choice(IGNORED)]:
        answers = doors_for_files(tree, workspace, path)
        answers |= {} if path in IGNORED else doors_for_commits(tree, path)
        assert len(set(map(tuple, answers.values()))) == 1, (path, answers)
        seen.add(bool(answers["check"]))
    assert seen == {True, False}


def test_they_agree_on_the_files_of_merge(repo):
    rules = {"CHANGELOG.md": "union", "src/ui": "numbered", "**/*.json": "keys"}
    repo.make_project(
        {"merge": rules, "unowned": "deny"}, api={"owner": "ana"}, ui={"owner": "bob"}
    )
    tree, workspace = repo.start("api", by="ana"), taskfence.open(repo.path).workspace("api", "ana")
    for path, expected in (
        ("CHANGELOG.md", []),
        ("src/ui/0001_new.sql", []),
        (".claude/settings.json", ["policy_file"]),
    ):
        answers = doors_for_files(tree, workspace, path) | doors_for_commits(tree, path)
        assert list(answers.values()) == [expected] * len(answers), (path, answers)


def test_they_agree_in_a_stopped_merge(shop):
    tree, workspace = shop.start("api", by="ana"), taskfence.open(shop.path).workspace("api", "ana")
    tree.commit({"CHANGELOG.md": "while it was lent\n"}, hooks=False)
    shop.commit({"CHANGELOG.md": "trunk\n", "src/ui/app.js": "trunk\n"}, hooks=False)
    tree.git("merge", "main", code=1)
    for path, expected in (("CHANGELOG.md", []), ("src/ui/app.js", ["owned_by_other"])):
        assert list(doors_for_files(tree, workspace, path).values()) == [expected] * 4


def test_a_stash_that_git_cannot_show_is_not_taken_for_empty(shop, tmp_path):
    shop.write({"src/ui/app.js": "bob's\n"})
    shop.git("stash")
    ana = Conversation(shop, "s", owner="ana")
    failing = 'case "$*" in *"stash show"*) exit 128;; esac; exec "$GIT" "$@"'
    ana.env |= git_wrapper(tmp_path / "bin", failing)
    assert "could not judge this call" in ana.before("git stash drop")


@pytest.mark.parametrize("seed", range(2 if SWEEP else 1))
def test_the_tool_hook_and_the_push_hook_agree_on_forced_pushes(plain, one, two, tmp_path, seed):
    dice, hub = random.Random(seed), Repo.create(tmp_path / "hub.git", "--bare", files={})
    plain.git("remote", "add", "origin", hub.path)
    for number, maker in enumerate(dice.sample([one, two, None], 3)):
        if maker:
            maker.write(f"{number}.txt")
            maker.run(f"git add {number}.txt && git commit -qm Work")
        else:
            plain.commit({f"{number}.txt": "a person's\n"})
    plain.git("push", "-q", "--no-verify", "origin", "HEAD~1:refs/heads/main", "HEAD:topic")
    pushers = [one, two, Conversation(plain, "named", owner="lead")]
    refspecs = ["+HEAD~2:main", "+HEAD~3:main", "+HEAD~1:topic", "+HEAD~3:topic", ":topic"]
    seen = set()
    for pusher, refspec in dice.sample(list(itertools.product(pushers, refspecs)), 6):
        by_tool = pusher.before(command := f"git push origin {refspec}")
        pusher.after(command)
        by_git = plain.git("push", "--dry-run", "origin", refspec, env=pusher.shell_env, code=None)
        assert (bool(by_tool), by_tool in by_git.err) == (by_git.code != 0, True), refspec
        seen.add(bool(by_tool))
    assert seen == {True, False}


def test_they_agree_that_the_repository_is_for_people(plain, one):
    for path, expected in ((".git/packed-refs", ["policy_file"]), (".git/info/exclude", [])):
        answers = (
            code_in(one.write_denial(path)),
            code_in(one.before(f"echo x > {path}")),
            by_json(plain.json("check", path, env=one.shell_env, code=None)),
        )
        assert answers == (expected,) * 3
