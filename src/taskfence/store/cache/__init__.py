"""The board, compiled into a file so that a hook reads only the keys that it needs."""
