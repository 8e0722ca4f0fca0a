import re

import pytest
from delivering import commit, on_branch
from support import Repo

from taskfence.store.contracts.parser import parse

RULES = {
    "{CHANGELOG,NEWS}.md": "union",
    "app/[id] é?/": "union",
    "**/*.{json,toml}": "keys",
    "plain.json": "text",
    "lock": {"run": "make lock"},
}


def diverge(repo, base, ours, theirs):
    """Leaves the checkout on the branch `ours`."""
    commit(repo, base)
    on_branch(repo, "theirs", theirs)
    on_branch(repo, "ours", ours)


@pytest.mark.parametrize("verb", ["merge", "rebase"])
def test_the_rules_serve_as_soon_as_they_are_committed(shop, verb):
    def side(name):
        texts = dict.fromkeys(["CHANGELOG.md", "app/[id] éß/a b.txt"], f"{name}\n")
        texts["lock"] = "a 1\nb 1\n".replace(f"{name} 1", f"{name} 2")
        return texts | {"web/p.json": f'{{"{name}": 1}}\n', "p.toml": f'list = ["{name}"]\n'}

    base = side("base") | {"web/p.json": "{}\n", "p.toml": "list = []\n"}
    diverge(shop, base, side("a"), side("b"))
    shop.git("switch", "-q", "main")
    shop.set_contracts({"merge": RULES})
    shop.git("reset", "-q", "--soft", "HEAD^")
    shop.git("commit", "-qm", "Rules", by="lead")
    shop.git("switch", "-q", "ours")

    result = shop.git(verb, "theirs", by="lead", cwd="src")

    assert "both sides changed lock" in result.err and "\n  make lock\n" in result.err
    assert shop.read("lock") == "a 2\nb 2\n"
    assert shop.read("web/p.json") == '{"a": 1, "b": 1}\n'
    assert shop.read("p.toml") == 'list = ["a", "b"]\n'
    for path in ("CHANGELOG.md", "app/[id] éß/a b.txt"):
        assert sorted(shop.read(path).split()) == ["a", "b"]
    assert shop.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("verb", ["merge", "rebase", "cherry-pick"])
def test_a_pin_is_kept_or_git_stops(shop, verb):
    shop.set_contracts({"merge": RULES})
    shop.tf("brief")
    diverge(shop, *({"lock": text} for text in ("a 1\nb 1\n", "a 2\nb 1\n", "a 1\nb 2\n")))
    on_branch(shop, "rival", {"lock": "a 3\nb 1\n"})

    stopped = shop.git(verb, "ours", by="lead", code=1)

    assert "lock was not joined" in stopped.err and "\n  make lock\n" in stopped.err
    assert {"a 2", "a 3"} <= set(shop.read("lock").splitlines())
    shop.git(verb, "--abort")
    shop.git(verb, "theirs", by="lead")
    assert shop.read("lock") == "a 3\nb 2\n"


def test_what_no_rule_joins_is_an_ordinary_conflict(shop):
    shop.set_contracts({"merge": RULES})
    shop.tf("brief")
    base = '{\n"a": 1,\n"b": 1,\n"c": 1,\n"d": 1\n}\n'
    others = ["broken.json", "plain.json", ".claude/settings.json"]
    ours = {"twice.json": base.replace("{", '{\n"n": "ours",')} | dict.fromkeys(others, '["ours"]')
    theirs = {"twice.json": base.replace("\n}", ',\n"n": "theirs"\n}')}
    theirs |= dict.fromkeys(others, '["theirs"]') | {"broken.json": '["theirs"'}
    diverge(shop, dict.fromkeys(others, "[]") | {"twice.json": base}, ours, theirs)

    result = shop.git("merge", "theirs", code=1)

    assert "twice.json was not joined by its rule: two values for n" in result.err
    assert shop.git("diff", "--name-only", "--diff-filter=U").out.split() == sorted(ours)
    for path in ours:
        assert re.search(r'<<<<<<<.*"ours".*"theirs".*>>>>>>>', shop.read(path), re.S), path


@pytest.mark.parametrize("how", ["pull, then merge", "pull --rebase"])
def test_rules_that_arrive_by_a_pull(shop, tmp_path, how):
    shop.git("clone", "-q", shop.path, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.tf("init")
    on_branch(clone, "mine", {"CHANGELOG.md": "mine\n"})
    shop.set_contracts({"merge": RULES})
    commit(shop, {"CHANGELOG.md": "theirs\n"})

    if how == "pull --rebase":
        clone.git("pull", "--rebase", "origin", "main", by="lead")
    else:
        clone.sh("git switch main && git pull && git switch mine && git merge main", by="lead")

    assert sorted(clone.read("CHANGELOG.md").split()) == ["mine", "theirs"]


def test_the_driver_goes_with_the_rules_and_with_uninstall(repo):
    repo.write({".git/info/attributes": "*.bin -diff", ".git/hooks/post-merge": "mine"})
    repo.make_project()

    def traces():
        driver = repo.git("config", "merge.taskfence.driver", code=None).out
        return repo.read(".git/info/attributes") != "*.bin -diff", bool(driver)

    assert traces() == (False, True)
    for settings, expected in (({"merge": RULES}, True), ({}, False), ({"merge": RULES}, True)):
        repo.set_contracts(settings)
        repo.tf("status")
        assert traces() == (expected, True)
    repo.tf("uninstall")
    repo.set_contracts({"merge": RULES | {"more": "union"}})
    repo.tf("status")
    assert traces() == (False, False)
    assert repo.read(".git/hooks/post-merge") == "mine"
    assert not (repo.path / ".git/hooks/post-commit").exists()
    repo.tf("init")
    assert traces() == (True, True)


def test_rules_that_taskfence_commits_serve_at_once(shop):
    shop.set_contracts({"merge": RULES})
    shop.git("reset", "-q", "HEAD^")
    shop.tf("commit", "--of", "person", "-m", "Rules", by="lead")
    assert "merge=taskfence" in shop.read(".git/info/attributes")


def test_without_taskfence_git_merges_as_text(shop):
    shop.set_contracts({"merge": RULES})
    shop.tf("brief")
    diverge(shop, *({"NEWS.md": f"{text}\n"} for text in ("base", "ours", "theirs")))
    (shop.path / ".git/taskfence-launcher").unlink()

    shop.git("merge", "theirs", code=1)

    assert shop.read("NEWS.md") == "<<<<<<< ours\nours\n=======\ntheirs\n>>>>>>> theirs\n"


def test_init_proposes_the_rules_that_fit(repo):
    found = ["package.json", "package-lock.json", "my api/uv.lock", "db/migrations/0001_a.sql"]
    repo.write(dict.fromkeys([*found, "build/package.json", "docs/migrations/guide.md"], ""))

    repo.tf("init")

    text = repo.read(".taskfence/project.toml")
    assert "merge" not in parse("project", text.encode())
    assert parse("project", re.sub(r'(?m)^# (?=["\[])', "", text).encode())["merge"] == {
        "CHANGELOG.md": "union",
        "package.json": "keys",
        "package-lock.json": {"run": "npm install --package-lock-only"},
        "my api/uv.lock": {"run": "cd './my api' && uv lock"},
        "db/migrations": "numbered",
    }
