"""The rules in `integrate`. Those marked `packages` use real package managers."""

import json
import os
import tomllib

import pytest
from delivering import TASKS, commit, delivered, integrate, refused_integration, run_hints, verdict
from support import Repo

PACKAGE = '{\n  "name": "shop",\n  "version": "1.0.0",\n  "dependencies": {}\n}\n'
PYPROJECT = (
    '[project]\nname = "shop"  # ours\nversion = "1"\nrequires-python = ">=3.11"\n'
    "dependencies = []\n"
)
RULES = {"CHANGELOG.md": "union", "migrations": "numbered"}


def four_tasks(repo, manifest, lock, make_lock, add, dependencies, validate):
    """Each adds a dependency, a changelog line and the same next migration, behind git's hooks."""
    repo.write(manifest | {"migrations/0001_start.sql": "", ".gitignore": "node_modules\n.venv\n"})
    repo.sh(f"{make_lock} && git add -A && git commit -qm Start")
    rules = RULES | dict.fromkeys(manifest, "keys") | {lock: {"run": make_lock}}
    settings = {"merge": rules, "shared": list(rules), "unowned": "deny", "validate": [validate]}
    repo.make_project(settings, **{name: {"owner": name} for name in dependencies})
    for name in dependencies:
        tree = repo.start(name, name)
        tree.sh(add.format(name))
        log = tree.read("CHANGELOG.md").replace("Unreleased\n", f"Unreleased\n- Use {name}\n")
        tree.write({"CHANGELOG.md": log, f"migrations/0002_{name}.sql": f"-- {name}\n"})
        tree.sh("git add -A && git commit -qm Work", by=name)
        tree.tf("deliver", name, by=name)
    assert {
        path for each in repo.json("conflicts", code=1)["conflicts"] for path in each["paths"]
    } == {f"migrations/0002_{name}.sql" for name in dependencies}

    while (answer := integrate(repo, *dependencies, code=None))["status"] == "state_conflict":
        run_hints(repo, answer["hints"], by=answer["task"])

    assert answer["status"] == "integrated_snapshot_ready", answer
    assert all(repo.read("CHANGELOG.md").count(f"- Use {name}\n") == 1 for name in dependencies)
    assert sorted(os.listdir(repo.path / "migrations"))[1:] == [
        f"000{number}_{name}.sql" for number, name in enumerate(dependencies, 2)
    ]
    assert repo.git("status", "--porcelain").out == ""


def test_four_tasks_need_no_person(repo):
    make_lock = 'grep -o \'"[a-z]*": "1"\' package.json | sort | cksum > lock'
    add = 'sed -i.log \'s/{{}}/{{ "{}": "1" }}/\' package.json && rm *.log && ' + make_lock
    validate = f"{make_lock} && git diff --exit-code"

    four_tasks(repo, {"package.json": PACKAGE}, "lock", make_lock, add, "dcba", validate)

    assert repo.read("package.json") == PACKAGE.replace(
        "{}", '{ "a": "1", "b": "1", "c": "1", "d": "1" }'
    )


@pytest.mark.packages
def test_four_tasks_with_npm(repo):
    names = ["ms", "debug", "picocolors", "semver"]
    make_lock, add = (f"npm install --package-lock-only --no-audit{end}" for end in ("", " {}"))
    validate = "npm ci --no-audit --ignore-scripts && npm ls --all"

    four_tasks(
        repo, {"package.json": PACKAGE}, "package-lock.json", make_lock, add, names, validate
    )

    assert list(json.loads(repo.read("package.json"))["dependencies"]) == sorted(names)
    locked = json.loads(repo.read("package-lock.json"))["packages"]
    assert {f"node_modules/{name}" for name in names} <= locked.keys()


@pytest.mark.packages
def test_four_tasks_with_uv(repo):
    names = ["six", "idna", "attrs", "click"]
    validate = f"uv run --locked python -c 'import {', '.join(names)}'"
    manifest = {"pyproject.toml": PYPROJECT}

    four_tasks(repo, manifest, "uv.lock", "uv lock", "uv add --no-sync {}", names, validate)

    listed = tomllib.loads(repo.read("pyproject.toml"))["project"]["dependencies"]
    assert [each.partition(">")[0] for each in listed] == sorted(names)
    assert '"shop"  # ours' in repo.read("pyproject.toml")
    locked = tomllib.loads(repo.read("uv.lock"))["package"]
    assert {each["name"] for each in locked} >= set(names)


def two_deliveries(repo, rules, base, ours, theirs):
    commit(repo, base)
    repo.set_contracts({"merge": rules}, **TASKS)
    return delivered(repo, files=ours), delivered(repo, "ui", "bob", theirs)


