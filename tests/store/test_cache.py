"""Nothing that happens to the cache may change a verdict."""

import json
import random
import shutil
from pathlib import Path

import pytest
from racing import git_wrapper
from support import claim_flags, task_toml

import taskfence
from taskfence.core.actor import named
from taskfence.git.checkout import require_checkout
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.store.cache.board import open_board
from taskfence.system import storage

HEAVY = {
    "click",
    "pydantic",
    "rich",
    "typing",
    "dataclasses",
    "subprocess",
    "re",
    "json",
    "pathlib",
}


def verdicts(repo):
    guarded = GuardedCheckouts().require(str(repo.path))
    fence = guarded.fence(named(guarded.board, "ana"))
    paths = ["src/api/a", "src/ui/a", "docs/a", "CHANGELOG.md", "free"]
    return [(violation := fence.judge(path)) and violation.reason for path in paths]


EXPECTED = [None, "owned_by_other", "owned_by_other", "shared_artifact", None]


@pytest.fixture
def busy(shop):
    shop.tf("claim", "docs", *claim_flags("docs"), by="cy")
    assert verdicts(shop) == EXPECTED
    return shop


def test_truncation_and_flipped_bits_change_no_verdict(busy):
    cache, chance = busy.path / ".git/taskfence/snapshot", random.Random(1)
    sound = cache.read_bytes()
    for number in range(40):
        damaged = bytearray(sound[: chance.randrange(len(sound))] if number % 4 == 0 else sound)
        if number % 4:
            damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        cache.write_bytes(damaged)
        assert verdicts(busy) == EXPECTED


def test_damage_to_all_local_files_changes_no_verdict(busy):
    folder = busy.path / ".git/taskfence"
    for file in [path for path in folder.rglob("*") if path.is_file()]:
        file.write_bytes(b"garbage" * 50)
    assert verdicts(busy) == EXPECTED
    shutil.rmtree(folder)
    folder.write_text("a file, so that nothing can be stored below it")
    assert verdicts(busy) == EXPECTED
    busy.commit({"src/api/a.py": ""}, by="ana")
    busy.tf("release", "docs", by="cy")
    busy.tf("check", "docs/a", by="ana")
    assert busy.task("docs")["state"] == "open"


def test_a_copy_of_the_repository_does_not_use_the_originals_files(busy, tmp_path):
    busy.start("ui", "bob")
    shutil.copytree(busy.path, tmp_path / "copy")
    copy = type(busy)(tmp_path / "copy")
    assert copy.task("ui")["worktree"]["missing"]
    copy.git("update-ref", "-d", "refs/taskfence/ledger")
    assert verdicts(copy)[2] is None
    assert verdicts(busy) == EXPECTED


def run_hook(repo, name, stdin="", env=None):
    """What the hook imported, as the installed launcher starts it."""
    code = (
        "import os, sys; sys.path.append(sys.argv.pop(1)); from taskfence.launch import run_hook;"
        "code = run_hook(sys.argv[1]); print(*sys.modules, file=sys.stderr); sys.exit(code)"
    )
    package_parent = taskfence.__path__[0] + "/.."
    result = repo.run(
        "python", "-ES", "-c", code, package_parent, name, stdin=stdin, by="ana", env=env
    )
    assert result.out == ""
    return set(result.err.split())


def tool_call(tool, event="PreToolUse", **arguments):
    return json.dumps(
        {"session_id": "s", "hook_event_name": event, "tool_name": tool, "tool_input": arguments}
    )


def test_the_allow_path_imports_nothing_heavy_even_after_a_commit(busy):
    busy.commit({"README.md": "moved on\n"}, hooks=False)
    busy.write({"src/api/a.py": ""})
    busy.git("add", "src")
    commands = [
        "ls",
        "pytest -q",
        "sed -i s/a/b/ src/api/a.py",
        "git add src && git commit -m x",
        "rm -r build",
    ]
    imported = run_hook(busy, "claude", tool_call("Write", file_path="src/api/a.py"))
    imported |= run_hook(busy, "pre-commit")
    for command in commands:
        imported |= run_hook(busy, "claude", tool_call("Bash", command=command))
    imported |= run_hook(busy, "claude", tool_call("Bash", "PostToolUse", command="pytest -q"))
    assert "taskfence.core.ownership" in imported
    assert imported & HEAVY == set()


