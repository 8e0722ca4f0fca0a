"""The bytecode file beside the launcher saves time, and decides nothing."""

import json
import sys

import pytest

from taskfence.system import bytecode


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Imports the module `sample` afresh, with the bytecode file's help."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.syspath_prepend(tmp_path)
    source, packed = tmp_path / "sample.py", tmp_path / "packed"
    source.write_text("VALUE = 1\n")
    packed.write_bytes(bytecode.pack([("sample", str(source))]))
    bytecode.import_from(str(packed))

    def load():
        __import__("sample")
        return sys.modules.pop("sample")

    return load


def test_it_serves_a_module_until_the_source_changes(imported, tmp_path):
    module = imported()
    assert (module.VALUE, module.__spec__.loader) == (1, sys.meta_path[0])
    (tmp_path / "sample.py").write_text("VALUE = 22\n")
    assert imported().VALUE == 22


def test_hooks_answer_the_same_without_it(shop):
    packed = shop.path / ".git/taskfence-launcher.bytecode"
    whole = packed.read_bytes()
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
print({each.__spec__.loader is sys.meta_path[0] for each in ours})
"""
    shop.tf("check")
    command = "sed -i s/a/b/ src/api/routes.py && git commit -am x"
    payload = {"session_id": "s", "tool_name": "Bash", "tool_input": {"command": command}}
    done = shop.run(sys.executable, "-c", program, stdin=json.dumps(payload), by="ana")
    assert done.out == "{True}\n"
