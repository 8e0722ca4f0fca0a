"""`commit` and `try` with real hook runners and package managers."""

import json
import threading
from contextlib import contextmanager

import pytest

PRE_COMMIT = """\
repos:
  - repo: local
    hooks:
      - {id: shout, name: shout, language: system, entry: sed -i s/mine/MINE/, files: list.txt}
      - {id: slow, name: slow, language: system, entry: sleep 0.3, pass_filenames: false}
"""
PYPROJECT = """\
[project]
name = "shop"
version = "1"
dependencies = ["six"]
scripts = {{ shop = "shop:main" }}
[build-system]
requires = ["{}"]
build-backend = "{}"
"""


def run(agent, *words, code=0, env=None):
    return agent.repo.run("taskfence", *words, env=agent.shell_env | (env or {}), code=code)


def fingerprint(repo, folder):
    return repo.sh(f"find {folder} -printf '%p %y %s %T@ %l\\n' | sort").out


@contextmanager
def editing(repo, name):
    """Appends numbered lines all the while. None may be missing at any moment."""
    file, stop, missing = repo.path / name, threading.Event(), []

    def edit():
        expected = file.read_text()
        while not stop.wait(0.02):
            if file.read_text() != expected:
                missing.append(expected)
            with file.open("a") as opened:
                opened.write(line := f"// {len(expected)}\n")
            expected += line

    (thread := threading.Thread(target=edit)).start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
    assert not missing


@pytest.mark.managers
def test_pre_commit(plain, one, two):
    plain.commit({".pre-commit-config.yaml": PRE_COMMIT, "list.txt": "top\n"})
    plain.run("pre-commit", "install")
    one.edit("list.txt", "mine\n")
    two.run("echo 'theirs' >>list.txt")
    two.run("echo '// theirs' >>src/ui/app.js")

    with editing(plain, "src/ui/app.js"):
        assert "modified by this hook" in run(one, "commit", "-m", "Mine", code=1).err
        run(one, "commit", "-m", "Mine")

    assert plain.git("show", "HEAD:list.txt").out == "top\nMINE\n"
    assert plain.read("list.txt") == "top\nMINE\ntheirs\n"
    assert plain.git("status", "-s").out == " M list.txt\n M src/ui/app.js\n"


@pytest.mark.managers
def test_husky_and_lint_staged(plain, one, two):
    package = {"private": True, "lint-staged": {"*.js": "prettier --write"}}
    plain.write({"package.json": json.dumps(package), ".gitignore": "node_modules/\n"})
    plain.sh("npm install --no-audit -D husky lint-staged@15 prettier && npx husky")
    plain.write({".husky/pre-commit": "npx lint-staged\n", "shared.js": "let top = 0;\n"})
    plain.sh("taskfence init && git add -A && git commit -qm Tools")
    one.edit("shared.js", "let   mine=1\n")
    two.run("echo 'let   theirs=2' >>shared.js")
    two.run("echo '// theirs' >>src/ui/app.js")
    before = fingerprint(plain, "node_modules")

    with editing(plain, "src/ui/app.js"):
        run(one, "commit", "-m", "Mine")

    assert plain.git("show", "HEAD:shared.js").out == "let top = 0;\nlet mine = 1;\n"
    assert plain.read("shared.js") == "let top = 0;\nlet mine = 1;\nlet   theirs=2\n"
    assert plain.sh("git status -s; git stash list").out == " M shared.js\n M src/ui/app.js\n"
    assert fingerprint(plain, "node_modules") == before


@pytest.mark.managers
def test_git_lfs(plain, one):
    plain.sh("git lfs install --local --skip-repo && git lfs track '*.bin' && git add -A")
    plain.commit({"old.bin": b"\0old"})
    one.run(r"printf '\0new' >new.bin")
    assert run(one, "try", "--", "cat", "old.bin", "new.bin").out == "\0old\0new"

    run(one, "commit", "-m", "Mine")

    assert plain.git("show", "HEAD:new.bin").out.startswith("version https://git-lfs")
    assert (
        plain.sh("rm new.bin; git checkout -q new.bin; cat new.bin; git status -s").out == "\0new"
    )


@pytest.mark.packages
@pytest.mark.parametrize(
    ("builder", "backend", "folder"),
    [("hatchling", "hatchling.build", "src/shop"), ("setuptools", "setuptools.build_meta", "shop")],
)
@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
def test_an_editable_install(plain, one, two, builder, backend, folder, place):
    module, venv = f"{folder}/__init__.py", (plain.path / place).resolve()
    env = {"UV_PROJECT_ENVIRONMENT": str(venv)}
    plain.sh("git rm -rq src")
    plain.write({"pyproject.toml": PYPROJECT.format(builder, backend), ".gitignore": "*.egg-info"})
    plain.write({module: "import six\nWHO = []\ndef main(): print(*WHO)\n"})
    plain.sh("uv sync -q && git add -A && git commit -qm Shop", env=env)
    one.edit(module, "WHO += ['mine']\n")
    two.run(f"""echo "WHO += ['theirs']" >>{module}""")
    before = fingerprint(plain, venv)

    for line in (
        "uv run shop",
        "cd docs; uv run python -c 'import shop; shop.main()'",
        f"{venv}/bin/shop",
    ):
        assert run(one, "try", "--", "sh", "-c", line, env=env).out == "mine\n", line
    run(one, "try", "--", "uv", "sync", env=env, code=1)
    if place == ".venv":  # An install that cannot be seen beforehand.
        run(one, "try", "--", "make", "-f/dev/null", "--eval=all:; uv sync -q")

    assert fingerprint(plain, venv) == before
    assert plain.run(venv / "bin/shop").out == "mine theirs\n"


@pytest.mark.packages
def test_node_modules_with_a_workspace(plain, one, two):
    script = "node -p \"require('ms')(1000) + require('lib').who\""
    package = {"workspaces": ["lib"], "scripts": {"test": script, "fresh": "npm ci --no-audit"}}
    plain.write({"package.json": json.dumps(package), ".gitignore": "node_modules/\n"})
    plain.write({"lib/package.json": '{"name": "lib"}', "lib/index.js": "exports.who = '';\n"})
    plain.sh("npm install --no-audit ms && git add -A && git commit -qm Shop")
    one.edit("lib/index.js", "exports.who += ' mine';\n")
    two.run("""echo "exports.who += ' theirs';" >>lib/index.js""")
    before = fingerprint(plain, "node_modules")

    assert run(one, "try", "--", "npm", "test", "--silent").out == "1s mine\n"
    run(one, "try", "--", "npm", "ci", code=1)
    run(one, "try", "--", "npm", "run", "fresh")

    assert fingerprint(plain, "node_modules") == before
