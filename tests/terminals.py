"""A command whose output goes to a terminal."""

import os
import pty
import subprocess


def on_a_terminal(repo, *args, **env):
    screen, keyboard = pty.openpty()
    env = os.environ | {"TERM": "xterm"} | env
    with subprocess.Popen(["taskfence", *args], cwd=repo.path, stdout=keyboard, env=env) as command:
        os.close(keyboard)
        output = b""
        try:
            while chunk := os.read(screen, 4096):
                output += chunk
        except OSError:  # How Linux says that the other end has closed.
            pass
    os.close(screen)
    assert command.returncode == 0
    return output.decode()
