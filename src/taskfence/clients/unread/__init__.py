"""Tools whose effect cannot be read. Each is judged as a shell line that stands in for it.

That line makes the writes that are plain from the call, and then runs a program that nobody knows,
which has the call watched like a script.
"""

UNKNOWN_PROGRAM = "unread-tool"
