"""Where zsh's grammar differs from bash's. What is not here is unreadable, and so is watched."""

from __future__ import annotations

from .effects import UNKNOWN
from .lexer import TEXT, VARIABLE, WORD_ENDS, Part, Word, bare_text
from .parser import Parser

_MODIFIERS = tuple(f":{letter}" for letter in "aAcehlPqQrstu")
_QUALIFIERS_THAT_CHANGE_LITTLE = ".DN"


class ZshParser(Parser):
    operators = ("&>>|", "&>>!", "&>|", "&>!", ">>|", ">>!", ">!", *Parser.operators)

    def _parenthesis_in_word(self, parts: Word) -> bool:
        """Alternatives, as in `src/(api|ui)`, or a pattern's qualifiers, as in `*.js(.)`."""
        is_group = self.peek() == "(" and not self.text.startswith("()", self.at)
        if not (is_group and parts) or bare_text(parts[-1:]).endswith("="):
            return super()._parenthesis_in_word(parts)
        self.at += 1
        self.descend()
        inside = self.balanced()
        self.depth -= 1
        text = "".join(part.text for part in inside)
        if "|" in text or self.peek() not in WORD_ENDS:
            parts += [Part(TEXT, "@("), *inside, Part(TEXT, ")")]
        elif text.strip(_QUALIFIERS_THAT_CHANGE_LITTLE):
            parts.append(Part(TEXT, UNKNOWN))
        self.damaged |= "D" in text
        return True

    def _expansion(self, quoted: bool) -> Part:
        """A subscript or a modifier needs no braces, and makes the value unknown."""
        part, start = super()._expansion(quoted), self.at
        if part.kind == VARIABLE:
            if self.peek() == "[":
                self.at = min(self._find("]") + 1, len(self.text))
            while self.text.startswith(_MODIFIERS, self.at):
                self.at += 2
        has_flag = part.kind == TEXT and self.peek() in ("=", "~", "^")
        return Part(TEXT, UNKNOWN) if has_flag or self.at > start else part
