"""The agents' door: one decision path behind every client's tool hook.

The hook            hook, quiet_reads, handling, answers, hook_call, turns
Its clients' ways   borrowed_hooks, twin_hooks, shell_folder
Before a call       before, shell_guard, own_commands, work_commands, git_commands/
Its writes          tool_writes, fair_writes, leftovers, unsaved, ignored_*, user_settings
What is shared      neighbours, kills, installs, outside_files
Its end             open_calls, after, checkout_looks, quiet_edits
What is told        news, prompt_news, loss_news, strays, half_done, conflict_warnings
"""
