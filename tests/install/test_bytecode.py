"""The bytecode file beside the launcher saves time, and decides nothing."""

import builtins
import json
import sys
from pathlib import Path

import pytest

from taskfence import bytecode

SOURCES = {
    "sample": ("__init__.py", ""),
    "sample.first": ("first.py", "from . import second\nfrom .second import VALUE\n"),
    "sample.second": ("second.py", "VALUE = 1\n"),
    "sample.broken": ("broken.py", "raise KeyError\n"),
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    """The folder of the package `sample`, which the bytecode file serves."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(builtins, "__import__", builtins.__import__)
    monkeypatch.syspath_prepend(tmp_path)
    (folder := tmp_path / "sample").mkdir()
    for file, text in SOURCES.values():
        (folder / file).write_text(text)
    sources = [(name, str(folder / file)) for name, (file, _) in SOURCES.items()]
    (tmp_path / "packed").write_bytes(bytecode.pack(map(dict, (sources[:1], sources[1:]))))
    bytecode.import_from(str(tmp_path / "packed"))
    yield folder
    for name in SOURCES:
        sys.modules.pop(name, None)


def is_packed(module):
    return module.__spec__ is None


def test_it_serves_packages_and_relative_imports(package):
    import sample.first

    assert sample.first.VALUE == sample.second.VALUE == 1
    assert all(map(is_packed, (sample, sample.first, sample.second)))


@pytest.mark.parametrize("changed", ["__init__.py", "second.py"])
def test_a_changed_source_is_imported_as_usual(package, changed):
    (package / changed).write_text("VALUE = 22\n")
    import sample
    from sample import first

    assert (sample if changed == "__init__.py" else first).VALUE == 22
    assert is_packed(first)


def test_a_module_that_fails_is_not_left_half_made(package):
    for _ in range(2):
        with pytest.raises(KeyError):
            from sample import broken  # noqa: F401


def test_hooks_answer_the_same_without_it(shop):
    packed = shop.path / ".git/taskfence-launcher.bytecode"
    whole = packed.read_bytes()
    packed.unlink()  # Other tests share it, by hard links.
    packed.touch()
    for number, content in enumerate((whole[: len(whole) // 2], b"garbage" * 99, b"", None)):
        shop.write({packed: content})
        shop.commit({f"src/api/{number}.py": ""}, by="ana")
        assert "owner bob" in shop.commit({"src/ui/x.js": ""}, by="ana", code=1).err
        shop.git("reset", "-q")


def test_it_holds_all_that_an_allowed_call_loads(shop):
    program = """
import sys
from taskfence.launch import bytecode, run_hook
bytecode.import_from(".git/taskfence-launcher.bytecode")
before = set(sys.modules)
run_hook("claude")
ours = (sys.modules[name] for name in set(sys.modules) - before if name.startswith("taskfence"))
print([each.__name__ for each in ours if each.__spec__], len(set(sys.modules) - before) > 20)
"""
    shop.tf("status")
    command = "sed -i s/a/b/ src/api/routes.py && git commit -am x"
    payload = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}}
    done = shop.run(sys.executable, "-c", program, stdin=json.dumps(payload), by="ana")
    assert done.out == "[] True\n"


@pytest.mark.parametrize("call", ["an edit", "ls", "pytest"])
def test_a_call_unpacks_little_that_it_does_not_import(shop, call):
    """A module that drifts into another step's bundle would bring all of that along."""
    program = """
import builtins, sys
from taskfence.launch import bytecode, run_hook
bytecode.import_from(".git/taskfence-launcher.bytecode")
run_hook("claude")
print(*builtins.__import__.__self__._unpacked.keys() - sys.modules.keys())
"""
    edit = {"file_path": "src/api/routes.py", "old_string": "a", "new_string": "b"}
    tool, arguments = ("Edit", edit) if call == "an edit" else ("Bash", {"command": call})
    payload = {"session_id": "s", "tool_name": tool, "tool_input": arguments}
    env = {"PYTHONPATH": str(Path(bytecode.__file__).parents[1])}
    for _ in range(2):  # The first builds the cache.
        done = shop.run(
            sys.executable, "-Sc", program, stdin=json.dumps(payload), by="ana", env=env
        )
    assert len(done.out.split()) <= 2, done.out
