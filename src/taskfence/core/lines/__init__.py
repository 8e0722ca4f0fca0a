"""Work by line: which change added and which removed each line of an uncommitted file.

`weave` is the state, and answers questions. `folding`, `moving`, `renaming` and `undoing` each give
the next state. A change is a number, and whose it is comes from outside.
"""

# How a change was made, where that is known: by an edit that spells out its text, or by a program
# that only formats.
TYPED, FORMATTED = "typed", "formatted"
