"""What each contract file may say. These models stay at the edge: callers get plain values."""

import re
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    field_validator,
    model_validator,
)

from taskfence.core.contracts import TASK_ID_RULE, is_task_id
from taskfence.core.merge_rules import NAMED_KINDS, RUN
from taskfence.core.patterns import syntax
from taskfence.core.text import composed, owner_name, seconds_in
from taskfence.store.contracts.saved_text import snake_case

FORMAT = 1


def _as_list(value: object) -> object:
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list):
        return [item for item in items if not isinstance(item, str) or item.strip()]
    raise ValueError('expected text or a list of texts, such as ["a", "b"]')


def _folded(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _as_path_list(value: object) -> object:
    if isinstance(value, str) and re.search(r"[,;]\s", value) and "{" not in value:
        raise ValueError(f'{value!r} would be one path; write a list, such as ["a", "b"]')
    return _as_list(value)


def _unescaped(value: object) -> object:
    """TOML reads the `\\t` of "src\\tests" as a tab. Asked before spaces are stripped."""
    if isinstance(value, str) and re.search(r"[\b\t\n\f\r]", value.rstrip()):
        raise ValueError(f"{value!r} holds a control character; write paths with / and not \\")
    return value


def _address(text: str) -> str:
    """Git shows an author as `Name <address>`."""
    return text.rpartition("<")[2].removesuffix(">")


def _folder(text: str) -> str:
    if not (folder := text.replace("\\", "/").rstrip("/")).strip("."):
        raise ValueError('expected a folder, such as ".worktrees"')
    return folder


def _task_id(text: str) -> str:
    if not is_task_id(composed(text)):
        raise ValueError(f"{text!r} is no task id ({TASK_ID_RULE})")
    return composed(text)


def _git_name(text: str) -> str:
    if text.startswith("-"):
        raise ValueError(f"{text!r} cannot start with '-'")
    return text


def _port_variable(text: str) -> str:
    if not (text.isascii() and text.isidentifier()):
        raise ValueError(f'{text!r} cannot name a variable; write a name such as "PORT"')
    if text in ("HOME", "PATH", "PWD") or text.startswith(("GIT_", "TASKFENCE_")):
        raise ValueError(f"{text} has another meaning; choose a name of your own")
    return text


def _way_to_merge(value: object) -> object:
    if isinstance(value, str) and _folded(value) in NAMED_KINDS:
        return _folded(value)
    if isinstance(value, dict) and list(value) == [RUN]:
        if isinstance(value[RUN], str) and value[RUN].strip():
            return value
    elif isinstance(value, dict) and any(how in NAMED_KINDS for how in value.values()):
        raise ValueError('put the path in quotes, as in "package.json" = "keys"')
    kinds = ", ".join(f'"{kind}"' for kind in NAMED_KINDS)
    raise ValueError(f'expected {kinds} or {{ run = "COMMAND" }}')


def _one_or_many(schema: dict[str, Any]) -> None:
    schema["type"] = ["array", "string"]


_OR_A_STRING = Field(json_schema_extra=_one_or_many)
_ONE_OR_MANY = (BeforeValidator(_as_list), _OR_A_STRING)

Name = Annotated[str, AfterValidator(owner_name)]
GitName = Annotated[str, AfterValidator(_git_name)]
Duration = Annotated[str, AfterValidator(seconds_in)]
Texts = Annotated[tuple[str, ...], *_ONE_OR_MANY]
Addresses = Annotated[tuple[Annotated[str, AfterValidator(_address)], ...], *_ONE_OR_MANY]
Path = Annotated[str, BeforeValidator(_unescaped)]
Pattern = Annotated[Path, AfterValidator(syntax.clean)]
Patterns = Annotated[tuple[Pattern, ...], BeforeValidator(_as_path_list), _OR_A_STRING]
PortVariables = Annotated[tuple[Annotated[str, AfterValidator(_port_variable)], ...], *_ONE_OR_MANY]
WayToMerge = Annotated[
    Literal["text", "union", "keys", "numbered"] | dict[Literal["run"], str],
    BeforeValidator(_way_to_merge),
]
TaskIds = Annotated[tuple[Annotated[str, AfterValidator(_task_id)], ...], *_ONE_OR_MANY]


def _optional(description: str, **options: Any) -> Any:
    """A key that may be left out. Its default is the core's, so it is not repeated here."""
    return Field(default_factory=lambda: None, description=description, **options)


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, defer_build=True)


class ContractFile(_Strict):
    format: int = Field(FORMAT, ge=1, le=FORMAT, description="The version of this file's format.")


class Defaults(_Strict):
    acceptance: Texts = _optional("For a task that names no acceptance check.")
    stop_conditions: Texts = _optional("For a task that names no stop condition.")

    @model_validator(mode="before")
    @classmethod
    def _has_clean_keys(cls, table: object) -> object:
        if not isinstance(table, dict):
            raise ValueError('expected a table, such as { acceptance = "make test" }')
        if len(cleaned := {snake_case(key): value for key, value in table.items()}) < len(table):
            raise ValueError("a key is set twice, in two spellings; keep one")
        return cleaned