@pytest.mark.parametrize(
    ("theirs", "cause"), [('{"a": 2}', "two values for a"), ('{"b": 2', "does not parse")]
)
def test_what_keys_cannot_join_is_an_ordinary_conflict(repo, theirs, cause):
    files = ({"p.json": text} for text in ("{}", '{"a": 1}', theirs))
    two_deliveries(repo, {"p.json": "keys"}, *files)

    answer = refused_integration(repo, "api", "ui")

    assert (*verdict(answer), answer["paths"]) == ("state_conflict", "merge_conflict", ["p.json"])
    assert cause in answer["message"]


def test_a_failing_command_leaves_the_trunk_where_it_was(repo):
    files = ({"lock": text} for text in ("base\n", "ana\n", "bob\n"))
    two_deliveries(repo, {"lock": {"run": "echo half > lock; echo no network; exit 7"}}, *files)

    answer = refused_integration(repo, "api", "ui")

    assert verdict(answer) == ("state_conflict", "merge_command_failed")
    assert "exited 7.\n  | no network" in answer["message"]


def test_a_command_starts_from_both_sides_and_only_its_own_files_are_kept(repo):
    command = 'tr -d " " < "$1" > x; mv x "$1"; echo > README.md; touch stray; git add -A'
    files = ({"web/lock": text} for text in ("{}", '{"a": 1}', '{"b": 2}'))
    two_deliveries(repo, {"**/lock": {"run": command}}, *files)

    integrate(repo, "api", "ui")

    assert (repo.read("web/lock"), repo.read("README.md")) == ('{"a":1,"b":2}', "# Shop\n")
    assert not (repo.path / "stray").exists()


def test_a_pin_beside_the_trunks_change_is_kept(repo):
    files = ({"lock": text} for text in ("a 1\nb 1\n", "a 2\nb 1\n", "a 1\nb 2\n"))
    two_deliveries(repo, {"lock": {"run": "true"}}, *files)

    integrate(repo, "api", "ui")

    assert repo.read("lock") == "a 2\nb 2\n"


@pytest.mark.parametrize(
    ("ours", "theirs", "command"),
    [
        ("a 2\nb 1\nsum 0\n", "a 3\nb 1\nsum 0\n", "true"),
        ("a 1\nb 1\nsum 1\n", "a 1\nb 2\nsum 2\n", "printf 'a 1\\nb 1\\nsum 3\\n' > lock"),
        ("a 1\nb 1\nc 1\nsum 0\n", "a 1\nb 1\nd 1\nsum 0\n", "true"),
    ],
)
def test_a_pin_that_the_command_would_drop_is_a_conflict(repo, ours, theirs, command):
    files = ({"lock": text} for text in ("a 1\nb 1\nsum 0\n", ours, theirs))
    two_deliveries(repo, {"lock": {"run": command}}, *files)

    answer = refused_integration(repo, "api", "ui")

    assert (*verdict(answer), answer["paths"]) == ("state_conflict", "merge_conflict", ["lock"])
    assert "would drop the task's change" in answer["message"]


def test_a_file_that_a_rebase_left_out_of_date_is_made_again(repo):
    rules = {"p.json": "keys", "lock": {"run": "cp p.json lock"}}
    files = (dict.fromkeys(rules, text) for text in ("{}", '{"a": 1}', '{"b": 2}'))
    _, tree = two_deliveries(repo, rules, *files)
    integrate(repo, "api")
    tree.git("reset", "-q", "--hard", "main")
    commit(tree, {"p.json": '{"a": 1, "b": 2}'})
    tree.tf("deliver", "ui", by="bob")

    integrate(repo, "ui")

    assert repo.read("lock") == '{"a": 1, "b": 2}'


def test_the_brief_leads_to_a_free_number(repo):
    ours, theirs = {"db/0002_a.sql": "a"}, {"db/0002_b.sql": "b"}
    _, tree = two_deliveries(repo, {"db": "numbered"}, {"db/0001_start.sql": ""}, ours, theirs)
    integrate(repo, "api")
    refused_integration(repo, "ui")

    hints = tree.json("brief", by="bob")["hints"]
    run_hints(tree, [hint for hint in hints if hint["purpose"] == "Next"], by="bob")

    integrate(repo, "ui")
    assert repo.read("db/0003_b.sql") == "b"


def test_a_taken_number_does_not_slip_in_with_a_merge_of_the_trunk(repo):
    ours = {"db/V1_2__a.up.sql": "a", "db/V1_1__start.down.sql": "d"}
    theirs = {"db/V1_2__b.up.sql": "b", "db/V1_2__b.down.sql": "c", "db/V1_3__c.sql": "e"}
    _, tree = two_deliveries(repo, {"db": "numbered"}, {"db/V1_1__start.sql": ""}, ours, theirs)
    integrate(repo, "api")
    tree.git("merge", "main")
    tree.tf("deliver", "ui", by="bob")

    run_hints(repo, refused_integration(repo, "ui")["hints"], by="bob")

    integrate(repo, "ui")
    assert Repo(repo.path / "db").sh("ls V1_4*").out == "V1_4__b.down.sql\nV1_4__b.up.sql\n"
