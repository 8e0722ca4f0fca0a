"""Parses a command line into a tree, stepping over whatever it cannot read."""

from __future__ import annotations

from .lexer import ARITHMETIC, WORD_ENDS, Lexer, Part, TooDeep, Word

SIMPLE = "simple"  # words
SEQUENCE = "sequence"  # children
AND_OR = "and-or"  # children, each but the first with `&&` or `||` as its operator
PIPELINE = "pipeline"  # children
NOT = "!"  # one child
SUBSHELL = "subshell"  # one child
BACKGROUND = "&"  # one child
IF = "if"  # children: condition, branch, perhaps an else branch
WHILE = "while"  # children: condition, body; also `until` and `for ((...))`
FOR = "for"  # words: the variable, then the items; one child
FUNCTION = "function"  # one word: the name; one child
CONDITION = "condition"  # `[[`, `((` or `case`: words; children: the branches of a `case`

_CLOSERS = frozenset(("then", "elif", "else", "fi", "do", "done", "esac", "}"))
_LONGEST_KEYWORD = len("function")


class Redirection:
    """The `target` of a here-document is its text."""

    __slots__ = ("descriptor", "operator", "target")

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor = descriptor
        self.operator = operator
        self.target = target


class Node:
    """A command."""

    __slots__ = ("children", "kind", "operator", "redirections", "words")

    def __init__(
        self, kind: str, children: list[Node] | None = None, words: list[Word] | None = None
    ) -> None:
        self.kind = kind
        self.children = children or []
        self.words = words or []
        self.redirections: list[Redirection] = []
        self.operator = ""


