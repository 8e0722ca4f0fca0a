"""Follows a short Python program far enough to see which paths reach the calls that write."""

from __future__ import annotations

import _ast as ast
import _warnings
import sys

from ..effects import UNKNOWN
from . import python_library as library
from .python_library import Listing, Name, Path, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell

_MAX_TEXT = 4096
_MAX_CALL_DEPTH = 8
# Put in place of text that the shell could not know; Python accepts it in names and in strings.
_PLACEHOLDER = "taskfence_unknown_text"


def scan(shell: Shell, code: str, argv: list[str]) -> None:
    # `warnings.catch_warnings` would cost an import; the C module reads the same list.
    filters = getattr(sys.modules.get("warnings", _warnings), "filters")  # noqa: B009
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        source = code.replace(UNKNOWN, _PLACEHOLDER)
        module = compile(source, "<command>", "exec", ast.PyCF_ONLY_AST)
    except (SyntaxError, ValueError, MemoryError):
        shell.opaque()
        return
    finally:
        del filters[0]
    shell.in_loop, shell.has_read = False, frozenset()
    Scanner(shell, argv).value(module)


class Scanner:
    """Evaluates what it can to a str, a Path, a Name, a list or a dict, and the rest to None.

    The method for a kind of node is named after it. Other nodes are searched for calls.
    """

    def __init__(self, shell: Shell, argv: list[str]) -> None:
        self.shell = shell
        self.argv = argv
        self.variables: dict[str, object] = {}
        self.depth = 0
        self.returned: list[object] = []

    def value(self, node: object) -> object:
        if isinstance(node, list):
            return [self.value(each) for each in node]
        if not isinstance(node, ast.AST):
            return None
        if method := getattr(self, "_" + type(node).__name__.lower(), None):
            return method(node)
        for field in node._fields:
            self.value(getattr(node, field, None))
        return None

    def _constant(self, node: ast.Constant) -> object:
        value = node.value
        return value.replace(_PLACEHOLDER, UNKNOWN) if isinstance(value, str) else value

    def _name(self, node: ast.Name) -> object:
        if _PLACEHOLDER in node.id:
            self.shell.opaque()
        return self.variables.get(node.id, Name(node.id))

    def _list(self, node: ast.List | ast.Tuple | ast.Set) -> object:
        return self.value(node.elts)

    _tuple = _set = _list

    def _dict(self, node: ast.Dict) -> object:
        pairs = zip(node.keys, node.values, strict=True)
        return {text_of(self.value(key)): self.value(value) for key, value in pairs}

    def _joinedstr(self, node: ast.JoinedStr) -> object:
        return _bounded("".join(text_of(self.value(part)) for part in node.values))

    def _formattedvalue(self, node: ast.FormattedValue) -> object:
        value = self.value(node.value)
        return None if node.format_spec or node.conversion == ord("r") else value

    def _binop(self, node: ast.BinOp) -> object:
        return _combine(self.value(node.left), node.op, self.value(node.right))

    def _subscript(self, node: ast.Subscript) -> object:
        container, index = self.value(node.value), self.value(node.slice)
        if isinstance(container, Name) and container.dotted == "os.environ":
            return library.variable(self.shell, text_of(index))
        if isinstance(container, list) and isinstance(node.slice, ast.Slice):
            start = self.value(node.slice.lower)
            to_end = not (node.slice.upper or node.slice.step)
            return container[start:] if to_end and isinstance(start, int) else None
        if isinstance(container, list) and isinstance(index, int) and index < len(container):
            return container[index]
        return container.get(text_of(index)) if isinstance(container, dict) else None

    def _attribute(self, node: ast.Attribute) -> object:
        owner = self.value(node.value)
        if not isinstance(owner, Name):
            return library.path_property(owner, node.attr)
        dotted = f"{owner.dotted}.{node.attr}"
        return list(self.argv) if dotted == "sys.argv" else Name(dotted)

    def _call(self, node: ast.Call) -> object:
        owner = function = None
        if not isinstance(node.func, ast.Attribute):
            function = self.value(node.func)
        elif isinstance(owner := self.value(node.func.value), Name):
            function = Name(f"{owner.dotted}.{node.func.attr}")
        args = [self.value(arg) for arg in node.args]
        keywords = {each.arg or "": self.value(each.value) for each in node.keywords}
        if isinstance(function, ast.FunctionDef):
            return self._run(function, args, keywords)
        if any(isinstance(arg, ast.FunctionDef) or library.is_modelled(arg) for arg in args):
            self.shell.opaque()  # a callback, as in `map(os.remove, names)`
        call = library.Arguments(self.shell, args, keywords)
        if isinstance(function, Name):
            return library.call_function(function.dotted, call)
        if isinstance(node.func, ast.Attribute):
            return library.call_method(owner, node.func.attr, call)
        return None

    def _run(
        self, function: ast.FunctionDef, args: list[object], keywords: dict[str, object]
    ) -> object:
        if self.depth >= _MAX_CALL_DEPTH or not self.shell.world.afford(50):
            self.shell.opaque()
            return None
        inner = Scanner(self.shell, self.argv)
        inner.depth = self.depth + 1
        names = [arg.arg for arg in function.args.posonlyargs + function.args.args]
        defaults = zip(names[::-1], function.args.defaults[::-1], strict=False)
        inner.variables = self.variables | dict.fromkeys(names)
        inner.variables |= {name: self.value(default) for name, default in defaults}
        inner.variables |= dict(zip(names, args, strict=False)) | keywords
        inner.value(function.body)
        return inner.returned[0] if len(inner.returned) == 1 else None

    def _functiondef(self, node: ast.FunctionDef) -> None:
        self.variables[node.name] = node

    def _return(self, node: ast.Return) -> None:
        self.returned.append(self.value(node.value))

    def _classdef(self, _: ast.AST) -> None:
        self.shell.opaque()

    _asyncfunctiondef = _classdef

    def _lambda(self, node: ast.Lambda) -> None:
        self.variables |= dict.fromkeys(arg.arg for arg in node.args.args)
        self._perhaps([node.body])

    def _import(self, node: ast.Import | ast.ImportFrom) -> None:
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            dotted = prefix + alias.name
            if not library.is_understood(dotted):
                self.shell.opaque()
            if prefix or alias.asname:
                self.variables[alias.asname or alias.name] = Name(dotted)

    _importfrom = _import

    def _assign(self, node: ast.Assign) -> None:
        value = self.value(node.value)
        for target in node.targets:
            self._bind(target, value)

    def _annassign(self, node: ast.AnnAssign | ast.NamedExpr) -> object:
        value = self.value(node.value)
        self._bind(node.target, value)
        return value

    _namedexpr = _annassign

    def _augassign(self, node: ast.AugAssign) -> None:
        self._bind(node.target, _combine(self.value(node.target), node.op, self.value(node.value)))

    def _withitem(self, node: ast.withitem) -> None:
        self._bind(node.optional_vars, self.value(node.context_expr))

    def _bind(self, target: ast.expr | None, value: object) -> None:
        if isinstance(target, ast.Name):
            self.variables[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            if not isinstance(value, list) or len(value) != len(target.elts):
                value = [None] * len(target.elts)
            for each, item in zip(target.elts, value, strict=True):
                self._bind(each, item)
        elif isinstance(target, ast.Subscript):
            container = self.value(target.value)
            if isinstance(container, dict):
                container[text_of(self.value(target.slice))] = None

    def _if(self, node: ast.If) -> None:
        self.value(node.test)
        before, shell = self.variables, self.shell
        is_main = getattr(getattr(node.test, "left", None), "id", "") == "__name__"
        is_open = shell.in_stored_script and not is_main
        outcomes = []
        for branch in (node.body, node.orelse):
            self.variables = dict(before)
            # In a loop over whatever is on disk, a condition picks the files to write.
            (self._perhaps if shell.in_loop or is_open else self.value)(branch)
            outcomes.append(self.variables)
        taken, other = outcomes
        self.variables = other | {
            name: value if other.get(name, value) is value else None
            for name, value in taken.items()
        }
        skips = any(isinstance(each, ast.Continue | ast.Break) for each in node.body + node.orelse)
        if skips and self.shell.in_loop:
            self.shell.doubtful = True  # until the end of this round
        shell.doubtful |= is_open and any(map(_leaves, node.body + node.orelse))

    def _excepthandler(self, node: ast.ExceptHandler | ast.match_case) -> None:
        parts = [getattr(node, field) for field in node._fields]
        (self._perhaps if self.shell.in_stored_script else self.value)(parts)

    _match_case = _excepthandler

    def _perhaps(self, nodes: object) -> None:
        doubtful, self.shell.doubtful = self.shell.doubtful, True
        self.value(nodes)
        self.shell.doubtful = doubtful

    def _for(self, node: ast.For) -> None:
        self._repeat(node.target, node.iter, node.body)
        self.value(node.orelse)

    def _listcomp(self, node: ast.ListComp | ast.SetComp | ast.GeneratorExp) -> object:
        first, *others = node.generators
        if not others and not first.ifs:
            return self._repeat(first.target, first.iter, node.elt)
        for generator in node.generators:
            self._bind(generator.target, None)
        self._perhaps([*node.generators, node.elt])
        return None

    _setcomp = _generatorexp = _listcomp

    def _repeat(self, target: ast.expr, source: ast.expr, body: object) -> list[object]:
        items, shell = self.value(source), self.shell
        outer = shell.in_loop, shell.doubtful
        results = []
        for item in list(items) if isinstance(items, list | dict) else [None]:
            if not shell.world.afford(10):
                shell.opaque()
                break
            self._bind(target, item)
            shell.in_loop = outer[0] or isinstance(items, Listing)
            results.append(self.value(body))
            shell.in_loop, shell.doubtful = outer
        return results


def _leaves(statement: ast.stmt) -> bool:
    function = getattr(getattr(statement, "value", None), "func", None)
    name = getattr(function, "attr", None) or getattr(function, "id", None)
    return isinstance(statement, ast.Return | ast.Raise) or name in ("exit", "error")


def _combine(left: object, operator: ast.operator, right: object) -> object:
    if isinstance(operator, ast.Div) and (isinstance(left, Path) or isinstance(right, Path)):
        return Path(_bounded(library.join([left, right])))
    if isinstance(operator, ast.Add) and (isinstance(left, str) or isinstance(right, str)):
        return _bounded(text_of(left) + text_of(right))
    if isinstance(operator, ast.Mod) and isinstance(left, str):
        return library.fill(left, "%s", right if isinstance(right, list) else [right])
    return None


def _bounded(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else UNKNOWN
