import pytest
from support import claim_flags

from taskfence.core.actor import named
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project, Terms, contract_version
from taskfence.core.merge_rules import MergeRule
from taskfence.core.ownership import Fence
from taskfence.git.checkout import require_checkout
from taskfence.merging.numbers import numbered
from taskfence.store.contracts.parser import parse
from taskfence.store.contracts.saved_text import UnreadableText
from taskfence.store.state import State

RULES = {"CHANGELOG.md": "union", "src/ui/app.js": "text", "**/*.toml": "keys", "db": "numbered"}


def test_the_last_rule_wins_and_none_covers_a_policy_file():
    project = Project(merge={"web/a.toml": "text", "**/*.toml": "keys", "web/b.*": {"run": "make"}})
    board = Board(compile_board(project, {}, {"loans": {}, "selections": {}}).get)

    assert board.merge_rule("web/a.toml") == MergeRule("**/*.toml", "keys")
    assert board.merge_rule("web/b.toml") == MergeRule("web/b.*", "run", "make")
    assert board.merge_rule(".taskfence/project.toml") is board.merge_rule("web/c.js") is None


def test_only_a_task_that_works_apart_comes_before_shared_and_claims(shop):
    shop.set_contracts({"merge": RULES, "unowned": "deny"})
    paths = ["CHANGELOG.md", "src/ui/app.js", "db/0001_a.sql"]
    refusal = shop.json("check", *paths, by="ana", code=1)
    assert set(refusal["reasons"]) == {"shared_artifact", "owned_by_other", "outside_claim"}
    assert [hint["argv"] for hint in refusal["hints"]] == [["taskfence", "start", "api"]]

    tree = shop.start("api", "ana")

    tree.tf("check", *paths, by="ana")
    assert tree.json("check", *paths, by="bob", code=1)["reasons"] == ["wrong_worktree"]
    policy = tree.json("check", ".taskfence/project.toml", by="ana", code=1)
    assert policy["reasons"] == ["policy_file"]
    board = State(require_checkout(str(shop.path))).board
    assert all(map(Fence(board, named(board, "stranger")).judge, paths))


def test_who_and_the_brief_know_the_rules_and_the_defaults(repo):
    settings = {"merge": RULES, "shared": ["CHANGELOG.md", "go.sum"]}
    repo.set_contracts(settings | {"defaults": {"acceptance": "true"}}, api={"owner": "ana"})

    rows = repo.json("who", "CHANGELOG.md", "db/1.sql", "go.sum")["paths"]
    brief = repo.json("brief", by="cy")

    assert [row["merge"] for row in rows] == ["union", "numbered", None]
    assert "ui/  unowned; any task may change it" in repo.tf("who", "--tree").out
    assert "**/*.toml, db. Shared, written only by lead: go.sum\n" in brief["text"]
    assert brief["next"] == 'taskfence claim TASK --path PATH --stop "..."'


def test_a_claim_that_names_such_a_file_blocks_nobody(shop):
    shop.set_contracts({"merge": RULES})

    for task in ("cy", "di"):
        flags = claim_flags(f"src/{task}", "CHANGELOG.md", "src/ui/app.js", "db")
        shop.tf("claim", task, *flags, by=task)

    refusal = shop.json("claim", "ed", *claim_flags("src/ui/other.js"), by="ed", code=1)
    assert refusal["reasons"] == ["exclusive_path_already_claimed"]


def test_the_rules_change_a_contracts_version_only_where_there_are_some():
    assert contract_version(Project(), Terms()) == "618775e6978c1e37"
    assert contract_version(Project(merge=RULES), Terms()) != contract_version(Project(), Terms())


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('"a.json" = "key"', 'expected "text", "union", "keys", "numbered" or { run'),
        ('"a.lock" = { run = " " }', 'or { run = "COMMAND" }'),
        ('"a.lock" = "run"', 'or { run = "COMMAND" }'),
        ('package.json = "keys"', "put the path in quotes"),
        ('validate = ["make test"]', "the setting validate is inside this table"),
        ('"../a" = "text"', "holds '..'"),
        ('"a" = "text"\n"./a" = "union"', "listed twice"),
    ],
)
def test_a_bad_rule_is_explained(lines, cause):
    with pytest.raises(UnreadableText) as fault:
        parse("project", f'integrator = "lead"\n[merge]\n{lines}\n'.encode())
    assert cause in str(fault.value)


def test_rules_are_tidied():
    text = b'integrator = "lead"\n[merge]\n"./context" = " Union"\nshared = { run = "make" }\n'
    assert parse("project", text)["merge"] == {"context": "union", "shared": {"run": "make"}}


@pytest.mark.parametrize(
    ("path", "slot"),
    [
        ("db/0002_404_page.py", ("db/", (2,))),
        ("db/20240115_users/up/1.sql", ("db/", (20240115,))),
        ("db/2024_01_15_0930_2fa.php", ("db/", (2024, 1, 15, 930))),
        ("db/pg/V1_2__users.sql", ("db/pg/", (1, 2))),
        ("2d/v2/7.sql", ("2d/v2/", (7,))),
        ("db/views.sql", None),
        ("src/1.py", None),
    ],
)
def test_a_files_number(path, slot):
    project = Project(merge={"db": "numbered", "*/v2": "numbered"})
    board = Board(compile_board(project, {}, {"loans": {}, "selections": {}}).get)
    entry = numbered(board, path)
    assert (entry and entry.slot) == slot
