"""Whole command lines, through the hook's decision."""

import pytest
from cases import shell_oracle
from conversations import Conversation
from support import Repo, cases, one_in

CASES = cases("shell.jsonl") + cases("shell_more.jsonl") + cases("shell_variants.jsonl")


@pytest.fixture
def fixture(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    return Repo(shell_oracle.build_fixture(tmp_path / "repo"))


def own_everything(repo):
    repo.set_contracts({"shared": []}, all={"owner": "ana", "exclusive_paths": ["**"]})
    return Conversation(repo, "a", owner="ana"), Conversation(repo, "b", owner="bob")


def typed(case, repo):
    return case["command"].replace("{root}", str(repo.path))


def finds_the_repository(command, repo):
    """Such a line is refused to its owner too."""
    search = command.partition(" | ")[0]
    return search.startswith("grep ") and "./.git/" in repo.sh(search, code=None).out


def test_every_static_write_is_its_owners_alone_and_every_read_is_anyones(fixture):
    owner, stranger = own_everything(fixture)
    wrong = {}
    for case in one_in(5, CASES):  # tests/shell has the analysis of each.
        command = typed(case, fixture)
        if (denial := owner.before(command)) and not finds_the_repository(command, fixture):
            wrong[case["id"]] = denial
        denial = stranger.before(command)
        if case["static"] and bool(denial) != bool(case["changed"]):
            wrong[case["id"]] = denial
        owner.stop(), stranger.stop()  # Neither call was run, and so neither has an end.
    assert wrong == {}


def test_every_other_write_is_stopped_or_reported(fixture):
    _, stranger = own_everything(fixture)
    for case in one_in(3, [case for case in CASES if case["changed"] and not case["static"]]):
        command = typed(case, fixture)
        if not stranger.before(command):
            was_missing = fixture.sh(command, code=None).code == 127  # Not every machine has `ed`.
            told = stranger.after(command)
            assert "changed while your command ran" in told or was_missing, case["id"]
            fixture.sh("git reset -q --hard && git clean -qfdx")


def test_where_unowned_paths_are_denied(fixture):
    fixture.set_contracts({"shared": [], "unowned": "deny"}, other={"owner": "ana"})
    ana, lead = (Conversation(fixture, name, owner=name) for name in ("ana", "lead"))
    for case in [case for case in CASES if case["static"]][::8]:
        command = typed(case, fixture)
        assert lead.before(command) == "", case["id"]
        assert ("outside_claim" in ana.before(command)) == bool(case["changed"]), case["id"]


FAIR = """
pytest -q 2>&1 | tail -20
python -m pytest src/api -x > /tmp/out.txt 2>&1; tail /tmp/out.txt
npm test -- --watchAll=false && npm run build
npm install
pip install -e . && pip list | grep shop
uv run ruff check src && uv run ruff format --check . && uv run mypy src
ruff format src/api && ruff check --fix src/api
npx tsc --noEmit -p src/ui
npx prettier --check src/ui
find . -name __pycache__ -type d -prune -exec rm -rf {} +
find . -name '*.pyc' -delete; rm -rf build .pytest_cache node_modules
rm -f src/ui/*.log src/ui/missing.js
nohup npm run dev > src/ui/dev.log 2>&1 &
cp -r src/ui /tmp/ui-copy && sed -i s/a/b/ /tmp/ui-copy/app.js
cp src/ui/app.js src/api/app.js
tar czf build/ui.tgz src/ui
git diff HEAD~1 -- src/ui > /tmp/ui.patch
git show HEAD:src/ui/app.js | head -5
git log --oneline -5 && git branch -a && git stash list && git remote -v
git checkout -b feature/x && git push -u origin feature/x
git fetch origin && git rebase origin/main
git config --get user.email; git config user.name Ana
sed -n '1,20p' src/ui/app.js; awk '$1 > 3 {print}' src/ui/app.js
grep -rn 'rm -rf src/ui' . | wc -l
python -c "import json; print(json.load(open('src/ui/app.js')))"
node -e "console.log(require('fs').readFileSync('src/ui/app.js', 'utf8'))"
gh pr create --title 'Fix' --body "$(printf 'Never use --no-verify > src/ui/app.js')"
docker run --rm -v "$PWD:/app" node rm -rf /app/build
curl -s localhost:8000/health | jq . || echo down >&2
mkdir -p src/api/v2 && touch src/api/v2/__init__.py && git mv src/api/routes.py src/api/v2/
cd src/ui && ls -la && cd ../api && echo x >> routes.py
source .venv/bin/activate && export PYTHONPATH=src && python -m shop
for f in src/*/*; do wc -l "$f"; done
test -f src/ui/app.js || touch src/ui/app.js
taskfence status --json | jq .tasks; taskfence uninstall -h
"""
FOREIGN = """
cd src/ui && rm app.js
cd src && mv ui/app.js api/
touch src/ui/app.js
chmod 644 src/ui/app.js
: > src/ui/app.js
rm -rf src
rm -rf ./*
mv src lib
rm -rf "$(pwd)/src/ui"
git mv src/ui src/api/ui
git rm -rq src/ui
git show HEAD:README.md > src/ui/app.js
git checkout HEAD -- src/ui/app.js
find src -type f | xargs sed -i '' 's/export/import/g'
find src -name '*.js' -exec sed -i s/export/import/ {} +
sed -i.bak -e s/a/b/ src/{api/routes.py,ui/app.js}
jq . src/ui/app.js > /tmp/x && mv /tmp/x src/ui/app.js
echo x | sudo tee -a src/ui/app.js > /dev/null
npx prettier --write .
npx eslint --fix src
cd src/ui && npm install left-pad
python3 -c "from pathlib import Path; p = Path('src/ui/app.js'); p.write_text(p.read_text() + 'x')"
rsync -a --delete docs/ src/ui/
ln -sf ../api/routes.py src/ui/app.js
pytest > src/ui/report.txt
(cd src/ui; cat > new.js) < README.md
bash -lc 'cd src/ui && echo x >> app.js'
"""


def test_everyday_commands(ana):
    assert [line for line in FAIR.strip().splitlines() if not ana.may_run(line)] == []
    missed = [line for line in FOREIGN.strip().splitlines() if "owner bob" not in ana.before(line)]
    assert missed == []
