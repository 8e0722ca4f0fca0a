"""Work by line: which change added and which removed each line of an uncommitted file.

`weave` is the state, and answers questions. `folding`, `moving`, `renaming` and `undoing` each give
the next state. `losing` finds what a change took from its authors, and `mending` puts that back.
`nesting` says which lines cannot stand without which.
A change is a number, and whose it is comes from outside.
"""

# How a change was made, where that is known: by an edit that spells out its text, by a program that
# edits in place, as `sed` or `patch` does, or by one that only formats.
TYPED, APPLIED, FORMATTED = "typed", "applied", "formatted"
