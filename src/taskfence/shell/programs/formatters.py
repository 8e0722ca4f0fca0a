"""Formatters and linters that rewrite the files or folders they are given."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import FILE, FOLDER
from ..effects import EDIT, UNKNOWN
from . import sounds_like_formatting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status


class Formatter:
    """It writes if one option of `needs` is given (or there is none) and none of `unless`.

    Without operands it works on `default`. Some names in `options` have a meaning: `exclude`
    lists what it leaves out, `report` is a file that it writes anyway, and `regex` and `scope`
    choose files in ways that only the tool can tell.
    """

    __slots__ = ("default", "extensions", "needs", "options", "unless")

    def __init__(
        self, extensions: str, options: str, needs: str = "", unless: str = "", default: str = ""
    ) -> None:
        self.extensions = extensions
        self.options = options
        self.needs = needs
        self.unless = unless
        self.default = default


_PY = ".py .pyi"
_JS = ".js .jsx .mjs .cjs .ts .tsx .mts .cts"
_WEB = _JS + " .json .jsonc .css"
_RUFF = (
    "config= exclude|extend-exclude= line-length= target-version= select= ignore= extend-select= "
    "fixable= unfixable= output-format= per-file-ignores= cache-dir= range= stdin-filename= "
    "report|o|output-file="
)
_RUFF_CHECK = Formatter(_PY + " .ipynb", _RUFF, "fix fix-only add-noqa", "diff no-fix", ".")
_BIOME = Formatter(_WEB, "config-path= reporter=", "write fix apply apply-unsafe", default=".")
_GOFMT = Formatter(".go", "r= local=", "w")
_FORMATTERS = {
    "autoflake": Formatter(_PY, "i|in-place exclude= imports=", "i", "check"),
    "autopep8": Formatter(_PY, "i|in-place exclude= max-line-length= select= ignore= j=", "i"),
    "biome check": _BIOME,
    "biome format": _BIOME,
    "biome lint": _BIOME,
    "black": Formatter(
        _PY,
        "l|line-length= t|target-version= c|code= config= include= W|workers= line-ranges= "
        "regex|exclude|extend-exclude|force-exclude= stdin-filename=",
        unless="check diff c",
    ),
    "cargo fmt": Formatter(".rs", "scope|p|package|manifest-path=", unless="check", default="."),
    "clang-format": Formatter("", "style= lines= fallback-style=", "i", "n dry-run"),
    "deno fmt": Formatter(_WEB + " .md", "c|config= exclude|ignore=", unless="check", default="."),
    "eslint": Formatter(
        _JS,
        "c|config= ext= f|format= report|o|output-file= rule= exclude|ignore-pattern= ignore-path= "
        "max-warnings= parser= plugin= fix-type= cache-location=",
        "fix",
        default=".",
    ),
    "go fmt": Formatter(".go", "mod=", unless="n", default="*.go"),
    "gofmt": _GOFMT,
    "gofumpt": _GOFMT,
    "goimports": _GOFMT,
    "isort": Formatter(
        _PY,
        "c|check|check-only df|diff d|stdout profile= l|w|line-length= exclude|s|skip= "
        "sp|settings-path|settings-file= p|project= m|multi-line=",
        unless="c df d",
    ),
    "markdownlint": Formatter(".md", "f|fix c|config= exclude|i|ignore=", "f"),
    "prettier": Formatter(
        _WEB + " .scss .less .html .vue .md .mdx .yaml .yml .graphql",
        "w|write config= ignore-path= parser= plugin= log-level= print-width= tab-width= "
        "trailing-comma= end-of-line= arrow-parens= prose-wrap=",
        "w",
    ),
    "pyupgrade": Formatter("", ""),
    "rubocop": Formatter(
        ".rb", "a|A|x|autocorrect|autocorrect-all c|config= only= except= f=", "a", default="."
    ),
    "ruff": _RUFF_CHECK,
    "ruff check": _RUFF_CHECK,
    "ruff format": Formatter(_PY + " .ipynb", _RUFF, unless="check diff", default="."),
    "rustfmt": Formatter("", "edition= config= config-path= emit=", unless="check emit"),
    "shfmt": Formatter(".sh .bash", "w|write i|indent= ln= ci bn sr", "w"),
    "stylelint": Formatter(".css .scss", "c|config= f|formatter=", "fix"),
    "terraform fmt": Formatter(
        ".tf .tfvars", "check diff recursive chdir=", unless="check", default="."
    ),
    "yapf": Formatter(_PY, "i|in-place style= exclude|e= l|lines=", "i"),
}
# These change how code is laid out, and nothing that it says.
_LAYOUT_ONLY = (
    *("biome format", "black", "cargo fmt", "clang-format", "deno fmt", "go fmt", "gofmt"),
    *("gofumpt", "prettier", "ruff format", "rustfmt", "shfmt", "terraform fmt", "yapf"),
)
# Parts of the names of options that pick among a folder's files.
_CHOOSING = ("changed", "exclude", "filter", "include", "since", "skip", "staged")
_STAY_OUT_OF_WORKTREES = ("cargo", "go", "ruff", "terraform")
_FOREIGN_FOLDERS = (".git", "node_modules", "__pycache__", ".tox", "site-packages")
_FOREIGN_MARKS = (".git", "pyvenv.cfg", "CACHEDIR.TAG")


def formatter(command: Command) -> Status:
    """This is also where a program that no table lists ends up.

    Each is watched, since its configuration or a plug-in can make it write more than its flags say.
    """
    shell, name = command.shell, command.name
    spec = _RUFF if name == "ruff" else "chdir="
    verb = "".join(Options(command.args, spec, permute=False).operands[:1])
    if tool := _FORMATTERS.get(f"{name} {verb}"):
        args = list(command.args)
        args.remove(verb)
        _format(shell, f"{name} {verb}", args)
    elif tool := _FORMATTERS.get(name):
        _format(shell, name, command.args)
    elif {"git", "gh"}.intersection(" ".join(command.args).split()):
        from .wrappers import git_behind

        git_behind(command)
    shell.opaque()
    if tool or sounds_like_formatting(command):
        watch_worktrees(command)
    return None


def watch_worktrees(command: Command) -> None:
    """A formatter may walk into those below this folder."""
    for root in () if command.name in _STAY_OUT_OF_WORKTREES else _worktrees(command.shell.cwd):
        command.shell.inside(root).opaque()


def _format(shell: Shell, invocation: str, args: list[str]) -> None:
    name, tool = invocation.partition(" ")[0], _FORMATTERS[invocation]
    options = Options(args, tool.options)
    is_layout = invocation in _LAYOUT_ONLY and not (tool is _GOFMT and options.has("r s"))
    shell = shell.inside(options.value("chdir"))
    shell.write(options.value("report"))
    only_looks = options.has(f"{tool.unless} h help version scope")
    if only_looks or (tool.needs and not options.has(tool.needs)):
        return
    # No table has every option. Where one could change the meaning, the watch takes over.
    known = f"{tool.options} {tool.needs}".replace("=", "").replace("|", " ").split()
    unknown = [option for option in options.given if option not in known and option[1:]]
    is_choosy = options.has("regex") or any(part in " ".join(unknown) for part in _CHOOSING)
    takers = {f"--{option}" for option in unknown if not option.startswith("no-")}
    values = [word for option, word in zip(args, args[1:], strict=False) if option in takers]  # noqa: RUF007
    operands = [word for word in options.operands if word not in values] or options.operands
    reads_input = any(option.startswith("stdin") for option in options.given)
    for operand in operands or ([] if reads_input else tool.default.split()):
        operand = operand.removesuffix("...") or "."  # Go's way to say "and all below"
        if operand == "-" or operand.startswith("!"):
            continue
        if shell.kind(operand) == FILE or (path := shell.path(operand)) == UNKNOWN:
            shell.write(operand, in_place=True, is_layout=is_layout)
        elif not is_choosy:
            worktrees = [] if name in _STAY_OUT_OF_WORKTREES else _worktrees(path)
            for each in [
                operand,
                *(root for root in worktrees if not _is_hidden(shell, name, root)),
            ]:
                names = _files_under(shell, each, tool, options)
                _sweep(shell, names, found_in=path.partition("/*")[0], is_layout=is_layout)


def _sweep(shell: Shell, names: list[str], **more: str | bool) -> None:
    for path in map(shell.path, names):
        if shell.disk.kind(path) != FOLDER and shell.record(path, EDIT, False, **more):
            shell.disk.put(path, FILE)


def _worktrees(folder: str) -> list[str]:
    from taskfence.git.checkout import checkouts_around

    checkout = None if UNKNOWN in folder else next(checkouts_around(folder), None)
    roots = [each.root for each in checkout.linked_worktrees()] if checkout else []
    return [root for root in roots if root.startswith(folder + "/")]


def _is_hidden(shell: Shell, tool: str, worktree: str) -> bool:
    """Formatters read .gitignore, or a file of their own, and not git's `info/exclude`."""
    from ..globs import matches

    top = shell.nearest(shell.cwd, ".git")
    rules = "\n".join(shell.read(f"{top}/.{name}ignore") for name in ("git", tool)).split("\n")
    patterns = filter(None, (rule.strip().removeprefix("**/").strip("/") for rule in rules))
    inside = worktree.removeprefix(top) + "/file"
    return any(matches(f"*/{each}/*", inside + "/") for each in patterns)


