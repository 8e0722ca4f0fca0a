"""Reads the words of a command line: quoting, expansions and here-documents."""

from __future__ import annotations

from .disk import MAX_CODE
from .effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .parser import Node

TEXT = "text"
VARIABLE = "$name"
PARAMETER = "${...}"
SUBSTITUTION = "$(...)"
ARITHMETIC = "$((...))"
PROCESS = "<(...)"
ARRAY = "=(...)"

_MAX_NESTING = 40
_MAX_WORDS = 100_000
_MAX_EXPRESSION = 1000
WORD_ENDS = " \t\n;&|<>()"
NAME_CHARACTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
_SPECIAL_PARAMETERS = frozenset("@*#?-$!0123456789")


class TooDeep(Exception):
    """The text nests more deeply than any real command does."""


class Part:
    """A piece of a word. A substitution has a `body`; other expansions hold `words`."""

    __slots__ = ("body", "kind", "quoted", "text", "words")

    def __init__(
        self,
        kind: str,
        text: str = "",
        quoted: bool = False,
        words: list[Word] | None = None,
        body: Node | None = None,
    ) -> None:
        self.kind = kind
        self.text = text
        self.quoted = quoted
        self.words = words or []
        self.body = body


Word = list[Part]


def bare_text(word: Word) -> str:
    """The unquoted text that a word starts with."""
    return word[0].text if word and word[0].kind == TEXT and not word[0].quoted else ""


