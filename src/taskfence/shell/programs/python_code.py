"""Finds the literal paths that Python code opens, removes or renames, and the commands it runs."""

from __future__ import annotations

import _ast as ast
import _warnings
import os
import sys

from ..disk import Stream
from ..effects import UNKNOWN
from ..state import is_policy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell

    # Text or a path, which may hold UNKNOWN, or a list of such.
    Literal = str | list[str]

_MAX_TEXT = 4096
# Put in place of text that the shell could not know; Python accepts it in names and in strings.
_PLACEHOLDER = "taskfence_unknown_text"
# In these names, `path` stands for any pathlib.Path.
_OPENING = ("open", "io.open", "codecs.open", "path.open")
_RUNNING = ("os.system", "os.popen", "subprocess.")
# Each with the flag that makes `rm` do the same.
_REMOVING = {"os.remove": "-f", "os.unlink": "-f", "path.unlink": "-f", "shutil.rmtree": "-r"}
_RENAMING = ("os.rename", "os.replace", "path.rename", "path.replace", "shutil.move")
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_MAY_NOT_RUN = (
    *(ast.If, ast.IfExp, ast.For, ast.While, ast.ExceptHandler, ast.match_case),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, *_COMPREHENSIONS),
)


def scan(shell: Shell, code: str) -> None:
    # `warnings.catch_warnings` would cost an import; the C module reads the same list.
    filters = getattr(sys.modules.get("warnings", _warnings), "filters")  # noqa: B009
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        source = code.replace(UNKNOWN, _PLACEHOLDER)
        Scanner(shell).visit(compile(source, "<command>", "exec", ast.PyCF_ONLY_AST))
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        pass  # Python is watched in any case.
    finally:
        del filters[0]


class Scanner:
    """Goes through the code once, in the order in which it is written."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.variables: dict[str, Literal] = {}
        self.imports: dict[str, str] = {}
        self.has_read: frozenset[str] = frozenset()

    def visit(self, node: object) -> Literal:
        """Report what the calls in a node do, and give its value."""
        match node:
            case ast.Constant(value=str(text)):
                return text.replace(_PLACEHOLDER, UNKNOWN)
            case ast.Name(ctx=ast.Load()):
                return self.variables.get(node.id, UNKNOWN)
            case ast.Name(id=name) | ast.arg(arg=name):
                self.variables.pop(name, None)
            case ast.Assign(targets=[ast.Name(id=name)]):
                self.variables[name] = self.visit(node.value)
            case ast.List() | ast.Tuple():
                return [self.text(each) for each in node.elts]
            case ast.JoinedStr():
                return _bounded("".join(self.text(each) for each in node.values))
            case ast.FormattedValue(conversion=-1, format_spec=None):
                return self.text(node.value)
            case ast.BinOp(op=ast.Div()):
                return _bounded(os.path.join(self.text(node.left), self.text(node.right)))
            case ast.Import() | ast.ImportFrom():
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self.imports |= {
                    each.asname or each.name: prefix + each.name for each in node.names
                }
            case ast.Call():
                return self._call(node)
            case ast.AST() if isinstance(node, _MAY_NOT_RUN):
                self._perhaps(node)
            case ast.AST():
                self.visit([getattr(node, field, None) for field in node._fields])
            case list():
                for each in node:
                    self.visit(each)
        return UNKNOWN

    def text(self, node: object) -> str:
        return _text(self.visit(node))

    def _perhaps(self, node: ast.AST) -> None:
        shell, before = self.shell, dict(self.variables)
        self.shell = shell.branch()
        self.shell.behind_condition = True
        fields = node._fields[::-1] if isinstance(node, _COMPREHENSIONS) else node._fields
        self.visit([getattr(node, field, None) for field in fields])
        if self.shell.cwd != shell.cwd:
            shell.enter(UNKNOWN)
        self.shell = shell
        self.variables = {
            name: value for name, value in before.items() if self.variables.get(name) == value
        }

    def _call(self, node: ast.Call) -> Literal:
        function = node.func
        name, args = self._dotted(function), []
        receiver = self.visit(function.value if isinstance(function, ast.Attribute) else function)
        if isinstance(function, ast.Attribute) and receiver != UNKNOWN:
            name, args = f"path.{function.attr}", [receiver]
            if isinstance(receiver, list):  # `append` and its kin change it.
                receiver.append(UNKNOWN)
        args += [self.visit(each) for each in node.args]
        keywords = {each.arg or "": self.visit(each.value) for each in node.keywords}
        if name in ("pathlib.Path", "os.path.join", "str"):
            return _bounded(os.path.join("", *map(_text, args)) or ".")
        self._apply(name, args or [keywords.get("file", UNKNOWN)], keywords)
        return UNKNOWN

    def _dotted(self, node: ast.expr) -> str:
        if isinstance(node, ast.Attribute):
            return f"{self._dotted(node.value)}.{node.attr}"
        return self.imports.get(node.id, node.id) if isinstance(node, ast.Name) else ""

    def _apply(self, name: str, args: list[Literal], keywords: dict[str, Literal]) -> None:
        shell, (path, *others) = self.shell, map(_text, args)
        if name in _OPENING:
            self._open(path, others[0] if others else _text(keywords.get("mode", "r")))
        elif name.startswith(("path.read_", "path.write_")):
            self._open(path, "w" if "write" in name else "r")
        elif name in _REMOVING:
            shell.run_program(["rm", _REMOVING[name], "--", path])
        elif name in _RENAMING and len(others) == 1:
            shell.run_program(["mv", "-f" if name == "shutil.move" else "-T", "--", path, *others])
        elif name == "os.chdir":
            shell.enter(path)
        elif name.startswith(_RUNNING) and args[0]:
            argv = args[0] if isinstance(args[0], list) else ["sh", "-c", args[0]]
            shell.inside(_text(keywords.get("cwd", "."))).run_program(argv)

    def _open(self, path: str, mode: str) -> None:
        shell = self.shell
        if not set(mode) & set("wax+"):
            self.has_read |= shell.origins(path)
        elif shell.behind_condition and not is_policy(shell.path(path)):
            shell.opaque_at(path)  # Code often writes a file only if it would change.
        else:
            content = Stream(UNKNOWN, origins=self.has_read)
            shell.write(path, content=content, in_place="w" not in mode)


def _text(value: Literal) -> str:
    return value if isinstance(value, str) else UNKNOWN


def _bounded(text: str) -> str:
    return text if len(text) <= _MAX_TEXT else UNKNOWN
