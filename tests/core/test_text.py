import os
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from taskfence.core.text import command, owner_name, printable

words = st.text(
    st.one_of(
        st.sampled_from("'\"\\$`!*\n\x1b ~#;\udcff"), st.characters(codec="utf-8", min_codepoint=1)
    )
)


@settings(max_examples=60)
@given(st.lists(words, min_size=1, max_size=8))
def test_a_suggested_command_passes_on_exactly_its_words(arguments):
    line = command("printf", "%s\\0", *arguments)
    assert line.isprintable()
    printed = subprocess.run(["bash", "-c", line], capture_output=True, check=True).stdout
    assert printed.split(b"\0")[:-1] == list(map(os.fsencode, arguments))


def test_a_name_is_one_line_in_one_spelling():
    assert owner_name(" Rene\u0301\n  Bot ") == "ren\u00e9 bot"


def test_control_characters_are_spelled_out():
    assert printable("a\x1b[31m\n\u202eb\udcff é") == "a\\x1b[31m\\n\\u202eb\\udcff é"
