"""Any text gets an answer, and the usual ones get it without costly imports."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SWEEP

import taskfence
from taskfence.shell import interpreter
from taskfence.shell.effects import EDIT, Write
from taskfence.shell.patches import patch_writes
from taskfence.shell.programs import HANDLER_OF, READERS

SYNTAX = """
    ; ;; & && | || ( ) (( )) { } [[ ]] < > >> << <<- <<< >& <( $( $(( ${ $' $x $@ ` ' " \\ # = x=
    x=( * ** ? [ ] , .. ~ ! @( if then else fi for in do done while case esac function f() EOF - --
    -i -c -e -r -exec {} + . / docs docs/api.md src/api/theme.json add commit checkout stash run
    \0 \ud800
"""
TOKENS = st.sampled_from([*SYNTAX.split(), "\n"]) | st.sampled_from(sorted({*HANDLER_OF, *READERS}))
SHELL_LIKE = st.lists(st.tuples(TOKENS, st.sampled_from(["", " ", " "])).map("".join), max_size=30)
seeded = settings(max_examples=500, derandomize=True, deadline=None, database=None)


@seeded
@given(command=st.text() | SHELL_LIKE.map("".join))
def test_any_text_gets_a_well_formed_answer(command, effects_of):
    effects = effects_of(command)
    for path in [write.path for write in effects.writes] + effects.opaque:
        assert path == os.path.normpath(path)
        assert os.fsencode(path).startswith(b"/")
        assert "\0" not in path


ARGUMENTS = st.sampled_from([*SYNTAX.split(), "0", "-1", "\u00b2", "-n", "-p", "-v", "-maxdepth"])


@settings(seeded, max_examples=1000 if SWEEP else 400)
@given(program=st.sampled_from(sorted(HANDLER_OF)), args=st.lists(ARGUMENTS, max_size=4))
def test_no_handler_crashes_on_odd_arguments(program, args, effects_of, root):
    effects = effects_of(f"({shlex.join([program, *args])}); touch {root.parent}/after")
    assert Write(str(root.parent / "after"), EDIT) in effects.writes


MALFORMED = [
    "patch -pa < scripts/fix.patch",
    "git apply -p$n scripts/fix.patch",
    "tar xf a.tar --strip-components=x",
    "split -l 0 docs/api.md",
    "split -a x docs/api.md",
    "find -fls",
    "find -maxdepth",
    "find -maxdepth $n -delete",
    "find -not",
    "find -exec rm",
    "echo a | xargs -n 0 rm",
    "echo a | xargs -n x rm",
]


@pytest.mark.parametrize("command", MALFORMED)
def test_a_malformed_command_is_unreadable_and_no_crash(command, effects_of, root):
    effects = effects_of(f"{command}; touch after")
    assert (effects.writes, effects.opaque) == ([Write(str(root / "after"), EDIT)], [str(root)])


def test_a_crash_fails_a_test_and_is_only_unreadable_for_a_user(effects_of, root, monkeypatch):
    monkeypatch.setattr("taskfence.shell.programs.find.find", lambda _command: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        effects_of("find; touch after")
    monkeypatch.setattr(interpreter, "RAISE_CRASHES", False)
    effects = effects_of("find; touch after")
    assert (effects.writes, effects.opaque) == ([Write(str(root / "after"), EDIT)], [str(root)])


@settings(seeded, max_examples=100)
@given(name=st.text())
def test_any_name_in_a_codex_patch(name, root):
    assert all(
        os.path.isabs(each.path) for each in patch_writes(f"*** Add File: {name}", str(root))
    )


@settings(seeded, max_examples=200)
@given(text=SHELL_LIKE.map("".join))
def test_quoted_text_is_never_run(text, effects_of, root):
    quoted = "'" + text.replace("'", "'\\''") + "'"
    effects = effects_of(f"echo {quoted}; cat > out <<'THE END'\n{text}\nTHE END")
    assert ([write.path for write in effects.writes], effects.opaque) == ([str(root / "out")], [])


EXTREMES = {
    "nested while loops": "while x; do a=$a.; " * 18 + "done; " * 18,
    "nested loops": "for a in {1..999}; do for b in {1..999}; do : $a; done; done",
    "recursion": "f() { f; f; }; f",
    "recursive eval": "x='eval $x'; eval \"$x\"",
    "doubling": "x=a; for i in {1..99}; do x=$x$x; done; touch $x",
    "braces": "touch /dev/" + "{a,b}" * 40 + "; touch /dev/{1..999999999}",
    "pattern": "ls " + "*a" * 200 + "; $x",
    "symlink loop": "ln -s /dev/../no/a /no/a; rm /no/a; $x",
    "wrappers": "env " * 500 + "true",
    "parentheses": "( " * 500 + ")" * 500,
    "substitutions": "echo " + "$(" * 500 + ")" * 500,
    "stray closers": "fi ) done ;; esac }",
    "python nesting": "python -c '" + "(" * 5000 + "'",
}


@pytest.mark.parametrize("extreme", EXTREMES.values(), ids=EXTREMES)
def test_writes_around_an_exhausted_part_are_reported(extreme, effects_of, root):
    effects = effects_of(f"touch before\n{extreme}\nfor f in after; do touch $f; done")
    assert effects.writes == [Write(str(root / "before"), EDIT), Write(str(root / "after"), EDIT)]
    assert effects.opaque


@pytest.mark.parametrize("delimiter", ["EOF", "'EOF'"])
def test_a_large_heredoc(delimiter, effects_of, root):
    body = "rm docs/api.md # not EOF, nor is this $HOME\n" * 50_000
    effects = effects_of(f"cat > big <<{delimiter}\n{body}EOF\ntouch after")
    assert [write.path for write in effects.writes] == [str(root / "big"), str(root / "after")]


@pytest.mark.parametrize("start", ["python3 - <<'EOF'", "python3 - <<EOF", "node <<'EOF'"])
def test_a_very_long_program_is_watched_and_not_parsed(start, effects_of, root):
    body = "open('docs/api.md', 'w'); fs.rmSync('docs/api.md')  # $HOME\n" * 60_000
    effects = effects_of(f"{start}\n{body}EOF\ntouch after")
    assert (effects.writes, effects.opaque) == ([Write(str(root / "after"), EDIT)], [str(root)])


def test_a_named_pipe_is_not_read(effects_of, project):
    root = project()
    os.mkfifo(root / "pipe")
    assert effects_of("xargs rm < pipe; tar xf pipe", root).opaque


def test_only_builtin_modules_are_imported(root):
    program = f"""
import os, sys
sys.path.insert(0, {str(Path(taskfence.__file__).parents[1])!r})
import taskfence
before = set(sys.modules)
from taskfence.shell.analysis import analyze
for command in sys.argv[1:]:
    analyze(command, ".", {{}})
added = set(sys.modules) - before - set(sys.builtin_module_names) - {{"__future__"}}
print(*(name for name in added if not name.startswith("taskfence.")), end="")
"""
    commands = [f"{name} x" for name in HANDLER_OF]
    commands += ["for f in {a,b}*; do rm ${f%x} $((1)) $(ls); done", "python -c '1 is 1; \"\\d\"'"]
    argv = [sys.executable, "-I", "-S", "-c", program, *commands]
    done = subprocess.run(argv, cwd=root, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("", "")
