"""`try`: a command sees HEAD plus one author's work, and the checkout is not touched."""

import sys
from pathlib import Path

import pytest
from confining import needs_namespaces
from support import Repo

from taskfence.shell.installs import install_in
from taskfence.shell.starting import Start
from taskfence.system import confinement


@pytest.fixture(autouse=True)
def temporary_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def attempt(agent, line, *options, env=None, **expected):
    argv = ("taskfence", "try", *options, "--", "sh", "-c", line)
    return agent.repo.run(*argv, env=agent.shell_env | (env or {}), **expected)


def ignore(repo, *patterns):
    repo.write({".git/info/exclude": "\n".join(patterns)})


def test_it_sees_its_own_work_and_passes_on_the_result(plain, one, two, temporary_folder):
    one.edit("docs/guide.md", "mine\n")
    two.run("echo 'theirs' >>docs/guide.md")
    two.write("docs/theirs.md")

    result = attempt(one, "cat - *; echo oops >&2; exit 7", cwd="docs", stdin="in\n", code=7)

    assert (result.out, result.err) == ("in\n# Guide\nmine\n", "oops\n")
    assert attempt(one, "cat docs/*", "--none").out == "# Guide\n"
    assert list(temporary_folder.iterdir()) == []


def test_git_there_reaches_nothing_real(plain, one):
    one.write("new.txt")
    state = "git for-each-ref; git status -sb; git count-objects; git config -l"
    before = plain.sh(state).out
    line = "git symbolic-ref -q HEAD; git commit -qm x; git branch -f main; git config a.b c"

    assert attempt(one, f"{line}; git log --format=%s -2").out == "x\nAdd taskfence\n"
    assert plain.sh(state).out == before


def test_a_push_from_there_is_refused(plain, one, tmp_path):
    Repo.create(tmp_path / "remote", "--bare", files=None)

    pushed = attempt(one, f"git push {tmp_path}/remote HEAD:refs/heads/main", code=1)

    assert "Push from the real one" in pushed.err


@needs_namespaces
def test_it_needs_no_writable_git_directory(plain, one):
    one.write("new.txt")
    wrapper = confinement.wrapper(str(plain.path), {f"{plain.path}/.git"}, [])

    tried = plain.run(*wrapper, "taskfence", "try", "cat", "new.txt", env=one.shell_env)
    refused = plain.run(*wrapper, "taskfence", "commit", "-mx", env=one.shell_env, code=2)

    assert tried.out == "new\n"
    assert "read-only" in refused.err


def test_ignored_files_are_copied_linked_or_left_out(plain, one):
    ignore(plain, ".env", "vendor/", "*.db", "src/gen/")
    files = (".env", "vendor/lib", "build/app", "src/gen/made.py")
    plain.write(dict.fromkeys(files, "x\n") | {"big.db": "x" * 2_000_000})
    plain.write({"theirs/new.py": "", "theirs/__pycache__/new.pyc": ""})

    line = f"ls {' '.join(files)} big.db theirs; git status -s; echo changed >.env"
    seen = attempt(one, line).out

    assert seen.split() == [".env", "src/gen/made.py", "vendor/lib"]
    assert plain.read(".env") == "x\n"


def test_a_workspaces_link_leads_to_the_scratch_copy(plain, one, two):
    ignore(plain, "node_modules/")
    plain.write({"node_modules/left-pad/index.js": "pad\n"})
    plain.sh("mkdir node_modules/@shop; ln -s ../../src/ui node_modules/@shop/ui")
    two.run("echo 'theirs' >>src/ui/app.js")

    line = "cat node_modules/@shop/ui/app.js node_modules/*/index.js; rm -r node_modules/*"

    assert attempt(one, line).out == "export {};\npad\n"
    assert plain.read("node_modules/left-pad/index.js") == "pad\n"


@pytest.mark.parametrize("place", [".venv", "../elsewhere"])
def test_an_editable_install_reads_the_scratch_copy(plain, one, two, place):
    ignore(plain, ".venv/")
    plain.run(sys.executable, "-m", "venv", "--without-pip", place)
    [packages] = (plain.path / place).glob("lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{plain.path}/src\n")
    one.write("src/mine.py", "print('mine')\nimport theirs\n")
    two.write("src/theirs.py", "")
    activated = plain.sh(f". {place}/bin/activate; echo $PATH").out.strip()

    result = attempt(one, "python -c 'import mine' 2>&1", env={"PATH": activated}, code=1)

    assert "mine" in result.out.splitlines()
    assert "No module named 'theirs'" in result.out


def test_it_says_when_the_command_may_have_read_the_checkout(plain, one):
    ignore(plain, "__pycache__")
    plain.write({"../add.py": f"import sys; sys.path += ['{plain.path}/src']; import api.routes"})

    assert "Python read" in attempt(one, f"python {plain.path.parent}/add.py").err
    assert "absolute path" in attempt(one, f"cat {plain.path}/README.md").err


