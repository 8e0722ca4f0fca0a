"""What somebody is about to do to a path."""

EDIT = "edit"  # Change part of it, in place.
REPLACE = "replace"
REMOVE = "remove"
DISCARD = "discard"  # Throw away or hide its uncommitted changes.
ABORT = "abort"  # Discard, in order to give up a merge or rebase.
LEAVE_OUT = "leave out"  # Keep it out of a sparse checkout.
UNSTASH = "unstash"  # Bring in lines from a stash that no live conversation made.
HIDE = "hide"  # Take its unstaged changes out while a commit's hooks run.
STAGE = "stage"
COMMIT = "commit"
PUT_BACK = "put back"  # Give it again the last version that its authors left.
TAKE = "take"  # Gain the right to destroy others' work in it.

KEEPING = (EDIT, UNSTASH, HIDE)  # Any other write does away with the version that is there.
DISCARDING = (DISCARD, ABORT)
RECORDING = (STAGE, COMMIT)
HELD_BRIEFLY = (EDIT, TAKE)  # Only while an author is at work on the path. `wait` waits for that.

# Kinds of command. A script may write anywhere, and the others only in their own checkout.
SCRIPT, GIT, TESTS, BACKGROUND = "script", "git", "tests", "background"

ONLY_ADDS = "only adds"  # The promise of a write that gives no text, and keeps every line.
