"""Constructs that are not evaluated: what they hide is judged or watched, and reading is free."""

import pytest

from taskfence.shell.effects import DELETE, DISCARD, STAGE, Write, could_be

AROUND = [
    "if [ -f nope ]; then {}; fi",
    "if grep -q x CHANGELOG.md; then :; elif make; then :; else {}; fi",
    "if {}; then :; fi",
    "while read -r line; do {}; done < CHANGELOG.md",
    "until [[ $a == b ]]; do {}; done",
    "for ((i = 0; i < 2; i++)); do {}; done",
    "for n in $(./list); do [ -z $n ] && continue; {}; done",
    "for f in tests/*; do if [ -s $f ]; then {}; fi; done",
    "case $x in a) ;; b | c) {} ;; esac",
    "f() {{ [ -f x ] && return; {}; }}; f",
    "[ -f x ] && exit; {}",
    "[ -f x ] && true || {}",
    "(( n > 1 )) || {}",
    "[[ -n $({}) ]]",
    "case $({}) in *) ;; esac",
    "echo $(( $({}) + 1 ))",
    "echo ${{x:-$({})}}",
    'echo "${{x%$({})}}"',
]


@pytest.mark.parametrize("around", AROUND)
def test_what_may_run_is_judged(around, effects_of, root):
    def inside(command):
        return effects_of(around.format(command))

    assert inside("rm docs/api.md").writes == [Write(str(root / "docs/api.md"), DELETE)]
    assert {action.kind for action in inside("git reset --hard").git} == {DISCARD}
    assert {action.kind for action in inside("git add -A").git} == {STAGE}
    assert inside("git commit --no-verify").bypasses
    assert inside("echo > .git/config").writes
    assert inside("echo > docs/api.md").writes


@pytest.mark.parametrize(
    "command",
    [
        "grep -rn TODO src | head; rg -l x | xargs wc -l",
        "awk -F'|' '$1 >= 2 || /x/ { print $2 }' CHANGELOG.md",
        "[ -f x ] && cat x 2>/dev/null || echo none >&2",
        'while IFS= read -r line; do echo "${line%% *}"; done < CHANGELOG.md',
        'n=3; sed -n "$((n - 1)),$((n + 1))p" CHANGELOG.md',
        'for f in $(git ls-files); do case $f in *.py) head -n "${N:-5}" "$f";; esac; done',
        "if git diff --quiet; then echo clean; fi; let n++; shift; printf -v x %s y",
        "sort -rn CHANGELOG.md | uniq -c; curl -sSf -H 'A: b' https://example.org | jq .",
    ],
)
def test_reading_is_neither_judged_nor_watched(command, effects_of):
    effects = effects_of(command)
    assert (effects.writes, effects.opaque, effects.git) == ([], [], [])


@pytest.mark.parametrize(
    "command",
    [
        "[ -f docs/api.md ] || cp CHANGELOG.md docs/api.md",
        "if [[ ! -e docs/api.md ]]; then touch docs/api.md; fi",
        "[ -f docs/api.md ] && exit; echo > docs/api.md",
        "there() { [ -f $1 ] && return 0; return 1; }; there docs/api.md || echo > docs/api.md",
        "for f in docs/*; do [ -s $f ] || rm $f; done",
        "for f in $(ls docs); do grep x docs/$f && git add docs/$f; done",
        "find docs -type f -exec grep -q x {} \\; -delete",
        "f=docs/api.md; read f; rm $f",
        "f=docs/api.md; printf -v f x; rm $f",
        "f=docs/api.md; [ -f x ] && f=x; rm $f",
        "n=1; ((n++)); touch $n; let n++; touch $n",
        "set -- docs/api.md x; shift; rm $1 $2",
        "for f in a docs/api.md; do [ -f $f ] && break; done; echo > $f",
        "pick() { [ -f x ] && return; f=docs/api.md; }; f=a; pick; echo > $f",
        'f=$([ -f x ] && echo a || echo docs/api.md); rm $f; echo > "$f"',
        "for f in docs/*; do [ -s $f ] && continue; echo $f; done | xargs rm",
        "[ -d src ] && cd src; rm CHANGELOG.md",
        'f=docs/api.md.bak; rm "${f%.bak}"',
    ],
)
def test_a_value_that_is_not_worked_out_is_watched_and_not_guessed(command, effects_of):
    effects = effects_of(command)
    assert (effects.writes, effects.git) == ([], [])
    assert effects.opaque


@pytest.mark.parametrize(
    "command",
    [
        "[ -d docs ] || mkdir docs && echo > docs/api.md",
        "grep -n API docs/api.md && echo > docs/api.md",
        "if [ -f x ]; then cat x; fi; echo > docs/api.md",
        "while [ -f x ]; do [ -f y ] && break; done; echo > docs/api.md",
        'd=docs; echo > "${d:?}/${name:-api}.md"',
    ],
)
def test_what_no_condition_decides_is_still_predicted(command, effects_of, root):
    assert effects_of(command).writes == [Write(str(root / "docs/api.md"), text="\n")]


@pytest.mark.parametrize(
    "command",
    [
        "[ -f CHANGELOG.md ] && cp CHANGELOG.md docs/api.md",
        "[ -f docs/api.md ] && sed -i s/a/b/ docs/api.md",
        "grep -q API docs/api.md || echo API >> docs/api.md",
    ],
)
def test_a_write_that_may_run_is_judged(command, effects_of, root):
    assert [write.path for write in effects_of(command).writes] == [str(root / "docs/api.md")]


@pytest.mark.parametrize(
    "command",
    [
        "[ -f x ] || echo > ../other/a",
        "[ -f x ] && cd ../other; touch a",
        'echo > "../other/${f%.x}"',
        "perl -pi -e s/a/b/ ../other/a",
        "tar xf a.tar -C ../other",
        "cp --unheard-of a ../other/a",
    ],
)
def test_another_checkout_that_may_be_written_is_watched(command, effects_of, project):
    root = project("own/.git", "other/.git", "other/a")
    assert str(root / "other") in effects_of(command, root / "own").opaque


@pytest.mark.parametrize(
    "code",
    [
        "import subprocess; subprocess.run(['git', 'reset', '--hard'], check=True)",
        "from os import system\ndef main():\n  if x: system(f'git reset --hard {rev}')",
    ],
)
def test_git_in_inline_python(code, effects_of):
    effects = effects_of(f"python3 - <<'EOF'\n{code}\nEOF")
    assert [action.kind for action in effects.git] == [DISCARD]


def test_git_after_a_cd_that_may_not_happen_is_judged_in_both_folders(effects_of, root):
    line = "if [ -d docs ]; then cd docs; fi; "
    actions = effects_of(line + "git stash").git
    assert [(each.cwd, each.anywhere) for each in actions] == [
        (str(root), False),
        (str(root / "docs"), False),
    ]
    assert [each.anywhere for each in effects_of(line + "cd $X; git stash").git] == [True]


def test_partly_unknown_text():
    assert all(could_be(typed, "fix/a*b") for typed in ("\0", "fix/\0", "\0/\0*b", "fix/a*b\0"))
    assert not any(could_be(typed, "fix/ab") for typed in ("fix", "x\0", "\0*b", "fix/ab\0b"))
