"""What taskfence starts imports its own checkout, whichever one an editable install names."""

import os
import sys

import pytest
from delivering import commit, integrate, verdict
from support import Repo

SHOP = "src/api/shop.py"
IMPORT = "python -B -c 'import api.shop'"


@pytest.fixture
def packages(project, monkeypatch):
    """Those of an active environment in the main checkout, whose code is installed there."""
    project.write({".git/info/exclude": ".venv/\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    monkeypatch.setenv("PATH", f"{project.path}/.venv/bin:{os.environ['PATH']}")
    project.set_contracts({"validate": [IMPORT]}, api={"owner": "ana", "acceptance": [IMPORT]})
    commit(project, {SHOP: "print('main')\n"})
    [folder] = project.path.glob(".venv/lib/*/site-packages")
    (folder / "shop.pth").write_text(f"{project.path}/src\n")
    return Repo(folder)


def run(repo, line, **options):
    return repo.run("taskfence", "run", "api", "--", line, by="ana", **options)


def test_broken_work_is_neither_delivered_nor_integrated(project, packages):
    tree = project.start("api", "ana")
    commit(tree, {SHOP: "raise SystemExit('broken')\n"})

    assert "broken" in run(project, IMPORT, code=1).err
    tree.run("taskfence", "try", "--none", "--", IMPORT, code=1)
    assert "| broken" in tree.tf("deliver", "api", by="ana", code=1).err
    project.set_contracts(api={"owner": "ana"})
    tree.tf("deliver", "api", by="ana")
    assert verdict(integrate(project, "api", code=1))[1] == "repository_validation_failed"


def test_an_agents_delivery_is_checked_on_what_it_committed(project, packages):
    tree = project.start("api", "ana")
    commit(tree, {SHOP: "raise SystemExit('broken')\n"})
    tree.write({SHOP: "print('uncommitted')\n"})

    done = run(project, f"{IMPORT}; taskfence deliver api", code=1)

    assert done.out == "uncommitted\n" and "| broken" in done.err


def test_the_install_may_name_a_worktree(project, packages):
    project.start("api", "ana").write({SHOP: "print('api')\n"})
    (other := project.start("ui", "bob")).write({SHOP: "raise SystemExit('ui')\n"})
    packages.write({"shop.pth": f"{other.path}/src\n"})

    assert run(project, f"{IMPORT}; cd /; {IMPORT}").out == "api\napi\n"
    assert run(project, f"cd {project.path}; {IMPORT}").out == "main\n"
    assert project.run("taskfence", "try", "--none", "--", IMPORT).out == "main\n"
    project.tf("validate")


def test_the_finder_of_setuptools_is_redirected(project, packages):
    finder = f"MAPPING = {{'api': '{project.path}/src/api'}}\n"
    packages.write({"__editable___shop.py": finder, "shop.pth": "import __editable___shop\n"})
    tree = project.start("api", "ana")

    seen = run(project, """python -c 'import __editable___shop as f; print(f.MAPPING["api"])'""")

    assert seen.out == f"{tree.path}/src/api\n"


def test_dependencies_and_the_users_sitecustomize_stay(project, packages, tmp_path):
    Repo.create(project.path / "build/dep", files={"cloned.py": ""})
    project.write({".venv/src/dep/fetched.py": ""})
    packages.write({"deps.pth": f"{project.path}/build/dep\n{project.path}/.venv/src/dep\n"})
    Repo(tmp_path).write({"own/sitecustomize.py": "print('own')\n"})
    project.start("api", "ana")

    env = {"PYTHONPATH": f"{tmp_path}/own"}
    seen = run(project, "python -c 'import cloned, fetched; print(1)'", env=env)

    assert seen.out.endswith("own\n1\n")


@pytest.mark.parametrize("named", ["/elsewhere", ".venv/src/dep", ".worktrees/api/src"])
def test_pythonpath_stays_unset_unless_an_install_names_another_checkout(project, packages, named):
    project.start("api", "ana")
    packages.write({"shop.pth": f"{project.path / named}\n"})

    assert run(project, "echo ${PYTHONPATH-unset}").out == "unset\n"


def test_a_check_keeps_its_default_pythonpath(project):
    check = f"PYTHONPATH=${{PYTHONPATH-src}} {IMPORT}"
    project.set_contracts(api={"owner": "ana", "acceptance": [check]})
    commit(tree := project.start("api", "ana"), {SHOP: ""})

    tree.tf("deliver", "api", by="ana")


@pytest.mark.parametrize("how", ["in the checkout", "PATH", "VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_install_is_found(project, tmp_path, how):
    prefix = project.path / ".venv" if how == "in the checkout" else tmp_path / "env"
    project.run(sys.executable, "-m", "venv", "--without-pip", prefix)
    [folder] = prefix.glob("lib/*/site-packages")
    (folder / "shop.pth").write_text(f"{project.path}/src\n")
    project.start("api", "ana").write({SHOP: "print('api')\n"})
    value = f"{prefix}/bin:{os.environ['PATH']}" if how == "PATH" else str(prefix)

    seen = run(project, f"{prefix}/bin/{IMPORT}", env={how: value} if how.isupper() else {})

    assert seen.out == "api\n"


def test_what_the_worktree_lacks_is_read_where_it_is_installed(project, packages):
    tree = project.start("api", "ana")
    project.write({".deps/ignored.py": "", "vendor/lib/submodule.py": ""})
    (tree.path / "vendor/lib").mkdir(parents=True)
    packages.write({"deps.pth": f"{project.path}/.deps\n{project.path}/vendor/lib\n"})

    run(project, "python -B -c 'import ignored, submodule'")


def test_a_checkout_that_pythonpath_names_is_meant(project, packages):
    project.start("api", "ana").write({SHOP: "print('api')\n"})

    assert run(project, f"PYTHONPATH={project.path}/src:$PYTHONPATH {IMPORT}").out == "main\n"