class Lexer:
    """The word level of the grammar. It never fails: text it cannot read sets `damaged`."""

    def __init__(self, text: str, depth: int = 0) -> None:
        self.text = text
        self.at = 0
        self.depth = depth
        self.damaged = False
        self.words_left = _MAX_WORDS
        self.awaited_heredocs: list[tuple[Word, bool]] = []

    def parenthesized(self) -> Node:
        """Parse commands up to and including `)`."""
        raise NotImplementedError

    def whole(self) -> Node:
        """Parse all of the text as commands."""
        raise NotImplementedError

    def peek(self) -> str:
        return self.text[self.at : self.at + 1]

    def take(self, token: str) -> bool:
        found = self.text.startswith(token, self.at)
        if found:
            self.at += len(token)
        return found

    def expect(self, token: str) -> None:
        self.damaged |= not self.take(token)

    def spend(self, words: int) -> None:
        """Bound the time taken by megabytes of commands. Here-documents count for nothing."""
        self.words_left -= words
        if self.words_left < 0:
            self.damaged = True
            self.at = len(self.text)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > _MAX_NESTING:
            raise TooDeep

    def skip_blanks(self, newlines: bool = False) -> None:
        while char := self.peek():
            if char in " \t":
                self.at += 1
            elif char == "#":
                self.at = self._find("\n")
            elif char == "\n" and newlines:
                self.at += 1
                self._read_heredocs()
            elif not self.take("\\\n"):
                return

    def word(self, ends: str = WORD_ENDS) -> Word:
        """Read up to the first unquoted character in `ends`."""
        self.spend(1)
        parts: Word = []
        stops = ends + "\\'\"$`"
        while char := self.peek():
            if char in ends:
                if not self._parenthesis_in_word(parts):
                    break
            elif self.take("\\"):
                if self.peek() != "\n":
                    parts.append(Part(TEXT, self.peek(), quoted=True))
                self.at += 1
            elif self.take("'"):
                start, self.at = self.at, self._find("'")
                parts.append(Part(TEXT, self.text[start : self.at], quoted=True))
                self.expect("'")
            elif self.take("$'"):
                from .escapes import unescape

                parts.append(Part(TEXT, unescape(self._escaped_until("'")), quoted=True))
            elif self.take('"') or self.take('$"'):
                parts += self._interpolated('"')
                self.expect('"')
            elif char in "$`":
                parts.append(self._expansion(quoted=False))
            else:
                parts.append(Part(TEXT, self._run_until(stops)))
        return parts

    def balanced(self) -> Word:
        """Read up to the `)` that matches one already read, and drop it."""
        parts: Word = []
        unclosed = 1
        while True:
            parts += self.word("()")
            char = self.peek()
            self.at += 1
            unclosed += 1 if char == "(" else -1
            if not char or not unclosed:
                self.damaged |= not char
                return parts
            parts.append(Part(TEXT, char))

    def arithmetic(self, opener: str) -> Word | None:
        """Read `((...))`, unless the two parentheses turn out to open subshells."""
        if not self.text.startswith(opener, self.at):
            return None
        unclosed, start = 1, self.at + len(opener)
        for offset, char in enumerate(self.text[start : start + _MAX_EXPRESSION], start + 1):
            unclosed += (char == "(") - (char == ")")
            if not unclosed:
                if not self.text.startswith(")", offset):
                    break
                self.at = start
                expression = self.balanced()
                self.expect(")")
                return expression
        self.spend(20)
        return None

    def _parenthesis_in_word(self, parts: Word) -> bool:
        """Read a process substitution, an array or an extended glob, if one starts here."""
        previous = bare_text(parts[-1:])[-1:]
        if self.take("<(") or self.take(">("):
            parts.append(Part(PROCESS, self.text[self.at - 2], body=self.parenthesized()))
        elif previous == "=" and self.take("("):
            self.descend()
            items = []
            self.skip_blanks(newlines=True)
            while item := self.word():
                items.append(item)
                self.skip_blanks(newlines=True)
            self.expect(")")
            self.depth -= 1
            parts.append(Part(ARRAY, words=items))
        elif previous and previous in "?*+@!" and self.take("("):
            self.descend()
            parts += [Part(TEXT, "("), *self.balanced(), Part(TEXT, ")")]
            self.depth -= 1
        else:
            return False
        return True

    def _interpolated(self, closer: str) -> Word:
        """Read the inside of double quotes or, with no closer, of a here-document."""
        parts = [Part(TEXT, "", quoted=True)]
        escapable = "\\$`" + closer
        while (char := self.peek()) and char != closer:
            if char in "$`":
                parts.append(self._expansion(quoted=True))
            elif char != "\\":
                parts.append(Part(TEXT, self._run_until(escapable), quoted=True))
            elif not self.take("\\\n"):
                pair = self.text[self.at : self.at + 2]
                parts.append(Part(TEXT, pair[1:] if pair[1:] in escapable else pair, quoted=True))
                self.at += 2
        return parts[1:] or parts

    def _expansion(self, quoted: bool) -> Part:
        self.descend()
        if self.take("`"):
            inside = self._escaped_until("`")
            for char in "`$\\":
                inside = inside.replace("\\" + char, char)
            inner = type(self)(inside, self.depth)
            part = Part(SUBSTITUTION, body=inner.whole())
            self.damaged |= inner.damaged
        elif (expression := self.arithmetic("$((")) is not None:
            part = Part(ARITHMETIC, words=[expression])
        elif self.take("$("):
            part = Part(SUBSTITUTION, body=self.parenthesized())
        elif self.take("${"):
            part = Part(PARAMETER, words=[self.word("}")])
            self.expect("}")
        else:
            self.at = start = self.at + 1
            if self.peek() in _SPECIAL_PARAMETERS:
                self.at += 1
            else:
                while self.peek() in NAME_CHARACTERS:
                    self.at += 1
            name = self.text[start : self.at]
            part = Part(VARIABLE, name) if name else Part(TEXT, "$")
        self.depth -= 1
        part.quoted = quoted
        return part

    def _read_heredocs(self) -> None:
        """Replace each awaited delimiter, in place, by the document that it ends."""
        awaited, self.awaited_heredocs = self.awaited_heredocs, []
        for word, strip_tabs in awaited:
            delimiter = "".join("$" * (part.kind == VARIABLE) + part.text for part in word)
            body = self._lines_until(delimiter, "\t" if strip_tabs else "")
            if strip_tabs:
                body = "\n".join(line.lstrip("\t") for line in body.split("\n"))
            if any(part.quoted for part in word) or not any(char in body for char in "$`\\"):
                word[:] = [Part(TEXT, body, quoted=True)]
            elif len(body) > MAX_CODE:
                word[:] = [Part(TEXT, UNKNOWN, quoted=True)]
                self.damaged |= "$(" in body or "`" in body
            else:
                inner = type(self)(body, self.depth)
                word[:] = inner._interpolated("")
                self.damaged |= inner.damaged

    def _lines_until(self, delimiter: str, indent: str) -> str:
        text, start = self.text, self.at
        while (found := self._find(delimiter)) < len(text):
            line_start = max(text.rfind("\n", self.at, found) + 1, self.at)
            self.at = found
            line_end = self._find("\n")
            line = text[line_start:line_end].lstrip(indent)
            self.at = line_end + 1
            if line == delimiter:
                return text[start:line_start]
            if self.depth > 1 and line in (delimiter + ")", delimiter + ')"'):
                self.at = found + len(delimiter)  # bash lets `EOF)` close a substitution too
                return text[start:line_start]
        self.at = len(text)
        return text[start:]

    def _escaped_until(self, closer: str) -> str:
        start = self.at
        while (char := self.peek()) and char != closer:
            self.at += 2 if char == "\\" else 1
        inside = self.text[start : self.at]
        self.expect(closer)
        return inside

    def _run_until(self, stops: str) -> str:
        text, start = self.text, self.at
        end, length = start, len(text)
        while end < length and text[end] not in stops:
            end += 1
        self.at = end
        return text[start:end]

    def _find(self, token: str) -> int:
        found = self.text.find(token, self.at)
        return found if found >= 0 else len(self.text)
