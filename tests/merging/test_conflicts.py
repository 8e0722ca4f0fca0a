import itertools
import random
import shutil

import pytest
from delivering import commit, delivered, integrate, squash, worked_on
from racing import git_wrapper
from support import SWEEP, Repo

from taskfence.commands import status


def worktree(repo, name, start="main"):
    repo.git("worktree", "add", "-q", "-b", name, repo.path / ".worktrees" / name, start)
    return Repo(repo.path / ".worktrees" / name)


def found(repo, **options):
    answer = repo.tf("conflicts", "--json", code=None, **options)
    assert answer.code == bool(answer.json["conflicts"]), answer.text
    return {
        frozenset(side.rpartition("/")[2] for side in each["between"]): each["paths"]
        for each in answer.json["conflicts"]
    }


def pair(*names):
    return frozenset(names)


def bytes_below(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def text_of(name):
    return "".join(f"{name} line {number}\n" for number in range(12))


TEXTS = ["a.txt", "b c.txt", "lib/x.txt", "lib/y.txt", "solo/z.txt"]
BASE = {name: text_of(name) for name in TEXTS} | {"logo.bin": b"\0base"}


def change_at_random(dice, tree, side):
    name = dice.choice([name for name in TEXTS if (tree.path / name).exists()] or [None])
    new = dice.choice(["new.txt", "solo/new.txt", "place", "place/in.txt"])
    parent = (tree.path / new).parent
    is_free = not (tree.path / new).exists() and not parent.is_file()
    match dice.choice(["edit", "edit", "edit", "delete", "rename", "add", "add", "binary", "move"]):
        case "edit" if name:
            tree.write({name: tree.read(name).replace(f"line {dice.randrange(0, 9, 4)}", side)})
        case "delete" if name:
            tree.write({name: None})
        case "rename" if name and is_free:
            tree.write({new: tree.read(name), name: None})
        case "add" if is_free:
            tree.write({new: dice.choice([side, "the same"])})
        case "binary":
            tree.write({"logo.bin": b"\0" + side.encode()})
        case "move" if (tree.path / "solo").is_dir():
            shutil.move(tree.path / "solo", tree.path / f"moved-{dice.randrange(2)}")


def commit_all(tree):
    tree.sh(f"git add -A && git commit -q --allow-empty -m {tree.path.name}")


def really_merged(tree, ours, theirs):
    listing = tree.sh(
        f"git checkout -qf --detach {ours} && git merge -q --no-commit --no-ff {theirs} >&2;"
        "git diff -z --name-only --diff-filter=U; git reset -q --hard"
    )
    return sorted({path.partition("~")[0] for path in listing.out.split("\0") if path})


@pytest.mark.parametrize("seed", range(6 if SWEEP else 3))
def test_the_answer_is_that_of_real_merges(tmp_path, seed):
    dice = random.Random(seed)
    repo = Repo.create(tmp_path / "repo", files=BASE | {".gitignore": ".worktrees\n"})
    trees = {name: worktree(repo, name) for name in ("w1", "w2", "w3", "w4")}
    for name, tree in {**trees, "main": repo}.items():
        for _ in range(dice.randint(1, 3)):
            change_at_random(dice, tree, name)
            if name == "main" or dice.random() < 0.3:
                commit_all(tree)

    answer = found(repo)

    for tree in trees.values():
        commit_all(tree)
    merges = {
        pair(*sides): really_merged(trees["w1"], *sides)
        for sides in itertools.combinations(["main", *trees], 2)
    }
    assert answer == {sides: paths for sides, paths in merges.items() if paths}


def test_it_changes_nothing_and_leaves_no_object(shop):
    shop.git("config", "core.splitIndex", "true")
    api, ui = shop.start("api", "ana"), shop.start("ui", "bob")
    api.write({"README.md": "ana\n", "notes.md": "ana\n", "run.log": "ignored\n"})
    ui.write({"README.md": "bob\n", "notes.md": "bob\n", "run.log": "ignored too\n"})
    ui.git("add", "README.md")
    ui.git("init", "-q", "vendored")
    shop.tf("brief")
    before = bytes_below(shop.path)

    answer = api.json("conflicts", code=1, cwd="src")

    sides = [str(api.path), str(ui.path)]
    assert answer["conflicts"] == [{"between": sides, "paths": ["README.md", "notes.md"]}]
    assert bytes_below(shop.path) == before


def test_only_those_that_share_a_path_are_merged(repo, tmp_path):
    for number in range(8):
        worktree(repo, f"w{number}").write({f"src/{max(number, 1)}.py": f"{number}\n"})
    counting = git_wrapper(tmp_path / "bin", f'echo "$*" >> {tmp_path}/calls; exec "$GIT" "$@"')

    assert found(repo, env=counting) == {pair("w0", "w1"): ["src/1.py"]}
    assert (tmp_path / "calls").read_text().count(" merge-tree ") == 1


def test_a_conflict_with_the_trunk_is_not_laid_on_those_that_hold_its_commits(repo):
    commit(repo, {"a.txt": text_of("a"), "old.txt": text_of("old")})
    early = worktree(repo, "early")
    commit(repo, {"README.md": "trunk\n", "old.txt": None, "new.txt": text_of("old")})
    late = worktree(repo, "late")
    early.write({"README.md": "early\n", "a.txt": "first\n" + text_of("a")})
    late.write({"a.txt": text_of("a") + "last\n"})
    assert found(repo) == {pair("early", "main"): ["README.md"]}

    early.write({"a.txt": text_of("a"), "old.txt": text_of("old") + "early\n"})
    late.write({"new.txt": text_of("old") + "late\n"})
    assert found(repo)[pair("early", "late")] == ["new.txt"]


def test_rules_serve(shop):
    rules = {"CHANGELOG.md": "union", "*.json": "keys", "db": "numbered", "lock": {"run": "false"}}
    commit(shop, {"p.json": '{\n"a": 1,\n"b": 1,\n"c": 1,\n"d": 1\n}\n', "db/001_a.sql": ""})
    shop.set_contracts({"merge": rules})
    one, two = worktree(shop, "one"), worktree(shop, "two")
    for number, tree in enumerate((one, two), 2):
        own = {"CHANGELOG.md": f"{number}\n", "lock": f"{number}\n", f"db/00{number}_x.sql": ""}
        tree.write(own | {"p.json": shop.read("p.json").replace("{", f'{{"n{number}": 1,')})
    assert found(shop) == {}

    # Git alone would merge these, and set the key twice.
    two.write({"p.json": shop.read("p.json").replace("\n}", ',"n2": 2\n}'), "db/2_y/up.sql": "y"})
    assert found(shop) == {pair("one", "two"): ["db/002_x.sql", "db/2_y/up.sql", "p.json"]}


def test_it_is_drawn_as_a_grid_and_shown_on_the_board(shop, tmp_path, monkeypatch):
    api, ui = shop.start("api", "ana"), shop.start("ui", "bob")
    assert "No conflicts, in 3 checkouts" in shop.tf("conflicts").out
    api.write({"README.md": "ana\n", "[b]x\x1b": "ana\n"})
    ui.write({"[b]x\x1b": "bob\n"})
    commit(shop, {"README.md": "lead\n"})

    drawn = shop.tf("conflicts", code=1).out

    assert [line.split() for line in drawn.splitlines()[:4]] == [
        ["1", "2", "3"],
        ["1", ".worktrees/api", "1", "1"],
        ["2", ".worktrees/ui", "1", "."],
        ["3", "branch", "main", "1", "."],
    ]
    assert ".worktrees/api and .worktrees/ui\n  [b]x\\x1b\n" in drawn
    assert ".worktrees/api and branch main: README.md" in shop.tf("status").out

    monkeypatch.setattr(status, "_COMPARING_SECONDS", -1)
    remembered = shop.json("status")
    assert remembered["conflicts"] == shop.json("conflicts", code=1)["conflicts"]
    assert remembered["conflicts_complete"]
    ui.write({"[b]x\x1b": "ana\n"})
    board = shop.tf("status").out
    assert "not been compared yet" in board and ".worktrees/ui:" not in board


def test_a_failing_git_is_no_answer(shop, tmp_path):
    shop.start("api", "ana").write({"README.md": "ana\n"})
    commit(shop, {"README.md": "lead\n"})
    env = git_wrapper(
        tmp_path / "bin", 'case "$*" in *merge-tree*) exit 1;; esac; exec "$GIT" "$@"'
    )

    assert "merge-tree failed" in shop.json("conflicts", code=2, env=env)["error"]
    assert shop.json("status", env=env)["conflicts_complete"] is False


def test_a_superseded_rival_conflicts_with_nothing(repo):
    rival = {"exclusive_paths": ["main.py"], "experiment": "answer"}
    repo.make_project(alpha=rival, beta=rival)
    for name in ("alpha", "beta"):
        delivered(repo, name, name, {"main.py": name})
    integrate(repo, "alpha")
    assert found(repo) == {} and repo.json("status")["conflicts"] == []


def test_a_stack_does_not_conflict_with_its_squashed_base(shop):
    worked_on(shop)
    stacked = Repo(shop.json("start", "ui", "--from=task/api", by="bob")["path"])
    commit(stacked, {"src/ui/view.js": "view();\n"})
    squash(shop, "task/api")
    shop.tf("sync", by="lead")
    shop.tf("finish", "api", by="lead")
    commit(shop, {"src/api/cart.py": "later\n"})
    assert found(shop) == {} and shop.json("status")["conflicts"] == []

    commit(shop, {"src/ui/view.js": "another\n"})
    assert found(shop) == {pair("ui", "main"): ["src/ui/view.js"]}
