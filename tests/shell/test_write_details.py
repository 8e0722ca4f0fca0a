"""What is known of a write beyond its path: how it changes the file, and to what."""

import pytest

from taskfence.shell.analysis import analyze
from taskfence.shell.effects import GivenPatch


@pytest.fixture
def writes_to_file(tmp_path):
    path = tmp_path.resolve() / "f.py"
    path.write_text("old\n")
    (tmp_path / "other").write_text("other\n")

    def find(command):
        writes = analyze(command, str(tmp_path), {}).writes
        return [write for write in writes if write.path == str(path)]

    return find


@pytest.mark.parametrize(
    ("command", "only_adds", "text"),
    [
        ("echo a b >> f.py", True, "a b\n"),
        ("echo a | tee -a f.py", True, "a\n"),
        ("cat >> f.py <<'E'\n$a\\n\nE", True, "$a\\n\n"),
        ("echo a >> f.py; echo b >> f.py", True, None),
        ("for i in $x; do echo a >> f.py; done", True, None),
        ("echo a 2>> f.py", True, None),
        ("cat other >> f.py", True, None),
        ("echo a >> f.py; sed -i d f.py", False, None),
        ("cat <<E > f.py\na\nE", False, "a\n"),
        ("tee f.py <<< a", False, "a\n"),
        ("printf '%s\\n' a b > f.py", False, "a\nb\n"),
        ("printf '%.1f' 2 > f.py", False, None),
        ("echo 'a\\nb' > f.py", False, None),
        ("echo $unknown > f.py", False, None),
        ("echo $(cat other) > f.py", False, None),
        ("echo a | sort > f.py", False, None),
        ("{ mkdir d || echo a; } > f.py", False, None),
        ("echo a > f.py; echo b > f.py", False, None),
        ("echo a 1<> f.py", False, None),
    ],
)
def test_an_append_and_the_text(writes_to_file, command, only_adds, text):
    assert [(each.only_adds, each.text) for each in writes_to_file(command)] == [(only_adds, text)]


@pytest.mark.parametrize(
    ("command", "is_layout"),
    [
        ("ruff format", True),
        ("black f.py", True),
        ("ruff check --fix", False),
        ("ruff check --fix f.py && ruff format f.py", False),
        ("gofmt -w -r 'a -> b' f.py", False),
    ],
)
def test_only_a_pure_formatter_writes_layout(writes_to_file, command, is_layout):
    assert [each.is_layout for each in writes_to_file(command)] == [is_layout]


@pytest.mark.parametrize(
    ("command", "is_moved"),
    [
        ("mv f.py g.py", True),
        ("git mv f.py g.py && sed -i s/a/b/ g.py", True),
        ("rm f.py", False),
        ("mv f.py g.py; rm g.py", False),
        ("mv f.py g.py; echo > g.py", False),
    ],
)
def test_a_move_keeps_the_content(writes_to_file, command, is_moved):
    assert [each.is_moved for each in writes_to_file(command)] == [is_moved]


def test_a_typed_patch_is_given_with_its_folder(tmp_path):
    text = "*** Begin Patch\n*** Add File: a\n+a\n*** End Patch\n"
    effects = analyze(f"mkdir d; cd d; apply_patch <<'E'\n{text}E", str(tmp_path), {})
    assert effects.patches == [GivenPatch(text, str(tmp_path.resolve() / "d"))]


def test_what_taskfence_run_writes_is_left_to_its_own_reading(writes_to_file, tmp_path):
    assert writes_to_file(f"echo a | taskfence run api -- tee {tmp_path}/f.py") == []
