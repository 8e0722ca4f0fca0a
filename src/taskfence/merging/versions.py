"""The three versions of a file that both sides changed."""

from codecs import BOM_UTF8
from collections.abc import Callable
from typing import NamedTuple

from taskfence.git.three_way import with_last_line_ended


class NotJoined(Exception):
    """Its text says why."""


class Versions(NamedTuple):
    """`base` is empty if both sides added the file."""

    ours: bytes
    base: bytes
    theirs: bytes

    def joined_by(self, join: Callable[["Versions"], bytes]) -> bytes:
        """Keeps from `join` what editors differ in: a byte order mark, CRLF and the last newline.

        The result has each as the side that changed it has. Mixed line endings stay as they are.
        """
        is_mixed = any(0 < text.count(b"\r\n") < text.count(b"\n") for text in self)

        def plain(text: bytes) -> bytes:
            text = with_last_line_ended(text.removeprefix(BOM_UTF8))
            return text if is_mixed else text.replace(b"\r\n", b"\n")

        joined = join(Versions(*map(plain, self)))
        if self._will_have(lambda text: bool(text) and not text.endswith(b"\n")):
            joined = joined.removesuffix(b"\n").removesuffix(b"\r")
        if not is_mixed and self._will_have(lambda text: b"\r\n" in text):
            joined = joined.replace(b"\n", b"\r\n")
        has_mark = self._will_have(lambda text: text.startswith(BOM_UTF8))
        return BOM_UTF8 + joined if has_mark else joined

    def _will_have(self, trait: Callable[[bytes], bool]) -> bool:
        return trait(self.theirs if trait(self.ours) == trait(self.base) else self.ours)
