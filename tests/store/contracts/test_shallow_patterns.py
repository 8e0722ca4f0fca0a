def test_status_and_doctor_name_patterns_that_match_only_at_depth(repo):
    repo.commit({"src/ui/site.css": "", "src/Makefile": ""})
    fine = ["docs/", "*.md", "brand-new", "src/new", "**/*.js", "Makefile/"]
    repo.make_project(
        ui={"owner": "bob", "exclusive_paths": ["ui/", "*.css"]}, docs={"exclusive_paths": fine}
    )

    assert repo.json("status")["shallow_patterns"] == [
        {"task": "ui", "pattern": "ui/", "suggestion": "**/ui/"},
        {"task": "ui", "pattern": "*.css", "suggestion": "**/*.css"},
    ]
    for command in ("status", "doctor"):
        said = " ".join(repo.tf(command).out.split())
        assert "claims ui/, which matches no file" in said and "**/*.css" in said
