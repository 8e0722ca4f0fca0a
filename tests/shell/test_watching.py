"""What is known about the commands whose writes are not."""

import pytest

TESTS = """
    pytest -q tests/test_format.py -k update --fixtures | tail -5
    python3 -m pytest -x; python -m unittest discover
    source .venv/bin/activate && timeout 60 .venv/bin/pytest
    cd src && CI=1 uv run --with x pytest > out.txt
    tox -e py312; nox -s tests
    npx jest --ci; pnpm vitest run; bash -c 'yarn test'
    npm test; npm run test:unit; bun test
    go test ./...; cargo +nightly test --no-fail-fast
    make -j 4 -C src test check V=1; ./gradlew test
    ./run_tests.sh -k update; scripts/test; sh test.sh; bash scripts/runtests.sh unit
    make test-unit; just test
"""
NOT_ONLY_TESTS = """
    ls
    pytest; ./generate
    pytest $(./generate)
    pytest --snapshot-update
    pytest --inline-snapshot=create
    npx jest -u
    npm test -- --updateSnapshot
    npm run test:update
    npm install && npm test
    go test ./... -update
    npm run check
    make fmt test
    ./make_test_data.sh
    sh test-setup.sh
    ./test.sh update
    ./test.sh --update-snapshots
    echo ./generate > test.sh; sh test.sh
    make
    tox -e format
    uv run python generate.py
"""


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


@pytest.mark.parametrize("command", lines(TESTS))
def test_test_runners_are_watched_as_such(command, effects_of):
    effects = effects_of(command)
    assert effects.opaque
    assert effects.only_tests


@pytest.mark.parametrize("command", lines(NOT_ONLY_TESTS))
def test_anything_else_is_more_than_tests(command, effects_of):
    assert not effects_of(command).only_tests


@pytest.mark.parametrize(
    ("command", "leaves"),
    [
        ("npm run dev &", True),
        ("(./serve &); wait", True),
        ("./a & ./b & wait $!", True),
        ("./a & disown; wait", True),
        ("nohup ./serve", True),
        ("setsid ./serve", True),
        ("(sleep 9; echo > docs/api.md) &", True),
        ("./a & ./b & wait", False),
        ("for n in 1 2; do ./a $n & done; wait", False),
        ("sleep 9 &", False),
        ("./a && ./b 2>&1", False),
    ],
)
def test_what_is_left_running(command, leaves, effects_of):
    assert effects_of(command).leaves_running == leaves


@pytest.mark.parametrize(
    "command",
    [
        "generate -v docs/api.md",
        "cd docs && generate --out=api.md",
        "env -C docs ./generate api.md",
        "python -c 'import tool; tool.write(\"docs/api.md\")'",
        "node <<'EOF'\nconst a = 1;\nsave('docs/api.md', a)\nEOF",
    ],
)
def test_the_paths_that_a_watched_command_names(command, effects_of, root):
    named = effects_of(f"cat CHANGELOG.md; pytest tests; {command}").named
    assert str(root / "docs/api.md") in named
    assert not named & {str(root / "CHANGELOG.md"), str(root / "tests")}


def test_named_paths_are_bounded(effects_of):
    assert len(effects_of("generate {1..900}; generate a{1..900}").named) == 200