def is_foreign_folder(shell: Shell, name: str, path: str) -> bool:
    """Whether a walk has come to dependencies, a cache or another checkout."""
    kind = shell.disk.kind
    marks = _FOREIGN_MARKS if kind(path) == FOLDER else ()
    return name in _FOREIGN_FOLDERS or any(kind(f"{path}/{mark}") for mark in marks)


def _files_under(shell: Shell, operand: str, tool: Formatter, options: Options) -> list[str]:
    """The files that a folder stands for, or a pattern that the tool expands itself."""
    from ..globs import is_wild, matches, walk

    excluded = ",".join(options.values("exclude")).split(",")
    excluded += [each[1:] for each in options.operands if each.startswith("!")]

    def skip(name: str, path: str) -> bool:
        patterns = (f"*/{each.removeprefix('./').strip('/')}" for each in excluded if each)
        return is_foreign_folder(shell, name, path) or any(matches(each, path) for each in patterns)

    if shell.kind(operand) == FOLDER:
        root, extensions = shell.path(operand), (*tool.extensions.split(), UNKNOWN)
        return [f"{root}/{name}" for name in walk(shell, root, skip) if name.endswith(extensions)]
    if not is_wild(operand) and "{" not in operand:
        return [operand] if shell.disk.unsure else []

    from ..expansion import expand_words
    from ..lexer import TEXT, Part

    globber = shell.fork()
    globber.options = frozenset(("globstar", "nullglob", "skip dependencies"))
    names = expand_words(globber, [[Part(TEXT, operand)]])
    return [name for name in names if not skip(name, shell.path(name))]