def test_a_folder_that_was_moved_is_gone(plain, one):
    one.run("git mv src lib")

    assert attempt(one, "ls -d lib/api src", code=None).out == "lib/api\n"


def test_a_pythonpath_of_its_own_is_a_doubt_only_with_an_editable_install(plain, one, tmp_path):
    plain.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    line = f"PYTHONPATH=docs {tmp_path}/env/bin/python -c pass"

    assert "warning" not in plain.run("taskfence", "try", "--none", "--", line).err
    (packages / "shop.pth").write_text(f"{plain.path}/src\n")
    assert "editable install" in plain.run("taskfence", "try", "--none", "--", line).err


def test_submodules_are_there(plain, one, tmp_path):
    inner = Repo.create(tmp_path / "inner")
    plain.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", inner.path, "lib")
    plain.git("commit", "-qm", "Add lib")

    assert attempt(one, "cat lib/README.md; git status -s").out == "# Shop\n"


def test_what_a_kill_left_goes_and_the_environment_stays(plain, one, temporary_folder):
    ignore(plain, "vendor/")
    plain.write({"vendor/lib": "x\n"})
    attempt(one, "kill -9 $PPID", code=-9)
    assert list(temporary_folder.iterdir())

    attempt(one, "true")

    assert list(temporary_folder.iterdir()) == []
    assert plain.read("vendor/lib") == "x\n"


def test_an_install_and_a_missing_program_are_explained(plain):
    assert plain.json("try", "--none", code=2)["status"] == "error"
    assert "npm ci" in plain.tf("try", "--none", "--", "npm", "ci", code=1).err
    assert "cannot run nope" in plain.tf("try", "--none", "--", "nope", code=2).err


def test_a_command_line_in_quotes_is_run(plain):
    plain.commit({"my tool": "#!/bin/sh\nexit 5\n"}, hooks=False)
    plain.sh("chmod +x 'my tool' && git commit -qam x")
    line = ("A=b c", "D=e printenv A D && exit 3")
    assert plain.run("taskfence", "try", "--none", "--", *line, code=3).out == "b c\ne\n"
    plain.tf("try", "--none", "--", "A=b false", code=1)
    plain.tf("try", "--none", "--", "./my tool", code=5)
    assert "npm ci" in plain.tf("try", "--none", "--", "cd . && npm ci", code=1).err


def test_no_words_print_the_environment_or_pass_with_nothing_run(plain):
    for words in (["A=b"], ["A=b", "C=d"], ["A=b", "c-d=e"]):
        assert "cannot run" in plain.tf("try", "--none", "--", *words, code=2).err


@pytest.mark.parametrize("line", ["", " ", "A=b C='d e';", "# x", "> out", "A=b $UNSET", "(A=b)"])
def test_a_line_that_would_run_nothing_names_no_program(line):
    assert Start([line], ".").programs == []


@pytest.mark.parametrize(
    ("line", "install"),
    [
        ("cd . && npm --prefix . ci && npm test", "npm ci"),
        (".venv/bin/python -m pip install -e .", "pip install"),
        ("env A=1 timeout 9 pip3 uninstall x", "pip uninstall"),
        ("uv run pip install x", "pip install"),
        ("uv pip install x", "uv install"),
        ("uv sync; pytest", "uv sync"),
        ("yarn", "yarn"),
        ("uv run pytest -k add", ""),
        ("npm run install-check -- add", ""),
        ("yarn jest add", ""),
        ("grep 'npm install' README.md", ""),
        ("python -m pytest install", ""),
    ],
)
def test_installs_are_recognised(line, install):
    assert install_in(["sh", "-c", line], str(Path.home()), {}) == install


@pytest.mark.parametrize(
    ("words", "out", "warns"),
    [
        (["env", "PYTHONPATH=docs", "runtests"], "real\n", True),
        (["PYTHONPATH=docs", "runtests"], "", False),
        (["PYTHONPATH=docs:$PYTHONPATH runtests"], "", False),
        (['export PYTHONPATH="${PYTHONPATH}:docs"; runtests'], "", False),
        (["PYTHONPATH=docs ls README.md"], "README.md\n", False),
    ],
)
def test_it_warns_only_of_an_install_that_was_not_redirected(plain, tmp_path, words, out, warns):
    plain.run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    (packages / "shop.pth").write_text(f"{plain.path}/src\n")
    plain.write({"src/api/routes.py": "print('real')\n"})
    Repo(tmp_path / "tools").write({"runtests": f"#!{tmp_path}/env/bin/python\nimport api.routes"})
    plain.run("chmod", "-R", "+x", tmp_path / "tools")
    env = {"PATH": plain.sh(f"echo {tmp_path}/tools:$PATH").out.strip()}

    done = plain.run("taskfence", "try", "--none", "--", *words, env=env)

    assert (done.out, "editable install" in done.err) == (out, warns)
