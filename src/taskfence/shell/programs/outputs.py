"""Programs that write where an option or a certain operand says."""

from __future__ import annotations

from ..command import Command, Options, number
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status

_NONE, _SECOND, _ALL, _AFTER_FIRST = slice(0), slice(1, 2), slice(None), slice(1, None)
# name: (its options, of which `output` names a file; the operands written; an option they need)
_WRITERS = {
    "base64": ("output|o= i= w|wrap=", _NONE, ""),
    "dos2unix": ("c=", _ALL, ""),
    "fallocate": ("l|length= o|offset=", _ALL, ""),
    "iconv": ("output|o= f|from-code= t|to-code=", _NONE, ""),
    "shred": ("n|iterations= s|size=", _ALL, ""),
    "shuf": ("output|o= n= i=", _NONE, ""),
    "sort": ("output|o= k|key= t|field-separator= S= T=", _NONE, ""),
    "tree": ("output|o= I= L= P=", _NONE, ""),
    "truncate": ("s|size= r|reference= no-create|c", _ALL, ""),
    "uniq": ("f|skip-fields= s|skip-chars= w|check-chars=", _SECOND, ""),
    "unix2dos": ("c=", _ALL, ""),
    "xxd": ("c|cols= g= l|len= o= s= n= ps", _SECOND, ""),
    "yq": ("i|inplace|in-place o|output-format= p|input-format= I|indent=", _AFTER_FIRST, "i"),
}
_CURL = (
    "output|o= log|D|dump-header|c|cookie-jar|trace|trace-ascii|stderr|etag-save|libcurl= "
    "folder|output-dir= J|remote-header-name A|user-agent= b|cookie= C= d|data|data-raw|json= "
    "data-binary= data-urlencode= e= E= F|form= H|header= K|config= m|max-time= connect-timeout= "
    "r= retry= T= u|user= w|write-out= x|proxy= X|request= O|remote-name url="
)
_WGET = (
    "output|O|output-document= log|o|output-file|a|append-output= folder|P|directory-prefix= "
    "J|content-disposition|r|recursive|m|mirror i= e= t|tries= T|timeout= U|user-agent= header="
)


def writer(command: Command) -> Status:
    shell = command.shell
    spec, written, needed = _WRITERS[command.name]
    options = Options(command.args, spec)
    if command.name == "yq" and options.operands[:1] in (["e"], ["eval"]):
        del options.operands[0]
    operands = options.operands[written] if not needed or options.has(needed) else []
    if command.name == "sort" and not options.given.keys() - {"u"}:
        sources = [shell.later(name) for name in options.operands or ["-"]]
        command.prints = lambda: _sorted("".join(read() for read in sources), options.has("u"))
    for name in options.values("output") + operands:
        if name != "-" and (shell.kind(name) or not options.has("no-create")):
            shell.edit(name)
    return None


def _sorted(text: str, unique: bool) -> str:
    """Only the first and last lines depend on the locale, and those matter only to `head`."""
    rows = text.splitlines()
    if UNKNOWN in text or sorted(rows) != sorted(rows, key=str.casefold):
        return UNKNOWN
    return "".join(row + "\n" for row in sorted(set(rows) if unique else rows))


def download(command: Command) -> Status:
    shell, is_curl = command.shell, command.name == "curl"
    options = Options(command.args, _CURL if is_curl else _WGET)
    if options.has("K remote-name-all" if is_curl else "i input-file"):
        shell.opaque()
    folder, names = options.value("folder", "."), options.values("output")
    if options.has("O") if is_curl else not options.has("output spider"):
        for url in options.operands + options.values("url"):
            path = url.partition("#")[0].partition("://")[2].partition("/")[2]
            name = (path.partition("?")[0] if is_curl else path).rpartition("/")[2]
            # wget keeps a file that is there, and numbers the new one.
            taken = not is_curl and shell.kind(f"{folder}/{name}")
            names.append(UNKNOWN if options.has("J") or taken or not name else name)
    elif not is_curl:
        folder = "."
    for name in names:
        if name != "-":
            shell.write(name if name.startswith("/") else f"{folder}/{name}")
    for name in options.values("log"):
        if name != "-":
            shell.write(name)
    return None


def split(command: Command) -> Status:
    """The pieces can be named when they are counted in lines or plain bytes."""
    shell = command.shell
    spec = (
        "l|lines= b|bytes= n|number= C= t= a|suffix-length= d|numeric-suffixes additional-suffix="
    )
    options = Options(command.args, spec)
    source, prefix = [*options.operands, *["-", "x"][len(options.operands) :]][:2]
    text = shell.read(source)
    size = options.value("n") or options.value("b") or options.value("l", "1000")
    understood = {"l", "b", "n", "a", "d", "additional-suffix"}
    if UNKNOWN in text or not number(size) or options.given.keys() - understood:
        shell.opaque()
        return None
    total = len(text.encode(errors="replace") if options.has("b") else text.splitlines())
    count = number(size) if options.has("n") else -(-total // number(size))
    digits = "0123456789" if options.has("d") else "abcdefghijklmnopqrstuvwxyz"
    base, width = len(digits), min(number(options.value("a", "2")), 9)
    if count > (limit := base * (base - 1)):  # from there on the suffixes grow
        shell.opaque()
    for piece in range(min(count, limit)):
        suffix = "".join(digits[piece // base**place % base] for place in range(width))[::-1]
        shell.write(prefix + suffix + options.value("additional-suffix"))
    return None
