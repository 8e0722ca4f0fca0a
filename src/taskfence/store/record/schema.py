"""The record's tables. Their columns are explained at the `Row` classes that read them."""

from collections.abc import Callable

_SCHEMA = """
CREATE TABLE conversations (
    id PRIMARY KEY, client DEFAULT '', handle DEFAULT '', process, prompt DEFAULT '',
    first_seen DEFAULT 0, last_seen DEFAULT 0, turn_began DEFAULT 0, has_stopped DEFAULT 0,
    has_ended DEFAULT 0, successor DEFAULT '', name DEFAULT '', binding, bound_at DEFAULT 0,
    was_launched_by_name DEFAULT 0, borrows_its_name DEFAULT 0, person, stands_in DEFAULT '',
    shell_in DEFAULT '', started_in DEFAULT '', trunk DEFAULT '', began_on
) WITHOUT ROWID;
CREATE TABLE beats (owner, conversation, at, PRIMARY KEY (owner, conversation)) WITHOUT ROWID;
CREATE TABLE memory (
    conversation, kind, item, at, PRIMARY KEY (conversation, kind, item)
) WITHOUT ROWID;
CREATE TABLE notices (conversation, at, kind, subject, who, text, save, change DEFAULT 0);
CREATE INDEX notices_of ON notices (conversation);

CREATE TABLE calls (
    id PRIMARY KEY, conversation, began, is_shell DEFAULT 0, has_lapsed DEFAULT 0, waits DEFAULT 0,
    began_on_disk DEFAULT 0, reach DEFAULT '', roots DEFAULT '[]', named DEFAULT '[]',
    goes_on DEFAULT 0, left_at DEFAULT 0, name DEFAULT '', is_integrator DEFAULT 0,
    commands DEFAULT '[]', is_used DEFAULT 0, is_newly_bound DEFAULT 0, client_pid DEFAULT 0,
    starts DEFAULT '{}', committing DEFAULT '[]', moves_head DEFAULT 0, stashes
) WITHOUT ROWID;
CREATE TABLE announcements (
    path, call, act, promise DEFAULT '', before, is_unclaimed, rival DEFAULT '',
    is_layout DEFAULT 0, edits DEFAULT '[]', appended DEFAULT '', ignored_in DEFAULT '',
    save DEFAULT '', PRIMARY KEY (path, call)
) WITHOUT ROWID;

CREATE TABLE files (
    path PRIMARY KEY, root, worktree, stamp, version, unsaved DEFAULT '', head, status DEFAULT '',
    is_flagged DEFAULT 0, passed_rules, is_lost DEFAULT 0, is_one_authors, written_by,
    stray_of DEFAULT '', is_private DEFAULT 0
) WITHOUT ROWID;
CREATE INDEX files_in ON files (root, status, path, stamp);
CREATE TABLE ignored (path PRIMARY KEY, root, stamp, version) WITHOUT ROWID;
CREATE TABLE shares (
    path, conversation, wrote_at, before_claim, is_unsure DEFAULT 0, is_stray DEFAULT 0,
    PRIMARY KEY (path, conversation)
) WITHOUT ROWID;
CREATE INDEX shares_of ON shares (conversation);
CREATE TABLE changes (
    path, at, cause, makers, call, before, after, displaced, is_loss,
    id INTEGER PRIMARY KEY AUTOINCREMENT, head, turn, manner, is_missing, is_as_head, undo, undone,
    spared, was_unwatched
);
CREATE INDEX changes_to ON changes (path);
CREATE INDEX changes_by ON changes (call);
CREATE INDEX deletions ON changes (at) WHERE is_missing;
CREATE TABLE lines (path PRIMARY KEY, head, last_change, version, weave, credits, rename);
CREATE TABLE losses (
    id, path, root, at, act, makers, whose, before, damage, save, lines, is_meant, is_mended,
    is_ignored, left_as, PRIMARY KEY (id, path)
) WITHOUT ROWID;
CREATE TABLE undos (
    path PRIMARY KEY, id, at, maker, before, after, undone, spared, authors, victims
) WITHOUT ROWID;

CREATE TABLE place (git_dir);
CREATE TABLE events (at, is_decision, event);
CREATE TABLE prunings (user INTEGER PRIMARY KEY, at, bytes_saved)
"""


def create(run: Callable[..., None], version: int) -> None:
    for statement in _SCHEMA.split(";"):
        run(statement)
    run(f"PRAGMA user_version = {version}")
