"""perl, ruby and node one-liners: `-i`, and calls that write to a path spelled out in full."""

from __future__ import annotations

from ..command import Command, Options
from ..disk import MAX_CODE, Stream
from ..effects import UNKNOWN
from .sed import edit_in_place, skip_delimited, without_unaffected

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Shell, Status

_PERL = "e|E= i? I= M|m|r? F? C? x? d? D?"
_MAY_WRITE = (
    *("open", "unlink", "rename", "link", "truncate", "chmod", "system", "exec", "qx", "`"),
    *("eval", "do ", "require", "use ", "File", "IO", "Dir", "spawn", "%x", "^I", UNKNOWN),
)
_BRANCHING = ("if ", "if(", "function", "=>", "switch", "catch", "&&", "||", "?")
_HARMLESS_MODULES = ("strict", "warnings", "utf8")
# The code just before a string that names a file.
_WRITES = ("writeFileSync(", "appendFileSync(", "writeFile(", "appendFile(", "File.write(")
_READS = ("readFileSync(", "readFile(", "File.read(")
_REMOVES = ("unlinkSync(", "rmSync(", "unlink(", "unlink", "File.delete(")


def perl(command: Command) -> Status:
    shell = command.shell
    options = Options(command.args, _PERL, permute=False)
    code, files = "\n".join(options.values("e")), options.operands
    if not options.has("e"):
        code, files = UNKNOWN, files[1:]
    modules = set(options.values("M")).difference(_HARMLESS_MODULES)
    if modules or any(word in code for word in _MAY_WRITE):
        shell.opaque()
        if not options.has("p n"):  # such code is mostly substitutions, whose text is not code
            _scan(shell, code)
    if options.has("i"):
        if options.has("p") and options.has_only("e i p w 0 7") and not options.value("i"):
            files = without_unaffected(shell, files, code)
        edit_in_place(shell, files, options.value("i"))
    return None


def node(command: Command) -> Status:
    options = Options(command.args, "e|eval|p|print= r|require=", permute=False)
    from_stdin = not options.has("e") and options.operands[:1] in ([], ["-"])
    shell = command.shell.fork()
    if from_stdin or options.has("e"):
        _scan(shell, shell.read("-") if from_stdin else options.value("e"))
    else:
        _scan(shell, shell.script(options.operands[0]))
    shell.opaque()
    return None


def _scan(shell: Shell, code: str) -> None:
    if "chdir" in code or len(code) > MAX_CODE:
        return
    pieces = _split_at_strings(code)
    if shell.in_stored_script and any(word in "".join(pieces[::2]) for word in _BRANCHING):
        return
    strings = zip(pieces[::2], pieces[1::2], strict=False)
    read = (name for before, name in strings if before.endswith(_READS))
    origins = frozenset[str]().union(*map(shell.origins, read))
    for index in range(1, len(pieces), 2):
        before, name, after = pieces[index - 1 : index + 2]
        if set(name) & set("$@#\\") or after[:1] not in ("", ",", ")", ";"):
            continue
        follows_mode = index > 1 and before == "," and pieces[index - 2] in (">", ">>")
        if before.endswith(_WRITES) or (follows_mode and "open" in pieces[index - 3]):
            appends = "append" in before or (follows_mode and pieces[index - 2] == ">>")
            shell.write(name, content=Stream(UNKNOWN, origins=origins), in_place=appends)
        elif before.endswith(_REMOVES):
            shell.remove(name, recursive=before.endswith("rmSync("))


def _split_at_strings(code: str) -> list[str]:
    """Code without its comment lines, then a string's text, then code, and so on."""
    code = "\n".join(row for row in code.split("\n") if not row.lstrip().startswith(("//", "#")))
    pieces = []
    start = at = 0
    while at < len(code):
        if code[at] in "'\"`":
            end = skip_delimited(code, at + 1, code[at], brackets=False)
            pieces += [code[start:at].strip(), code[at + 1 : end - 1]]
            start = at = end
        else:
            at += 1
    return [*pieces, code[start:].strip()]
