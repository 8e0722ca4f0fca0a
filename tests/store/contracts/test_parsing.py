"""One file at a time: the forms in which people save it, and what an error says."""

import re
import tomllib
import unicodedata
from pathlib import Path

import pytest

from taskfence.store.contracts.models import MODELS
from taskfence.store.contracts.parser import parse
from taskfence.store.contracts.saved_text import UnreadableText

SAMPLES = Path(__file__).parent / "samples"
DOCS = Path(__file__).parents[3] / "docs/planning/contracts.md"
LEAD = 'integrator = "lead"\n'


def sample(kind):
    return (SAMPLES / f"{kind}.toml").read_text(encoding="utf-8")


def with_keys(spell):
    return lambda text: re.sub(r"(?m)^\w+", lambda key: spell(key[0]), text).encode()


SAVED_FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "camel": with_keys(lambda key: re.sub("_(.)", lambda match: match[1].upper(), key)),
    "kebab": with_keys(lambda key: key.replace("_", "-")),
    "upper": with_keys(str.upper),
    "one string": lambda text: re.sub(r'\[("[^"]*")\]', r"\1", text).encode(),
    "stray spaces": lambda text: re.sub(r'"([^"]*)"', r'" \1 "', text).encode(),
    "no-break spaces": lambda text: text.replace(" = ", "\xa0=\xa0").encode(),
    "zero-width spaces": lambda text: text.replace('"\n', '\u200b"\n').encode(),
    "code fence": lambda text: f"```toml\n{text}```\n".encode(),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_saved_form_means_the_same_as_the_clean_one(form):
    for kind in MODELS:
        assert parse(kind, SAVED_FORMS[form](sample(kind))) == parse(kind, sample(kind).encode())


def test_the_samples_values():
    project, task, skill = (parse(kind, sample(kind).encode()) for kind in MODELS)
    assert (project["stale_after"], project["profile_ttl"]) == (5400, 7 * 86400)
    assert project["people"] == {"ana": ("ana@example.org",)}
    assert (task["owner"], task["exclusive_paths"]) == ("zoë", ("src/café", "tests/api/**/*.py"))
    assert skill["preconditions"]["linter"] == {"run": "ruff --version"}


@pytest.mark.parametrize(
    ("line", "value"),
    [
        (r"shared = ['./src\api\', '/docs', '', 'a//b']", ("src/api/", "docs", "a/b")),
        ('shared = "{a, b}/c"', ("{a, b}/c",)),
        ('shared = ["Smith, J.md"]', ("Smith, J.md",)),
        ('decision_owner = " ANA"', "ana"),
        ('unowned = "Deny"', "deny"),
        ('stale_after = "1H 30m"', 5400),
        ('people = { Ana = "Ana B <ana@example.org>" }', {"ana": ("ana@example.org",)}),
        ('objective\xa0= """a\xa0"b"\xa0c""" # it\'s', 'a\xa0"b"\xa0c'),
    ],
)
def test_values_as_people_type_them(line, value):
    assert parse("project", (LEAD + line).encode())[line.split()[0]] == value


@pytest.mark.parametrize(
    ("kind", "text", "line", "words"),
    [
        ("task", "\nexclusivePath = 'a'", 2, "unknown key. Did you mean exclusive_paths?"),
        ("task", "[task]\nowner = 'a'", 1, "task: unknown key. Keys: "),
        ("task", "owner = ['a']", 1, "owner: expected text"),
        ("task", "owner = ana", 1, "owner: not valid TOML"),
        ("task", "owner = \u201cana\u201d", 1, "straight quotes"),
        ("task", "owner = 'a'\nowner = 'b'\n", 2, "set twice"),
        ("task", "depends_on = []\ndependsOn = []", 2, "set twice"),
        ("task", "owner = 'a'\n<<<<<<< HEAD\n", 2, "merge conflict"),
        ("task", "# nothing\n", 1, "sets no key"),
        ("task", "exclusive_paths = [\n'a',\n'../b',\n]", 3, "exclusive_paths: ../b holds '..'"),
        ("task", "exclusive_paths = '!a'", 1, "starts with '!'"),
        ("task", "exclusive_paths = 'src/a, src/b'", 1, "write a list"),
        ("task", r'exclusive_paths = ["\tests"]', 1, "write paths with /"),
        ("task", r'exclusive_paths = ["src\api"]', 1, "Write paths with /"),
        ("task", f"exclusive_paths = '{'{a,b}' * 40}'", 1, "more than 1,000 expansions"),
        ("task", "acceptance = 1", 1, "acceptance: expected text or a list"),
        ("task", "depends_on = 'a b'", 1, "is no task id"),
        ("task", "requires = " + "[" * 5000, 1, "nested too deeply"),
        ("task", "novel = 1\nformat = 2", 2, "upgrade taskfence"),
        ("task", "format = 1.1", 1, "upgrade taskfence"),
        ("task", f"format = '{'9' * 5000}'", 1, "upgrade taskfence"),
        ("project", "shared = []", 1, "integrator: this key is required"),
        ("project", "\nintegrater = 'a'", 2, "Did you mean integrator?"),
        ("project", LEAD + "unowned = 'no'", 2, "'allow' or 'deny'"),
        ("project", LEAD + "stale_after = '2 weeks'", 2, "is no duration"),
        ("project", LEAD + "remote = '--all'", 2, "cannot start with '-'"),
        ("project", LEAD + "[people]\na = 'a@b'\nunowned = 'deny'", 2, "unowned is inside"),
        ("project", LEAD + "people = { a = 'x@y', b = 'X@y' }", 2, "for a and for b"),
        ("project", LEAD + "people = { a = 'x@y', A = 'z@y' }", 2, "listed twice"),
        ("skill", "task_kind = 'a'\n[preconditions.p]\nruns = 'x'", 2, "Did you mean run?"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_error_names_line_key_and_cure(kind, text, line, words):
    with pytest.raises(UnreadableText) as fault:
        parse(kind, text.encode())
    assert words in str(fault.value)
    assert fault.value.line == line


def test_a_legacy_encoding_is_not_guessed():
    with pytest.raises(UnreadableText, match="save the file as UTF-8") as fault:
        parse("task", "\nowner = 'zoë'".encode("latin-1"))
    assert fault.value.line == 2


@pytest.mark.parametrize("kind", MODELS)
def test_the_schema_and_the_manual_know_every_key(repo, kind):
    schema = repo.tf("schema", kind).json
    assert schema["additionalProperties"] is False
    assert tomllib.loads(sample(kind)).keys() <= schema["properties"].keys()
    assert [key for key in schema["properties"] if f"`{key}`" not in DOCS.read_text()] == []
