"""The clone's one record: conversations, their calls, and who made each version of a file."""