def test_a_current_cache_needs_no_git_and_a_new_event_no_parser(busy, tmp_path):
    write = tool_call("Write", file_path="src/api/a.py")
    run_hook(busy, "claude", write, env=git_wrapper(tmp_path / "bin", "exit 128"))
    busy.git("update-ref", "-d", "refs/taskfence/ledger")
    assert run_hook(busy, "claude", write) & {"pydantic", "tomllib", "taskfence.store.state"} == {
        "taskfence.store.state"
    }
    busy.commit({".taskfence/tasks/db.toml": task_toml("db", owner="dan")}, hooks=False)
    assert "pydantic" in run_hook(busy, "claude", write)


def test_the_cache_knows_the_ledgers_head(busy):
    cached = open_board(require_checkout(str(busy.path)))
    assert cached.ledger == busy.rev("refs/taskfence/ledger")


class Installation:
    """A copy of the package, which can be edited as an upgrade in place would."""

    def __init__(self, folder):
        self.package = Path(shutil.copytree(taskfence.__path__[0], folder / "taskfence"))

    def append(self, source, code):
        with open(self.package / source, "a") as file:
            file.write(code)

    def answer(self, repo, expression, first=""):
        program = f"""
import sys; sys.path.insert(0, {str(self.package.parent)!r})
from taskfence.git.checkout import require_checkout
from taskfence.store.cache.board import open_board
{first}
board = open_board(require_checkout(".")).board
print({expression}, end="")
"""
        return repo.run("python", "-c", program).out


NEW_PARSER = """
_parse = parse
def parse(kind, data):
    return _parse(kind, data.replace(b"lead", b"boss"))
"""
NEW_COMPILER = """
_compile_board = compile_board
def compile_board(project, *rest, **named):
    return _compile_board(project.replace(integrator=project.integrator + "!"), *rest, **named)
"""


def test_the_caches_follow_the_code(shop, tmp_path):
    shop.tf("who", "CHANGELOG.md")
    installed = Installation(tmp_path / "site")
    assert installed.answer(shop, "board.integrator, 'pydantic' in sys.modules") == "lead False"
    installed.append("store/contracts/parser.py", NEW_PARSER)
    assert installed.answer(shop, "board.integrator") == "boss"
    installed.append("core/compiling.py", NEW_COMPILER)
    assert installed.answer(shop, "board.integrator") == "boss!"
    assert shop.json("who", "CHANGELOG.md")["paths"][0]["owner"] == "lead"


def test_a_process_that_outlives_an_upgrade_leaves_no_stale_cache(shop, tmp_path):
    installed = Installation(tmp_path / "site")
    upgrade = (
        "import taskfence.core.compiling as old\n"
        f"with open(old.__file__, 'a') as file: file.write({NEW_COMPILER!r})"
    )
    assert installed.answer(shop, "board.integrator", first=upgrade) == "lead"
    assert installed.answer(shop, "board.integrator") == "lead!"


def test_a_long_checksum_is_the_plain_remainder():
    for size in (0, 1023, 1024, 1025, 70_001):
        data = random.Random(size).randbytes(size)
        assert storage.digest(data) == int.from_bytes(b"\1" + data) % (2**64 - 59)


def test_commands_import_only_what_they_use(busy):
    argv = ("python", "-X", "importtime", "-m", "taskfence")
    for words in (["who", "x"], ["status", "--json"], ["claim", "x", *claim_flags("x")]):
        imported = set(busy.run(*argv, *words, by="cy").err.split())
        assert imported & {"pydantic", "rich", "subprocess", "tomllib"} == set()
        assert [each for each in imported if ".commands." in each] == [
            f"taskfence.commands.{words[0]}"
        ]


def test_a_claim_asks_git_only_what_has_changed(busy, tmp_path):
    counting = git_wrapper(tmp_path / "bin", f'echo "$3" >> {tmp_path}/calls; exec "$GIT" "$@"')
    busy.tf("claim", "x", *claim_flags("x"), by="cy", env=counting)
    assert {"ls-tree", "cat-file"}.isdisjoint((tmp_path / "calls").read_text().split())
