"""Work by line: which change added and which removed each line of an uncommitted file.

`weave` is the state, and answers questions. `folding`, `moving` and `undoing` each give the next
state. A change is a number, and whose it is comes from outside.
"""
