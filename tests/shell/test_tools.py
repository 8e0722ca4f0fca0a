"""Tools that the oracle cannot count on being installed, by what their manuals say."""

import os

import pytest

from taskfence.shell.analysis import analyze
from taskfence.shell.effects import CHANGE, DELETE, EDIT, Write
from taskfence.shell.patches import patch_writes

FILES = """
    a.py lib/b.py lib/c.js lib/d.md go.mod m.go lib/n.go Cargo.toml lib/o.rs package.json
    package-lock.json web/package.json pyproject.toml node_modules/x/i.js env/pyvenv.cfg env/v.py
    nested/.git nested/w.py
"""
WATCHED = {
    "ruff format": "a.py lib/b.py",
    "uv run ruff check --fix --select I lib": "lib/b.py",
    "ruff format --exclude lib .": "a.py",
    "ruff check . && ruff format --check . && black --diff . && isort -c .": "",
    "python3.12 -m black -l 100 a.py": "a.py",
    "env/bin/isort --profile black lib": "lib/b.py",
    "npx -y prettier@3 --write lib": "lib/c.js lib/d.md",
    "pnpm exec prettier -w '**/*.{js,md}' '!lib/d.md'": "lib/c.js",
    "yarn eslint --fix .": "lib/c.js",
    "npx prettier --check . && node_modules/.bin/eslint --fix-dry-run lib": "",
    "gofmt -l . && cargo fmt --all -- --check": "",
    "gofmt -s -w m.go": "m.go",
    "go fmt ./...": "m.go lib/n.go",
    "go fmt": "m.go",
    "cd web && cargo +nightly fmt": "lib/o.rs",
    "clang-format -i -style=file lib/c.js": "lib/c.js",
    "npm i -D left-pad": "package.json package-lock.json",
    "cd lib && npm uninstall left-pad": "package.json package-lock.json",
    "npm --prefix web install x": "web/package.json package-lock.json",
    "npm i -g x; npm i --no-save x; npm ls; uv lock --check; cargo add --dry-run x": "",
    "pnpm add x": "package.json pnpm-lock.yaml",
    "yarn remove x": "package.json yarn.lock",
    "uv add --dev pytest": "pyproject.toml uv.lock",
    "uv add --frozen x": "pyproject.toml",
    "poetry lock": "poetry.lock",
    "cargo add serde -F derive": "Cargo.toml Cargo.lock",
    "go get example.org/x": "go.mod go.sum",
    "go mod tidy": "go.mod go.sum",
    "vim -es -c '%s/a/b/' -c wq a.py": "",
    "gawk -i inplace '{ print }' n=1 a.py": "",
    "ed -s a.py <<< $'1d\\nwq'": "",
    "zip -r out lib": "",
    "zstd a.py": "",
    "tar -xzf p.tgz": "",
    "unzip -oq p.zip -d lib": "",
    'node -e \'fs.writeFileSync("a.py", "")\'': "",
}
WRITES = {
    "sudo -u root tee -a a.py": "a.py",
    "sort a.py | sponge a.py": "a.py",
    "sed -i '' s/a/b/ a.py": "a.py",
    "yq -i '.a = 1' package.json": "package.json",
    "curl -fsSLo lib/x.js https://example.org/y.js": "lib/x.js",
    "curl -O --output-dir lib 'https://example.org/y.js?v=1'": "lib/y.js",
    "curl -s -o /dev/null -H 'A: b' https://example.org; wget -qO- https://example.org": "",
    "wget -q -O a.py https://example.org": "a.py",
    "wget -P lib https://example.org/z.txt": "lib/z.txt",
    "rsync -a --exclude '*.go' --exclude=*.rs lib/ out": "out/b.py out/c.js out/d.md",
    "rsync -a web out/": "out/web/package.json",
    "mkdir e && rsync -a --delete e/ web/": "web/package.json",
    "rsync -an lib/ out; rsync -a lib host:lib": "",
    "cd lib && apply_patch <<'E'\n*** Delete File: b.py\nE": "lib/b.py",
}


@pytest.fixture
def checkout(project):
    return project(*FILES.split())


