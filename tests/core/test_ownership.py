"""The who-may-write table, row by row, and the actor."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskfence.clients import policy_files
from taskfence.core.actor import generated_name, named, resolve_actor
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project, Terms
from taskfence.core.ownership import Fence, Site
from taskfence.core.records import no_records
from taskfence.core.tasks import resolve_tasks

SHARED = ("CHANGELOG.md", "src/api/schema.json", "uv.lock")
CONTRACTS = {
    "api": Terms("ana", exclusive_paths=("src/api", "both.txt")),
    "ui": Terms("bob", exclusive_paths=("src/ui", "both.txt")),
    "db": Terms("dan", exclusive_paths=("src/db",)),
    "alpha": Terms("eve", exclusive_paths=("main.py",), experiment="speed"),
    "beta": Terms("fay", exclusive_paths=("main.py",), experiment="speed"),
    "later": Terms(exclusive_paths=("docs",)),
}


def board(contracts=CONTRACTS, unowned="allow", **facts):
    records = no_records()
    for task in ("db", "alpha"):
        records["tasks"][task] = {"worktrees": {"here": {"name": task, "path": ""}}}
    records["loans"]["uv.lock"] = {"task": "ui"}
    records["selections"]["rae"] = {"skill": "review", "effect": "read-only"}
    project = Project("lead", shared=SHARED, unowned=unowned)
    tasks = resolve_tasks(contracts, {}, records["tasks"])
    return Board(
        compile_board(
            project, tasks, records, clone="here", client_settings=policy_files(), **facts
        ).get
    )


def reason(name, path, worktree="", ignored=False, rules=None):
    rules = rules or board()
    site = None if worktree is None else Site()
    if site:
        site.worktree, site.ignored = worktree, lambda paths: paths if ignored else ()
    violations = Fence(rules, named(rules, name), site).verdict_on("edit", [path])
    return violations[0].reason if violations else None


@pytest.mark.parametrize(
    ("name", "path", "worktree", "expected"),
    [
        ("ana", ".taskfence/tasks/api.toml", "", "policy_file"),
        ("ana", ".git/hooks/pre-commit", "", "policy_file"),
        ("ana", ".github/hooks/taskfence.json", "", "policy_file"),
        ("ana", ".gitignore", "", None),
        ("lead", ".claude/settings.json", "", None),
        ("ana", "src/api/a.py", "db", "wrong_worktree"),
        ("lead", "README.md", "db", "wrong_worktree"),
        ("dan", "src/db/a.py", "", "wrong_worktree"),
        ("dan", "README.md", "unbound", "wrong_worktree"),
        ("dan", "src/db/a.py", "db", None),
        ("dan", "src/db/a.py", None, None),
        ("dan", "src/api/a.py", "db", "owned_by_other"),
        ("dan", "CHANGELOG.md", "db", "shared_artifact"),
        ("ana", "src/api/schema.json", "", "shared_artifact"),
        ("lead", "src/api/schema.json", "", None),
        ("bob", "uv.lock", "", None),
        ("lead", "uv.lock", "", "shared_artifact"),
        ("ana", "both.txt", "", "ownership_conflict"),
        ("lead", "both.txt", "", "ownership_conflict"),
        ("ANA ", "src/api/a.py", "", None),
        ("lead", "src/api/a.py", "", "owned_by_other"),
        ("", "src/api/a.py", "", "owned_by_other"),
        ("bob", "src/api2/a.py", "", None),
        ("bob", "docs/a.md", "", None),
        ("eve", "main.py", "alpha", None),
        ("fay", "main.py", "", "wrong_worktree"),
        ("fay", "main.py", None, None),
        ("ana", "main.py", "", "owned_by_other"),
        ("rae", "README.md", "", "skill_read_only"),
    ],
)
def test_table(name, path, worktree, expected):
    assert reason(name, path, worktree) == expected


@pytest.mark.parametrize(
    ("housed", "bare", "may_move_head", "may_write"),
    [
        ("claimed", "integrated", False, False),
        ("claimed", "delivered", False, False),
        ("delivered", "integrated", False, True),
        ("delivered", "claimed", True, True),
        ("integrated", "integrated", True, True),
    ],
)
def test_an_owner_with_worktrees_leaves_the_main_head_alone(housed, bare, may_move_head, may_write):
    records = no_records()
    for task, state in (("db", housed), ("api", bare)):
        records["tasks"][task] = {"state": state, "owner": "dan"}
    records["tasks"]["db"]["worktrees"] = {"here": {"name": "db", "path": ""}}
    tasks = resolve_tasks({"db": Terms(), "api": Terms()}, {}, records["tasks"])
    rules = Board(compile_board(Project("lead"), tasks, records, clone="here").get)
    fence = Fence(rules, named(rules, "dan"), Site())
    assert (fence.verdict_on_moving_head() is None) == may_move_head
    assert (fence.judge("README.md") is None) == may_write


def test_an_ignored_file_is_anyones_unless_an_earlier_row_applies():
    assert reason("bob", "src/api/debug.log", ignored=True) is None
    assert reason("dan", "debug.log", ignored=True) is None
    assert reason("bob", "debug.log", "db", ignored=True) == "wrong_worktree"
    assert reason("bob", ".claude/settings.local.json", ignored=True) == "policy_file"


def test_unowned_deny_leaves_the_rest_to_the_integrator():
    rules = board(unowned="deny")
    assert reason("ana", "README.md", rules=rules) == "outside_claim"
    assert reason("lead", "README.md", rules=rules) is None


def test_case_folds_only_where_the_file_system_does():
    assert reason("bob", "SRC/Api/a.py") is None
    assert reason("bob", "SRC/Api/a.py", rules=board(fold_case=True)) == "owned_by_other"
    assert reason("bob", ".TaskFence/project.toml", rules=board(fold_case=True)) == "policy_file"


@given(
    st.lists(st.sampled_from(["src", "api", "ui", "db", "both.txt", "x"]), min_size=1, max_size=3)
)
def test_a_claimed_path_has_one_writer_and_a_broken_contract_leaves_none(segments):
    path, names = "/".join(segments), ["ana", "bob", "dan", "lead", ""]
    writers = [name for name in names if reason(name, path, None) is None]
    assert len(writers) <= 1 if board().claims_on(path) else writers == names
    broken = board(problems={".taskfence/tasks/x.toml": "unreadable"})
    assert {reason(name, path, None, rules=broken) for name in names} == {"contract_broken"}


def test_an_agent_borrows_the_integrators_rights_only_on_an_empty_board():
    def agent(rules, person, name=""):
        return resolve_actor(rules, (name,), lambda: person, is_agent=True, conversation="c")

    assert agent(board({}), "lead").is_integrator
    assert agent(board({}), "lead", generated_name("c")).is_integrator
    assert not agent(board({}), "lead", "ana").is_integrator
    assert not agent(board({}), "ana").is_integrator
    busy = agent(board(), "lead")
    assert (busy.name, busy.is_integrator) == ("", False)
    assert resolve_actor(board(), ("", " "), lambda: "lead").is_integrator


def test_similar_conversations_get_different_names():
    ids = [f"01a2ac34-1f4b-7372-9467-bed33cda{number:04x}" for number in range(3000)]
    assert len(set(map(generated_name, ids))) == len(ids)
