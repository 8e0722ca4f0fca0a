"""The doors: git hooks and agents' tool hooks. What they run to allow a call must stay lean.

Beside `agent/` and `git/` is what the doors and the commands share:

Asking the core     checkouts, identity, callers, facts, history, denials
Which paths         writes, folders, spellings
Seeing a change     observer, look, suspects, versions, stashed, change_log, renames
A call's writes     authors, new_text, overlapping_writes, ended_edits, own_writes
New authors         taking, handing_over, returned_work
Saving              saving, ignored, ignored_search, pruning
Line authors        work, catching_up, file_lines, stakes, scope, last_turn, undo_*
Losses              losses, loss_finding, committed_lines, stash_losses, ignored_losses
"""

GIT_HOOK_NAMES = (
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "pre-applypatch",
    "pre-push",
    "pre-receive",
)
