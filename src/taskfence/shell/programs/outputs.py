"""Programs that write where an option or a certain operand says."""

from __future__ import annotations

from taskfence.core.value import Value

from ..command import Command, number
from ..effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..state import Status


class Writer(Value):
    """It writes the file of its option `output`, and its `operands` if option `needs` is given.

    Unless it works `in_place`, or reads the same file, what was there is lost.
    """

    options: str
    operands: slice = slice(0)
    needs: str = ""
    in_place: bool = False


_ALL, _SECOND = slice(None), slice(1, 2)
_LINE_ENDS = Writer("c= f|force k|keepdate o|oldfile q|quiet", _ALL, in_place=True)
_WRITERS = {
    "base64": Writer("output|o= i= w|wrap= b|break= d|D|decode"),
    "dos2unix": _LINE_ENDS,
    "fallocate": Writer("l|length= o|offset=", _ALL, in_place=True),
    "iconv": Writer("output|o= f|from-code= t|to-code= c l|list s|silent"),
    "shred": Writer("n|iterations= s|size= f|force u v|verbose z|zero", _ALL),
    "shuf": Writer("output|o= n|head-count= i|input-range= e|echo r|repeat z"),
    "sort": Writer(
        "output|o= k|key= t|field-separator= S= T= u|unique r|reverse n|numeric-sort s|stable "
        "h|human-numeric-sort V|version-sort f|ignore-case z|zero-terminated b c C d g i m M R"
    ),
    "tree": Writer(
        "output|o= I= L= P= a C d D f F h i J l n p r s t u dirsfirst du gitignore noreport prune "
        "charset= filelimit="
    ),
    "truncate": Writer("s|size= r|reference= no-create|c", _ALL),
    "uniq": Writer(
        "f|skip-fields= s|skip-chars= w|check-chars= c|count d|repeated u|unique i|ignore-case D z",
        _SECOND,
    ),
    "unix2dos": _LINE_ENDS,
    "xxd": Writer("c|cols= g= l|len= o= s= n= ps a b e i p r u", _SECOND),
    "yq": Writer(
        "i|inplace|in-place o|output-format= p|input-format= I|indent= c e M n N P r y",
        slice(1, None),
        needs="i",
        in_place=True,
    ),
}
_CURL = (
    "output|o= log|D|dump-header|c|cookie-jar|trace|trace-ascii|stderr|etag-save|libcurl= "
    "folder|output-dir= J|remote-header-name A|user-agent= b|cookie= C= d|data|data-raw|json= "
    "data-binary= data-urlencode= e= E= F|form= H|header= K|config= m|max-time= connect-timeout= "
    "r= retry= retry-delay= T= u|user= w|write-out= x|proxy= noproxy= X|request= O|remote-name "
    "url= s|silent S|show-error f|fail fail-with-body L|location i|include I|head v|verbose "
    "k|insecure G|get g|globoff N|no-buffer compressed create-dirs retry-connrefused 4 6"
)
_WGET = (
    "output|O|output-document= log|o|output-file|a|append-output= folder|P|directory-prefix= "
    "J|content-disposition|r|recursive|m|mirror i|input-file= e|execute= t|tries= T|timeout= "
    "U|user-agent= header= q|quiet nv|no-verbose S|server-response spider no-check-certificate"
)


def writer(command: Command) -> Status:
    shell, tool = command.shell, _WRITERS[command.name]
    options = command.options(tool.options)
    if command.name == "yq" and options.operands[:1] in (["e"], ["eval"]):
        del options.operands[0]
    operands = options.operands[tool.operands] if not tool.needs or options.has(tool.needs) else []
    if command.name == "sort" and not options.given.keys() - {"u"}:
        sources = [shell.later(name) for name in options.operands or ["-"]]
        command.prints = lambda: _sorted("".join(read() for read in sources), options.has("u"))
    inputs = [name for name in options.operands if name not in operands]
    for name in options.values("output") + operands:
        if name != "-" and (shell.kind(name) or not options.has("no-create")):
            (shell.edit if tool.in_place or name in inputs else shell.write)(name)
    return None


def _sorted(text: str, unique: bool) -> str:
    """Unknown where the order would depend on whether the locale folds case."""
    rows = text.splitlines()
    if UNKNOWN in text or sorted(rows) != sorted(rows, key=str.casefold):
        return UNKNOWN
    return "".join(row + "\n" for row in sorted(set(rows) if unique else rows))


def download(command: Command) -> Status:
    shell, is_curl = command.shell, command.name == "curl"
    options = command.options(_CURL, "K") if is_curl else command.options(_WGET, "e i")
    if "%output{" in options.value("w"):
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
    options = command.options(spec)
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
