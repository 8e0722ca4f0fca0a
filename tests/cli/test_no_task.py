"""Somebody who has planned nothing never reads the words of planning."""

import re

import pytest
from conversations import Conversation, script

API = "src/api/routes.py"
PLANNING = re.compile(r"integrat\w*|\bclaim\w*|\blead\b|\btasks?\b|\bunowned\b", re.I)


@pytest.mark.parametrize("set_up", [("init", "--agent=claude"), ("init", "--global")])
def test_nothing_speaks_of_integrators_claims_or_lead(repo, set_up):
    said = [repo.tf(*set_up).text, repo.tf(*set_up).text, repo.tf("status").text]
    if "--global" not in set_up:
        repo.git("add", "."), repo.git("commit", "-qm", "Add taskfence")
    one, two = Conversation(repo, "one"), Conversation(repo, "two", "codex")
    said += [one.start(), one.prompt("Add a cart"), one.write(API), one.edit("CHANGELOG.md")]
    said += [one.write("own.py"), one.run("git add own.py && git commit -qm Own")]
    said += [two.start(), two.run("echo '- Search' >> CHANGELOG.md")]
    refused = ["git reset --hard", "git commit -am x", "git commit --amend -m x", "rm -rf .git"]
    for command in (*refused, f"echo x > {API}", "taskfence uninstall"):
        said.append(two.before(command))
        assert "refused" in said[-1], command
        two.after(command)
    said += [two.run(script(f"date > {API}")), one.news(), two.tf("brief").text]
    said += [repo.tf("commit", "--of", "person", "-m", "x", code=1).text]
    said += [repo.tf("check").text, repo.tf("check", "README.md").text]
    said += [repo.git("commit", "-am", "All of it").text]
    looks = ["status", "log", "brief", "saves", "doctor", "who --tree", f"who {API} .taskfence"]
    said += [repo.tf(*each.split(), code=None).text for each in looks]
    lines = "\n".join(said).replace(str(repo.path.parent), "").splitlines()
    assert [line for line in lines if PLANNING.search(line)] == []
    assert 'claude-1 "Add a cart"  changed' in said[-6] and "codex-1" in said[-7]


def test_the_first_task_says_who_lead_is(repo):
    assert "init --global" in repo.tf("status", code=2).err.splitlines()[2]
    repo.tf("init"), repo.git("add", "."), repo.git("commit", "-qm", "Add taskfence")
    assert "You are lead, the integrator that" in repo.tf("claim", "api", "--path", API).out
    assert "You are" not in repo.tf("claim", "ui", "--path", "src/ui").out
    assert "main  you are lead, the integrator\n" in repo.tf("status").out
