from delivering import (
    CART,
    VIEW,
    commit,
    delivered,
    diff,
    entry_patch,
    follow,
    integrate,
    refused_integration,
    request_patch,
    verdict,
)
from support import FILES, claim_flags

from taskfence.git.checkout import require_checkout
from taskfence.store.state import State
from taskfence.store.transactions import transact

CHANGELOG = FILES["CHANGELOG.md"]


def open_requests(repo):
    return [(each["path"], each["to"], each["why"]) for each in repo.json("status")["requests"]]


def test_a_request_reaches_whoever_may_write_the_path(project):
    project.tf("request", "app.js", "--why=first", by="ana", cwd="src/ui")
    project.tf("request", "src/ui/app.js", "--why=second", by="ana")
    project.tf("request", "CHANGELOG.md", "--why=a line", by="stranger")

    assert open_requests(project) == [
        ("src/ui/app.js", "bob", "second"),
        ("CHANGELOG.md", "lead", "a line"),
    ]
    assert "second" in project.tf("status", by="bob").out
    project.tf("request", "src/ui/app.js", "--withdraw", by="stranger", code=1)
    project.tf("request", "src/ui/app.js", "--withdraw", by="bob")
    project.tf("request", "CHANGELOG.md", "--withdraw", by="stranger")
    assert open_requests(project) == []


def test_bad_requests_are_turned_away(project):
    assert "--why is blank" in project.tf("request", "README.md", by="ana", code=2).err
    assert "outside" in project.tf("request", "../x", "--why=y", by="ana", code=2).err
    assert "no unified diff" in request_patch(project, "ana", "add a line", code=2).err
    project.tf("request", "README.md", "--why=y", "--task=ui", by="ana", code=1)
    project.tf("claim", "docs", *claim_flags("docs"), by="ana")
    assert "--task" in request_patch(project, "ana", entry_patch("- x"), code=2).err
    assert open_requests(project) == []


def test_two_insertions_at_one_place_are_both_kept_and_shown(project):
    request_patch(delivered(project), "ana", entry_patch("- Cart"))
    request_patch(delivered(project, "ui", "bob", VIEW), "bob", entry_patch("- View"))

    done = project.tf("integrate", "api", "ui", by="lead")

    assert "| +- Cart" in done.err and "| +- View" in done.err
    assert "Unreleased\n- Cart\n- View\n\n" in project.read("CHANGELOG.md")
    assert open_requests(project) == []


def test_patches_as_people_and_models_write_them(project):
    project.set_contracts({"shared": ["notes"]})
    patch = diff("FILE", "a\n", "a\nb\nc\n")
    patches = {
        "plain": patch.replace("a/FILE", "FILE").replace("b/FILE", "FILE"),
        "overcounted": patch.replace("+1,3", "+1,9"),
        "undercounted": patch.replace("+1,3", "+1,2"),
        "mailed": f"Subject: more\n\n{patch}-- \n2.39.5\n",
        "unended": patch.rstrip("\n"),
        "crlf": patch.replace("\n", "\r\n"),
        "utf-16": patch,
    }
    commit(project, {f"notes/{name}": "a\n" for name in patches})
    for name, text in patches.items():
        data = text.replace("FILE", f"notes/{name}").encode(name if name == "utf-16" else "ascii")
        request_patch(project, "ana", data, f"notes/{name}")
    project.tf("deliver", "api", by="ana")

    integrate(project, "api")

    found = {name: (project.path / "notes" / name).read_bytes() for name in patches}
    assert found == dict.fromkeys(patches, b"a\nb\nc\n")


def test_both_lines_are_kept_after_a_last_line_without_a_newline(project):
    commit(project, {"CHANGELOG.md": "- Old"})
    for task, owner in (("api", "ana"), ("ui", "bob")):
        patch = project.sh(f"printf '\\n- {task}\\n' >> CHANGELOG.md; git diff; git restore .").out
        request_patch(project, owner, patch)
        project.tf("deliver", task, by=owner)

    integrate(project, "api", "ui")

    assert project.read("CHANGELOG.md") == "- Old\n- api\n- ui\n"


def test_a_patch_that_strays_or_no_longer_fits_is_refused(project):
    tree = delivered(project)
    stray = entry_patch("- Cart") + diff("src/ui/app.js", FILES["src/ui/app.js"], "mine\n")
    rename = (
        "diff --git a/README.md b/CHANGELOG.md\nrename from README.md\nrename to CHANGELOG.md\n"
    )
    for patch, path in ((stray, "src/ui/app.js"), (rename, "README.md")):
        assert "will refuse" in request_patch(tree, "ana", patch).out
        answer = refused_integration(project, "api")
        assert (*verdict(answer), *answer["paths"]) == ("needs_rework", "patch_out_of_bounds", path)

    request_patch(tree, "ana", diff("CHANGELOG.md", CHANGELOG, CHANGELOG.replace("First", "1st")))
    commit(project, {"CHANGELOG.md": CHANGELOG.replace("First", "Initial")})
    answer = refused_integration(project, "api", cwd="docs")
    assert verdict(answer) == ("state_conflict", "patch_conflict")
    follow(project, answer["message"], by="lead", cwd="docs")
    assert integrate(project, "api")["patches"] == []


