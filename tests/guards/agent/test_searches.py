"""A search that feeds a writer leaves the saves, the record and git's own files alone."""

API = "src/api/routes.py"
SED = "sed -i s/zebra/horse/"
REACHING = [
    f"grep -rl zebra . | xargs {SED}",
    "grep -rl zebra | sort | xargs rm",
    "grep -rli ZEBRA $PWD | xargs perl -pi -e s/zebra/horse/",
    f"grep -rn 'nothing\\|zebra' . | cut -d: -f1 | xargs {SED}",
    f"{SED} $(grep -rl zebra .)",
    f'files=$(grep -rl zebra ..); for f in $files; do {SED} "$f"; done',
    f'grep -rl zebra . | while read f; do {SED} "$f"; done',
    f'while read f; do {SED} "$f"; done < <(grep -rl zebra .)',
    f"grep -rl zebra . > ../list; xargs {SED} < ../list",
    "grep -rl zebra . | while read f; do tr a b < $f > $f.new; mv $f.new $f; done",
    f"grep -rl zebra . --exclude-dir=docs | grep -v ^./src | xargs {SED}",
    f'grep -rl "$unknown" . | xargs {SED}',
    "grep -rL nothing . | xargs rm",
    f"rg -l --hidden zebra | xargs {SED}",
    f"rg -luu zebra | xargs {SED}",
    f"find . -type f | xargs grep -l zebra | xargs {SED}",
    f"find . -type f -exec grep -l zebra {{}} + | xargs {SED}",
    "find . -type f -mmin -5 -delete",
    f"grep -rl routes . | xargs {SED}",  # It is in git's index.
]
FAIR = [
    f"grep -rl giraffe . | xargs {SED}",
    f"grep -rl zebra src | xargs {SED}",
    f"grep -rl zebra . --exclude-dir=.git | xargs {SED}",
    f"grep -rl zebra . --exclude-dir={{.git,node_modules}} | xargs {SED}",
    f"grep -rl zebra . --include='*.py' | xargs {SED}",
    f"grep -rl zebra . | grep -v '\\.git/' | xargs {SED}",
    f"grep -rl zebra . | grep '\\.py$' | xargs {SED}",
    f"git grep -l zebra | xargs {SED}",
    f"rg -l zebra | xargs {SED}",
    f"rg -l --hidden -g '!.git' zebra | xargs {SED}",
    f"rg -l --hidden -g '!**/.git/**' zebra | xargs {SED}",
    "grep -rl zebra . | xargs perl -ne print",
    "grep -rl zebra . | head; rm $unknown",
    "cp $(grep -rl zebra .) docs/",
    "find . -name '*.py' -mmin -5 -delete",
    "find . -regex '.*\\.\\(pyc\\|orig\\)' -delete",
    "find . -maxdepth 1 -type f -size +1M -delete",
    f"find . -name .git -prune -o -type f -mmin -5 -exec {SED} {{}} +",
    f"find . -type f -not -path './.git/*' | xargs grep -l zebra | xargs {SED}",
    f"find . -type f | xargs grep -l giraffe | xargs {SED}",
]


def test_a_search_that_would_find_a_save(plain, one):
    one.edit(API, "zebra\n")
    plain.git("commit", "-qam", "Change the routes")
    assert [command for command in REACHING if "policy_file" not in one.before(command)] == []
    assert [command for command in FAIR if not one.may_run(command)] == []


def test_what_is_about_to_be_saved_counts(plain, one):
    plain.write({API: "zebra\n"})
    assert not one.may_run("grep -rl zebra . | xargs rm")


def test_the_call_itself_leaves_nothing_for_its_search_to_find(plain, one):
    assert one.before("grep -rl giraffe . | xargs sed -i s/giraffe/horse/", "call") == ""
    assert plain.sh("grep -rl giraffe .git", code=None).code == 1