class ProjectFile(ContractFile):
    """.taskfence/project.toml"""

    branch: GitName = _optional("The integration branch.", min_length=1)
    integrator: Name = Field(
        min_length=1, description="The one role that owns shared artifacts and policy files."
    )
    shared: Patterns = _optional("Files that only the integrator writes.")
    unowned: Annotated[Literal["allow", "deny"], BeforeValidator(_folded)] = _optional(
        "With deny, only the integrator writes what nobody owns."
    )
    validate_: Texts = _optional("Whole-repository checks, run at integration.", alias="validate")
    setup: Texts = _optional("Commands run in every new worktree, scratch ones too.")
    teardown: Texts = _optional("Commands run in a worktree before it is removed.")
    ports: PortVariables = _optional("Variables that hold a different port in each checkout.")
    confine: bool = _optional("With true, commands in a worktree cannot write other checkouts.")
    objective: str = _optional("What the project is for.")
    forbidden: Texts = _optional("What no task may do.")
    decision_owner: Name = _optional("Who settles escalations; the integrator by default.")
    context: Patterns = _optional("What a newcomer must read.")
    stale_after: Duration = _optional("How long a claim may be silent, such as 2h.")
    profile_ttl: Duration = _optional("How long a tool's probe counts, such as 7d.")
    check_timeout: Duration = _optional("The time limit of each setup command and check.")
    holds: bool = _optional("With false, conversations are not kept off each other's work.")
    hold_for: Duration = _optional("How long after a write its author alone edits it, such as 1m.")
    keep_saves: Duration = _optional("How long saved versions of files are kept, such as 7d.")
    worktrees: Annotated[Path, AfterValidator(_folder)] = _optional("The folder for worktrees.")
    disposable: Patterns = _optional("Ignored files that cleanup may drop.")
    remote: GitName = _optional("The remote through which the ledger is shared.")
    people: dict[Name, Addresses] = _optional("Each role's e-mail addresses.")
    capabilities: dict[str, str] = _optional("Each capability's probe command.")
    defaults: Defaults = _optional("What a task has where it names none of its own.")
    merge: dict[Pattern, WayToMerge] = _optional(
        "Files that any task may change in its own worktree, and how the changes are joined."
    )

    @field_validator("people", "capabilities", "defaults", "merge", mode="before")
    @classmethod
    def _holds_no_setting(cls, table: object) -> object:
        """In TOML, every line below a `[people]` heading is part of that table."""
        settings = {field.alias or name for name, field in cls.model_fields.items()}
        for key, value in table.items() if isinstance(table, dict) else ():
            is_rule = value in NAMED_KINDS or (isinstance(value, dict) and RUN in value)
            if snake_case(key) in settings and "@" not in str(value) and not is_rule:
                raise ValueError(f"the setting {key} is inside this table; move it above")
        return table

    @field_validator("merge", mode="before")
    @classmethod
    def _names_each_path_once(cls, table: object) -> object:
        if isinstance(table, dict) and len(set(map(syntax.clean, table))) < len(table):
            raise ValueError("a path is listed twice, in two spellings; keep one")
        return table

    @field_validator("people", mode="before")
    @classmethod
    def _names_each_role_once(cls, table: object) -> object:
        if isinstance(table, dict) and len(set(map(owner_name, table))) < len(table):
            raise ValueError("a role is listed twice, in two spellings; join its lists")
        return table

    @field_validator("people")
    @classmethod
    def _gives_each_address_one_role(cls, people: dict[str, Addresses]) -> dict[str, Addresses]:
        roles: dict[str, str] = {}
        for role, addresses in people.items():
            for address in addresses:
                if (first := roles.setdefault(address.lower(), role)) != role:
                    raise ValueError(f"{address} is listed for {first} and for {role}; keep one")
        return people


class TaskFile(ContractFile):
    """.taskfence/tasks/ID.toml"""

    owner: Name = _optional("Who holds the task. Left out, anyone may claim it.")
    objective: str = _optional("What the task is for.")
    exclusive_paths: Patterns = _optional("What only this task may write.")
    acceptance: Texts = _optional("Commands that must pass, or 'manual: TEXT'.")
    stop_conditions: Texts = _optional("When to stop and escalate.")
    requested_shared_writes: Patterns = _optional("Shared artifacts that need a change.")
    depends_on: TaskIds = _optional("Tasks that must be integrated first.")
    outputs: Patterns = _optional("Paths that exist once the task is integrated.")
    requires: Texts = _optional("Capabilities that the tool must have.")
    experiment: str = _optional("Tasks of one experiment may claim the same paths.")


class Precondition(_Strict):
    exists: str = _optional("A path that must exist; {NAME} stands for an input.", min_length=1)
    run: str = _optional("A command that must pass; {NAME} stands for an input.", min_length=1)

    @model_validator(mode="after")
    def _says_one_thing(self) -> "Precondition":
        if len(self.model_fields_set) != 1:
            raise ValueError("expected either exists or run")
        return self


class SkillFile(ContractFile):
    """.taskfence/skills/ID.toml"""

    task_kind: str = Field(min_length=1, description="The kind of job that the skill does.")
    description: str = _optional("Shown when the clients have no SKILL.md of this name.")
    allowed_scopes: Texts = _optional("The scopes that it may be selected for.")
    allowed_effects: Texts = _optional("The effects that need no approval.")
    required_inputs: Texts = _optional("Inputs that must be given.")
    preconditions: dict[str, Precondition] = _optional("Checks made at selection, by name.")
    required_evidence: Texts = _optional("What selection must record.")


MODELS: dict[str, type[ContractFile]] = {
    "project": ProjectFile,
    "task": TaskFile,
    "skill": SkillFile,
}


def json_schema(kind: str | None) -> dict[str, Any]:
    """The schema of one kind of file, or of any."""
    files: Any = MODELS[kind] if kind else ProjectFile | TaskFile | SkillFile
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **TypeAdapter(files).json_schema(),
    }
