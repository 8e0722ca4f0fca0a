"""What import-linter cannot see."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

import taskfence

PACKAGE = Path(taskfence.__path__[0])
WAYS_TO_RUN = {"run", "attempt", "holds", "start"}
PROCESS_MODULES = {"subprocess", "os"}


def starts_git(call):
    """A method of a `Git`, or a process whose first word is git."""
    if not isinstance(call, ast.Call) or not isinstance(call.func, ast.Attribute):
        return False
    receiver = ast.unparse(call.func.value)
    if receiver in PROCESS_MODULES:
        return bool(call.args) and ast.unparse(call.args[0]).lstrip("[(").startswith("'git")
    return call.func.attr in WAYS_TO_RUN and "git" in receiver.lower()


def test_only_the_git_package_starts_git():
    rooms = {
        source.relative_to(PACKAGE).parts[0]
        for source in PACKAGE.rglob("*.py")
        if any(map(starts_git, ast.walk(ast.parse(source.read_text()))))
    }
    assert rooms == {"git"}


def test_no_package_is_in_a_circle_with_its_own_modules():
    """Its contracts compare siblings, which leaves out what an `__init__.py` imports."""
    graph = grimp.build_graph("taskfence", exclude_type_checking_imports=True, cache_dir=None)
    graph.remove_import(importer="taskfence", imported="taskfence.api")  # Only on first use.
    imports = {each: graph.find_modules_directly_imported_by(each) for each in graph.modules}
    assert set(TopologicalSorter(imports).static_order()) == graph.modules