@pytest.mark.parametrize("command", WRITES | WATCHED)
def test_writes(command, checkout, effects_of):
    effects = effects_of(command, checkout)
    written = {os.path.relpath(write.path, checkout) for write in effects.writes}
    assert written == set((WRITES | WATCHED)[command].split())
    assert bool(effects.opaque) == (command in WATCHED)


EDITS = [
    "jq . a.py > t && mv t a.py",
    't=$(mktemp); sed s/a/b/ < a.py | sort > "$t"; cp "$t" a.py',
    "awk 1 a.py > t; cat t > a.py",
    "cp a.py t && grep -v x t > a.py",
    "{ echo top; cat a.py; } > t && mv t a.py",
    "jq . a.py | sponge a.py",
    'echo "$(jq . a.py)" > a.py',
    """python -c 's = open("a.py").read(); open("a.py", "w").write(s + "x")'""",
    """python -c 'from pathlib import Path; p = Path("a.py"); p.write_text(p.read_text())'""",
    """python -c 'import os; s = open("a.py").read(); open("t", "w"); os.replace("t", "a.py")'""",
]
REPLACEMENTS = [
    "sort a.py > a.py",
    "cat a.py; echo new > a.py",
    "cp a.py t; echo new > a.py",
    "echo a.py > t; mv t a.py",
    "jq . m.go | sponge a.py",
    "git show HEAD:a.py > t && mv t a.py",
    """python -c 'open("a.py", "w").write(open("a.py").read())'""",
    """python -c 's = open("m.go").read(); open("a.py", "w").write(s)'""",
]


@pytest.mark.parametrize("command", EDITS + REPLACEMENTS)
def test_a_file_that_is_made_from_itself_is_edited(command, checkout, effects_of):
    writes = effects_of(command, checkout).writes
    kinds = [write.kind for write in writes if write.path == str(checkout / "a.py")]
    assert kinds == [EDIT if command in EDITS else CHANGE]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q",
        "make fmt",
        "npm run format",
        "npm install",
        "uv run python tool.py",
        "./rm a.py",
        "bash tool.sh",
        "source setup.sh",
        "$EDITOR a.py",
        'rm "$UNSET/a.py"',
        "cd $UNSET; touch a.py",
        "black --exclude 'l.b' .",
        "curl -s https://example.org/a.tgz | tar xz",
        "python -c 'import os; list(map(os.remove, [\"a.py\"]))'",
        "python -c 'import mine'",
        "python -c 'no python here'",
    ],
)
def test_opaque(command, checkout, effects_of):
    effects = effects_of(command, checkout)
    assert (effects.writes, effects.opaque) == ([], [str(checkout)])


@pytest.mark.parametrize(
    ("command", "questions"),
    [
        ("echo $(git rev-parse HEAD); git ls-files | head", 0),
        ("git rm 'docs/*.md'", 1),
        ('for n in {1..99}; do git rm "$n*"; done', 8),
    ],
)
def test_git_is_asked_only_when_its_answer_decides_what_is_written(root, command, questions):
    asked = []
    analyze(command, str(root), {}, lambda _folder, args: asked.append(args))
    assert len(asked) == questions


def test_a_folder_is_removed_as_a_tree_and_copied_file_by_file(checkout, effects_of):
    assert effects_of("mv web site", checkout).writes == [
        Write(str(checkout / "site/package.json")),
        Write(str(checkout / "web"), DELETE, tree=True, is_moved=True),
    ]


def test_codex_patch(root):
    patch = """*** Begin Patch
  *** Add File: docs/new file.md\r
+*** Delete File: CHANGELOG.md
*** Update File: src/api/theme.json
@@
 *** Delete File: pyproject.toml
*** Update File: docs/../docs/api.md
*** Move to: docs/ref.md
*** Delete File: src/api/theme.json
*** End Patch"""
    assert patch_writes(patch, str(root)) == [
        Write(str(root / name), kind)
        for name, kind in [
            ("docs/new file.md", CHANGE),
            ("src/ui/theme.json", EDIT),
            ("docs/api.md", DELETE),
            ("docs/ref.md", CHANGE),
            ("src/api/theme.json", DELETE),
        ]
    ]
