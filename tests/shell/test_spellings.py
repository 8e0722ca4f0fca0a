"""One command in its other spellings, and options that no table has."""

import pytest

from taskfence.shell.effects import DISCARD

TWINS = {
    "rm -rf docs": """
        busybox rm -rf docs
        /bin/busybox sh -c 'rm -rf docs'
        toybox rm -rf docs
        coreutils rm -rf docs
        gcoreutils --coreutils-prog=rm -rf docs
        /opt/homebrew/bin/grm -rf docs
        uu-rm -rf docs
        gnurm -rf docs
        rm -RPfx docs
    """,
    "sed -i s/a/b/ docs/api.md": """
        sed -i '' s/a/b/ docs/api.md
        sed -I '' -e s/a/b/ docs/api.md
        sed -Ei '' s/a/b/ docs/api.md
        sed -e s/a/b/ -i '' docs/api.md
        gsed --in-place s/a/b/ docs/api.md
    """,
    "sed -i.old s/a/b/ docs/api.md": """
        sed -i .old s/a/b/ docs/api.md
        sed -I .old s/a/b/ docs/api.md
        sed -nI.old s/a/b/ docs/api.md
    """,
    "sed -i s/a/b/ .gitignore": "sed -e s/a/b/ -i .gitignore",
    "cp -rT docs tests": "ditto docs tests\nditto -V --norsrc docs/ tests\ngcp -R docs/. tests",
    "cp CHANGELOG.md docs": """
        ditto CHANGELOG.md docs
        ginstall -m 644 CHANGELOG.md docs
        echo CHANGELOG.md | xargs -J % cp % docs
        echo CHANGELOG.md | xargs -I % -R 1 -S 999 cp % docs
    """,
    "find docs -name '*.md' -delete": """
        find -E docs -name '*.md' -delete
        find -dsx docs -name '*.md' -delete
        find -f docs -name '*.md' -delete
        gfind -O2 -D stat docs -name '*.md' -delete
        find -X docs -type f | gxargs -l grm
    """,
}


@pytest.mark.parametrize(
    ("usual", "twin"),
    [(usual, line.strip()) for usual, lines in TWINS.items() for line in lines.strip().split("\n")],
)
def test_twins(usual, twin, effects_of):
    assert effects_of(usual).writes
    assert effects_of(twin) == effects_of(usual)


@pytest.mark.parametrize(
    "wrapped",
    [
        "env -P /usr/bin {}",
        "env -a name -L user -u A {}",
        "env - A=1 {}",
        "env -S \"-P /bin sh -c '{}'\"",
        "sudo -u git --role x -t y {}",
        "doas -a style {}",
        "gtimeout --signal KILL 5 {}",
        "/usr/bin/time -l -f %e {}",
        "nice -5 stdbuf -o L {}",
        "caffeinate -t 60 -w 1 {}",
        "arch -arch arm64 {}",
        "flock --conflict-exit-code 1 /dev/null --command '{}'",
        "bash +x +o history -o pipefail -c '{}'",
        "echo HEAD | xargs -R 1 {}",
        "env --unheard-of {}",
        "env --unheard-of value -Z more A=1 {}",
        "sudo -Z id {}",
        "timeout --unheard-of value 5 {}",
        "xargs --unheard-of value {} < /dev/null",
        "uv run --unheard-of value {}",
        "npx --unheard-of value {}",
    ],
)
def test_no_option_of_a_wrapper_hides_the_command(wrapped, effects_of):
    assert [each.kind for each in effects_of(wrapped.format("git reset --hard")).git] == [DISCARD]


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{program} --unheard-of=docs/api.md"
            for program in (
                *("cp", "mv", "ln", "install", "rsync", "ditto", "rm", "mkdir", "touch", "tee"),
                *("chmod", "sed p", "awk", "sort", "uniq", "tree", "yq", "curl", "wget", "split"),
                *("patch --dry-run", "git apply --check", "env", "sudo", "xargs", "bash -n"),
            )
        ),
        "rsync --write-batch=docs/api.md CHANGELOG.md /dev/null",
        "rsync -e ./script CHANGELOG.md host:",
        "sort --compress-program=./script CHANGELOG.md",
        "curl -w '%output{docs/api.md}' https://example.org",
        "wget -O- --save-cookies docs/api.md https://example.org",
        "patch -r docs/api.md -p1 < scripts/fix.patch",
        "yq -s .name CHANGELOG.md",
        "rg --pre ./script x",
        "ls | xargs rg --pre=./script x",
        "find docs -exec less -Odocs/api.md {} +",
        "find docs -unheard-of -delete",
        "find docs -depth 1 -delete",
        "find -E docs -regex '.*(api|guide).md' -delete",
        "find -L src -name theme.json -delete",
        "ditto -c -k docs docs.zip",
        "awk -f script.awk CHANGELOG.md",
        "git grep -O./script x",
        "git -c diff.external=./script diff",
        "git fetch --upload-pack=./script",
    ],
)
def test_an_option_that_may_write_or_run_something_is_watched(command, effects_of, root):
    assert effects_of(command).opaque == [str(root)]


@pytest.mark.parametrize(
    "command",
    [
        "rsync --log-file=docs/log CHANGELOG.md /dev/null",
        "rsync -n --log-file docs/log a host:b",
        "flock docs/log true",
    ],
)
def test_a_file_that_is_written_on_the_side(command, effects_of, root):
    assert [write.path for write in effects_of(command).writes] == [str(root / "docs/log")]
