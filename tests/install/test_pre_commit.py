"""Through, and beside, the real pre-commit framework."""

import json
from pathlib import Path

import pytest
from install.installing import files_below, script, set_up
from support import Repo

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
CONFIG = ".pre-commit-config.yaml"
THEIRS = {"id": "theirs", "name": "theirs", "entry": "true", "language": "system"}


def test_the_published_hook_sees_deletions_and_ranges(shop, tmp_path):
    # `language: python` would fetch the dependencies.
    manifest = MANIFEST.read_text().replace("language: python", "language: system")
    source = Repo.create(tmp_path / "source", files={MANIFEST.name: manifest})
    entry = {"repo": str(source.path), "rev": source.rev(), "hooks": [{"id": "taskfence"}]}
    shop.commit({CONFIG: json.dumps({"repos": [entry]})})
    shop.tf("uninstall")
    shop.run("pre-commit", "install")
    shop.git("switch", "-qc", "work")
    shop.commit({"src/api/routes.py": "own"}, by="ana")
    check_range = ("pre-commit", "run", "--from-ref=main", "--to-ref=HEAD")
    shop.run(*check_range, by="ana")
    assert "owned_by_other" in shop.commit({"src/ui/app.js": None}, by="ana", code=1).text
    shop.git("commit", "-qnm", "Delete")
    assert "src/ui/app.js" in shop.run(*check_range, by="ana", code=1).text


@pytest.mark.parametrize("taskfence_first", [True, False])
def test_both_install_in_either_order_beside_an_older_hook(repo, taskfence_first):
    hooks = repo.path / ".git/hooks"
    repo.commit({CONFIG: json.dumps({"repos": [{"repo": "local", "hooks": [THEIRS]}]})})
    script(hooks / "pre-commit", "echo oldest")
    original = files_below(hooks)
    if taskfence_first:
        repo.tf("init")
    repo.run("pre-commit", "install")
    set_up(repo).run("pre-commit", "install")
    said = repo.commit({"src/api/routes.py": "own"}, by="ana").text
    assert (said.count("oldest"), said.count("theirs")) == (1, 1)
    repo.commit({"src/ui/app.js": "foreign"}, by="ana", code=1)
    repo.tf("doctor")
    if taskfence_first:
        repo.tf("uninstall")
    repo.run("pre-commit", "uninstall")
    repo.tf("uninstall")
    assert files_below(hooks) == original