def test_a_patch_to_an_owned_path_waits_for_its_owner(project):
    patch = diff("src/ui/app.js", FILES["src/ui/app.js"], "mine\n")
    asked = request_patch(project, "ana", patch, "src/ui/app.js")
    assert "--show" in asked.out
    assert patch in project.tf("request", "src/ui/app.js", "--show", by="bob").out
    project.tf("deliver", "api", by="ana")

    done = project.tf("integrate", "api", by="lead")

    assert project.read("src/ui/app.js") == FILES["src/ui/app.js"]
    assert open_requests(project) == [("src/ui/app.js", "bob", "a note")]
    follow(project, done.out, by="bob")
    assert open_requests(project) == []


def test_a_lent_file_has_one_writer_until_the_task_ends(project):
    project.tf("request", "CHANGELOG.md", "--why=I need it now", by="ana")
    project.tf("lend", "CHANGELOG.md", "--to=api", by="ana", code=1)
    project.tf("lend", "README.md", "--to=api", by="lead", code=1)

    project.tf("lend", "CHANGELOG.md", "--to=api", by="lead")

    assert open_requests(project) == []
    project.tf("check", "CHANGELOG.md", by="lead", code=1)
    request_patch(delivered(project, "ui", "bob", VIEW), "bob", entry_patch("- View"))
    delivered(project, files=CART | {"CHANGELOG.md": CHANGELOG + "- Cart\n"})
    assert verdict(refused_integration(project, "ui")) == ("state_conflict", "shared_artifact")
    integrate(project, "api", "ui")
    assert {"- View", "- Cart"} <= set(project.read("CHANGELOG.md").splitlines())
    project.tf("check", "CHANGELOG.md", by="lead")


def test_loans_do_not_overlap(project):
    project.set_contracts({"shared": ["locks/"]})
    project.tf("lend", "locks", "--to=api", by="lead")

    assert project.json("lend", "locks/a", "--end", by="lead", code=1)["reasons"] == [
        "already_lent"
    ]
    follow(project, project.tf("lend", "locks/a", "--to=ui", by="lead", code=1).err, by="lead")
    project.tf("lend", "locks/a", "--to=ui", by="lead")
    assert project.json("check", "locks/a", by="bob")["status"] == "allowed"


def borrower_of(repo, path):
    holding = State(require_checkout(str(repo.path))).board.borrower(path)
    return holding.task if holding else None


def test_a_loan_is_of_the_path_as_typed_and_never_of_a_pattern(shop):
    shop.set_contracts({"shared": ["locks/", "*.lock"]})
    odd = ["locks/a{b", "locks/{a,b}.json", "locks/*.json", "locks/?", "!x.lock", "locks/d*"]
    for path in odd:
        shop.tf("lend", path, "--to", "api", by="lead")
    assert {borrower_of(shop, path) for path in [*odd, "locks/d*/inner"]} == {"api"}
    for path in ("locks/a.json", "locks/b.json", "locks/c", "locks/dd/inner"):
        assert borrower_of(shop, path) is None
    shop.tf("lend", "locks/a.json", "--to", "ui", by="lead")
    for path in ("locks/*.json", "locks/d*/inner"):
        refusal = shop.json("lend", path, "--to", "ui", by="lead", code=1)
        assert refusal["reasons"] == ["already_lent"]
    shop.tf("lend", "locks/a{b", "--end", by="lead")
    assert borrower_of(shop, "locks/a{b") is None
    refusal = shop.json("lend", "{a,b}.{lock,lock}", "--to", "ui", by="lead", code=1)
    assert refusal["reasons"] == ["shared_artifact_not_declared"]


def test_a_stored_loan_that_is_not_marked_literal_is_still_a_pattern(shop):
    def lend_a_pattern(draft):
        draft.state.records["loans"]["locks/{a,b}.json"] = {"task": "api"}
        draft.record("lend", "lead", "api", path="locks/{a,b}.json")

    shop.set_contracts({"shared": ["locks/"]})
    transact(require_checkout(str(shop.path)), lend_a_pattern)
    assert borrower_of(shop, "locks/b.json") == "api"
    for path in ("locks/a.json", "locks/{a,b}.json"):
        refusal = shop.json("lend", path, "--to", "ui", by="lead", code=1)
        assert refusal["reasons"] == ["already_lent"]
    shop.tf(*refusal["hints"][0]["argv"][1:], by="lead")
    assert borrower_of(shop, "locks/b.json") is None
