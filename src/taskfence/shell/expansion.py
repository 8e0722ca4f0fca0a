"""Expands words into arguments. Whatever cannot be known becomes `UNKNOWN` in their text."""

from __future__ import annotations

from .disk import FILE, MAX_TEXT, Stream
from .effects import UNKNOWN
from .lexer import (
    ARITHMETIC,
    ARRAY,
    NAME_CHARACTERS,
    PARAMETER,
    PROCESS,
    TEXT,
    VARIABLE,
    Part,
    Word,
    bare_text,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .state import Shell, Value

_MAX_FIELDS = 20_000


class Assignment:
    """`target` is what precedes the `=`: `NAME`, `NAME+` or `NAME[i]`."""

    __slots__ = ("target", "value")

    def __init__(self, target: str, value: Word) -> None:
        self.target = target
        self.value = value


def expand_words(shell: Shell, words: list[Word]) -> list[str]:
    arguments: list[str] = []
    for word in words:
        for variant in _brace_variants(word):
            for field in _fields(shell, variant):
                arguments += _glob(shell, field)
            if len(arguments) > _MAX_FIELDS + len(words):
                return [*arguments[:_MAX_FIELDS], UNKNOWN]
    return arguments


def expand_text(shell: Shell, word: Word) -> str:
    """Expand without splitting or globbing, as in an assignment or a here-document."""
    texts: list[str] = []
    room = MAX_TEXT
    for part in _with_home(shell, word):
        value = _value(shell, part)
        text = value if isinstance(value, str) else " ".join(value)
        room -= len(text)
        texts.append(text if room >= 0 else UNKNOWN)
    return "".join(texts)


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def split_assignment(word: Word) -> Assignment | None:
    target, equals, rest = bare_text(word).partition("=")
    if not equals or not target.removesuffix("+").partition("[")[0].isidentifier():
        return None
    return Assignment(target, [Part(TEXT, rest), *word[1:]] if rest else word[1:])


def forget_names_in(shell: Shell, text: str) -> None:
    """The variables that it mentions may be given values which are not worked out here."""
    for name in "".join(char if char in NAME_CHARACTERS else " " for char in text).split():
        if name.isidentifier():
            shell.assign(name, UNKNOWN)


def assign(shell: Shell, assignment: Assignment, export: bool = False) -> None:
    target, word = assignment.target, assignment.value
    name, indexed, _ = target.removesuffix("+").partition("[")
    value: Value
    if word and word[0].kind == ARRAY:
        value = expand_words(shell, word[0].words)
        if target.endswith("+"):
            old = shell.lookup(name) if name in shell.variables else None
            value = ([old] if isinstance(old, str) else old or []) + value
        if len(value) > _MAX_FIELDS or any(bare_text(each)[:1] == "[" for each in word[0].words):
            value = UNKNOWN
    else:
        value = expand_text(shell, word)
        if target.endswith("+"):
            value = shell.text_of(name) + value
        if len(value) > MAX_TEXT:
            value = UNKNOWN
    shell.assign(name, UNKNOWN if indexed else value, export)


def _brace_variants(word: Word) -> list[Word]:
    for part in word:
        if not part.quoted and ("," in part.text or ".." in part.text):
            if any("{" in each.text for each in word):
                from .braces import expand_braces

                return expand_braces(word)
            break
    return [word]


def _with_home(shell: Shell, word: Word) -> Word:
    head = bare_text(word)
    if not head.startswith("~"):
        return word
    user, slash, rest = head[1:].partition("/")
    variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(user)
    home = shell.text_of(variable) if variable else UNKNOWN
    return [Part(TEXT, home, quoted=True), Part(TEXT, slash + rest), *word[1:]]


def _fields(shell: Shell, word: Word) -> list[Word]:
    """The arguments before globbing, each as runs of quoted and unquoted text."""
    fields: list[Word] = [[]]
    room = MAX_TEXT
    for part in _with_home(shell, word):
        value = _value(shell, part)
        items = [value] if isinstance(value, str) else value
        if part.kind != TEXT and not part.quoted:
            pieces = [piece for item in items for piece in _split(shell, item)]
            if "zsh" not in shell.options or part.kind not in (VARIABLE, PARAMETER):
                items = pieces
            elif pieces != items:  # zsh does not split these, but some clients run bash regardless
                shell.opaque()
        room -= sum(map(len, items))
        if room < 0 or len(fields) + len(items) > _MAX_FIELDS:
            items = [UNKNOWN]
        for index, item in enumerate(items):
            if index:
                fields.append([])
            if item or part.quoted:
                fields[-1].append(Part(TEXT, item, part.quoted))
    return [field for field in fields if field]


def _split(shell: Shell, text: str) -> list[str]:
    separators = shell.text_of("IFS") if shell.lookup("IFS") is not None else " \t\n"
    for separator in separators[1:16]:
        text = text.replace(separator, separators[0])
    return text.split(separators[0], _MAX_FIELDS) if separators else [text]


def _glob(shell: Shell, field: Word) -> list[str]:
    text = "".join(part.text for part in field)
    bare = "".join(part.text for part in field if not part.quoted)
    wild = "*" in bare or "?" in bare or "(" in bare or ("[" in bare and "]" in bare)
    if not wild or UNKNOWN in text or "noglob" in shell.options:
        return [text]
    from .globs import glob, pattern_of

    names = glob(shell, pattern_of(field))
    shell.world.matches.append((shell.cwd, names))
    return names or ([] if "nullglob" in shell.options else [text])


def _value(shell: Shell, part: Part) -> str | list[str]:
    if part.kind == TEXT:
        return part.text
    if part.kind == VARIABLE:
        return _variable(shell, part.text, part.quoted)
    if part.kind == PARAMETER:
        return _parameter(shell, part.words[0], part.quoted)
    if part.kind == ARITHMETIC:
        expression = expand_text(shell, part.words[0])
        if any(assigning in expression for assigning in ("=", "++", "--")):
            forget_names_in(shell, expression)
        return UNKNOWN
    return _substitute(shell, part)


def _variable(shell: Shell, name: str, quoted: bool) -> str | list[str]:
    if name in ("@", "*"):
        arguments = list(shell.lookup("@") or [])
        return " ".join(arguments) if quoted and name == "*" else arguments
    if "zsh" in shell.options and isinstance(array := shell.lookup(name), list):
        return " ".join(array) if quoted else array
    return shell.text_of(name)


def _parameter(shell: Shell, word: Word, quoted: bool) -> str | list[str]:
    """`${name}`, `${name[@]}`, `${name:?message}` and `${name:-default}`. Any other is unknown."""
    text = expand_text(shell, word)
    rest = text.lstrip("".join(NAME_CHARACTERS)) if text[:1] in NAME_CHARACTERS else text[1:]
    name = text.removesuffix(rest)
    if rest == "[@]":
        return shell.lookup(name) or []
    if rest.startswith(":-"):
        # With a default, a variable that this process lacks is taken to be unset.
        is_set = name in shell.variables or name in shell.world.inherited or not name.isidentifier()
        if not (is_set and shell.lookup(name)):
            return UNKNOWN if rest.startswith(":-~") else rest[2:]
    if not rest or rest.startswith((":?", ":-")):
        return _variable(shell, name, quoted)
    if rest.startswith(("=", ":=")):
        shell.assign(name, UNKNOWN)
    return UNKNOWN


def _substitute(shell: Shell, part: Part) -> str:
    if part.body is None:
        return UNKNOWN
    child = shell.fork()
    child.stdout = Stream()
    if part.text == ">":
        child.stdin = Stream(UNKNOWN)
    child.execute(part.body)
    shell.has_read |= child.stdout.origins
    if part.kind != PROCESS:
        shell.world.lists.append(child.stdout)
        return child.stdout.text().rstrip("\n")
    pipe = f"/dev/fd/{id(child.stdout)}"
    shell.disk.put(pipe, FILE, child.stdout)
    return pipe