class Parser(Lexer):
    """Recursive descent over bash's grammar."""

    operators: tuple[str, ...] = (
        "<<<",
        "<<-",
        "&>>",
        "<<",
        ">>",
        ">|",
        ">&",
        "<&",
        "<>",
        "&>",
        "<",
        ">",
    )

    def whole(self) -> Node:
        script, depth = Node(SEQUENCE), self.depth
        while True:
            try:
                self._commands_into(script)
            except TooDeep:
                if depth:
                    raise
                self.depth = 0
            if not self.peek():
                return script
            self.damaged = True
            self.spend(1)
            self.at += len(self._keyword()) or 1

    def parenthesized(self) -> Node:
        # A here-document opened before the parenthesis starts only after the line that closes it.
        outer, self.awaited_heredocs = self.awaited_heredocs, []
        body = self._commands()
        outer += self.awaited_heredocs
        self.awaited_heredocs = outer
        self.expect(")")
        return body

    def _keyword(self) -> str:
        """The next word, unread, if it is short enough to be a reserved one."""
        ahead = self.text[self.at : self.at + _LONGEST_KEYWORD + 1]
        for length, char in enumerate(ahead):
            if char in WORD_ENDS:
                return ahead[:length]
        return ahead if len(ahead) <= _LONGEST_KEYWORD else ""

    def _take_keyword(self, keyword: str) -> bool:
        self.skip_blanks(newlines=True)
        return self._keyword() == keyword and self.take(keyword)

    def _commands(self, closer: str = "") -> Node:
        self.descend()
        sequence = Node(SEQUENCE)
        self._commands_into(sequence)
        if closer:
            self.damaged |= not self._take_keyword(closer)
        self.depth -= 1
        return sequence

    def _commands_into(self, sequence: Node) -> None:
        while True:
            self.skip_blanks(newlines=True)
            if self.peek() in ("", ")", ";") or self._keyword() in _CLOSERS:
                return
            start = self.at
            command = self._and_or()
            if self.take("&"):
                command = Node(BACKGROUND, [command])
            elif not self.text.startswith((";;", ";&"), self.at):
                self.take(";")
            sequence.children.append(command)
            if self.at == start:
                return

    def _and_or(self) -> Node:
        chain = [self._pipeline()]
        while (operator := self.text[self.at : self.at + 2]) in ("&&", "||"):
            self.at += 2
            chain.append(self._pipeline())
            chain[-1].operator = operator
        return Node(AND_OR, chain) if len(chain) > 1 else chain[0]

    def _pipeline(self) -> Node:
        if self._take_keyword("time"):
            self._take_keyword("-p")
        negated = self._take_keyword("!")
        stages = [self._command()]
        while not self.text.startswith("||", self.at) and (self.take("|&") or self.take("|")):
            stages.append(self._command())
        pipeline = Node(PIPELINE, stages) if len(stages) > 1 else stages[0]
        return Node(NOT, [pipeline]) if negated else pipeline

    def _command(self) -> Node:
        self.skip_blanks(newlines=True)
        keyword = self._keyword()
        if keyword in _COMPOUNDS:
            self.at += len(keyword)
            self.skip_blanks()
            node = _COMPOUNDS[keyword](self)
        elif (expression := self.arithmetic("((")) is not None:
            node = _calculation(expression)
        elif self.take("("):
            node = Node(SUBSHELL, [self.parenthesized()])
        else:
            return self._simple()
        while self._redirection(node):
            pass
        return node

    def _simple(self) -> Node:
        node = Node(SIMPLE)
        while True:
            if self._redirection(node):
                continue
            if not (word := self.word()):
                break
            node.words.append(word)
        if len(node.words) == 1 and self.peek() == "(":
            return self._function_body(node.words[0])
        self.damaged |= self.peek() == "(" or not (node.words or node.redirections)
        return node

    def _redirection(self, node: Node) -> bool:
        self.skip_blanks()
        text, start = self.text, self.at
        end = start
        while text[end : end + 1].isdigit():
            end += 1
        if not text.startswith(self.operators, end) or text.startswith(("<(", ">("), end):
            return False
        operator = next(each for each in self.operators if text.startswith(each, end))
        self.at = end + len(operator)
        self.skip_blanks()
        target = self.word()
        self.damaged |= not target
        if operator in ("<<", "<<-"):
            self.awaited_heredocs.append((target, operator == "<<-"))
            operator = "<<"
        node.redirections.append(Redirection(text[start:end], operator, target))
        return True

    def words(self) -> list[Word]:
        words = []
        self.skip_blanks()
        while word := self.word():
            words.append(word)
            self.skip_blanks()
        return words

    def _group(self) -> Node:
        return self._commands("}")

    def _if(self) -> Node:
        children = [self._commands("then"), self._commands()]
        if self._take_keyword("elif"):
            return Node(IF, [*children, self._if()])
        if self._take_keyword("else"):
            children.append(self._commands())
        self.damaged |= not self._take_keyword("fi")
        return Node(IF, children)

    def _while(self) -> Node:
        return Node(WHILE, [self._commands("do"), self._commands("done")])

    def _for(self) -> Node:
        if (expressions := self.arithmetic("((")) is not None:
            node = Node(WHILE, [_calculation(expressions)])
        else:
            node = Node(FOR, words=[self.word()])
            if self._take_keyword("in") or self.take("("):  # zsh also has `for f (a b)`
                node.words += self.words()
                self.take(")")
            else:
                node.words.append(Parser('"$@"').word())
        self.skip_blanks()
        self.take(";")
        if self._take_keyword("{"):
            node.children.append(self._group())
        else:
            self.damaged |= not self._take_keyword("do")
            node.children.append(self._commands("done"))
        return node

    def _case(self) -> Node:
        node = Node(CONDITION, words=[self.word()])
        self.damaged |= not self._take_keyword("in")
        while not self._take_keyword("esac"):
            self.take("(")
            node.words += self.words()
            while self.take("|"):
                node.words += self.words()
            if not self.take(")"):
                self.damaged = True
                break
            node.children.append(self._commands())
            while self.peek() in (";", "&"):
                self.at += 1
        return node

    def _function(self) -> Node:
        return self._function_body(self.word())

    def _function_body(self, name: Word) -> Node:
        self.skip_blanks()
        if self.take("("):
            self.skip_blanks()
            self.expect(")")
        self.descend()
        body = self._command()
        self.depth -= 1
        return Node(FUNCTION, [body], [name])

    def _condition(self) -> Node:
        """Inside `[[ ]]`, `<`, `>`, `&&` and parentheses are no operators of the shell."""
        node = Node(CONDITION)
        while self.peek() and not self._take_keyword("]]"):
            if word := self.word():
                node.words.append(word)
            else:
                self.at += 1
        return node


def _calculation(expression: Word) -> Node:
    return Node(CONDITION, words=[[Part(ARITHMETIC, words=[expression])]])


_COMPOUNDS = {
    "{": Parser._group,
    "if": Parser._if,
    "while": Parser._while,
    "until": Parser._while,
    "for": Parser._for,
    "case": Parser._case,
    "function": Parser._function,
    "[[": Parser._condition,
}
