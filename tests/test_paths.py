"""How a path is spelled. tests/folding has the same on a file system that really ignores case."""

import os
from unittest import mock

import pytest

from taskfence.shell.effects import CHANGE, Write
from taskfence.shell.patches import patch_writes
from taskfence.system.paths import folded, resolved


@pytest.fixture
def root(tmp_path):
    (tmp_path / "Src/deep").mkdir(parents=True)
    (tmp_path / "Src/Caf\u00e9.md").touch()
    (tmp_path / "link").symlink_to("Src/deep")
    return tmp_path.resolve()


@pytest.fixture
def folding(root, monkeypatch):
    there = {folded(str(path)) for path in (*root.parents, root, *root.rglob("*"))}
    monkeypatch.setattr(os.path, "lexists", lambda path: folded(path) in there)


@pytest.mark.parametrize(
    ("typed", "listed"),
    [
        ("SRC/caf\u00c9.MD", "Src/Caf\u00e9.md"),
        ("src/Cafe\u0301.md", "Src/Caf\u00e9.md"),
        ("link/../DEEP/New/File", "Src/deep/New/File"),
    ],
)
def test_each_part_that_exists_is_spelled_as_listed(root, folding, typed, listed):
    assert resolved(root / typed) == f"{root}/{listed}"


def test_a_rename_is_seen_at_once(root, folding):
    assert resolved(root / "src") == f"{root}/Src"
    (root / "Src").rename(root / "SRC")
    assert resolved(root / "src") == f"{root}/SRC"


def test_where_case_counts_spellings_stay_apart_and_no_folder_is_listed(root):
    if (root / "SRC").exists():
        pytest.skip("this file system ignores case")
    with mock.patch("os.listdir", side_effect=AssertionError):
        for name in ("Src/deep", "SRC/deep", "Src/Cafe\u0301.md"):
            assert resolved(root / name) == f"{root}/{name}"
    (root / "sRC").mkdir()
    assert resolved(root / "sRC") == f"{root}/sRC"


@pytest.mark.parametrize(("name", "written"), [("link/../a", "a"), (" a ", " a")])
def test_a_patch_names_the_file_that_codex_writes(root, name, written):
    patch = f"*** Begin Patch\n*** Add File: {name}\n+x\n*** End Patch\n"
    assert patch_writes(patch, str(root)) == [Write(f"{root}/{written}", CHANGE)]
