"""Running git. It uses `posix_spawn` because importing `subprocess` costs more than a hook may."""

from __future__ import annotations

import os
import time

from taskfence.errors import TaskfenceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

# A hook inherits these, and they would aim every git call at the commit being made.
_REPOSITORY_VARIABLES = (
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_PREFIX",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
)
_OBJECT_VARIABLES = ("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES")
_SIGTERM = 15
MOST_PATHSPECS = 100  # A command line is bounded, and git tries each of them on every file.


class GitError(TaskfenceError):
    def __init__(self, args: Sequence[str], reason: str) -> None:
        verb = next((word for word in args if word[0] != "-" and "=" not in word), "")
        hint = "Fix what git reports, then try again."
        said = reason.replace("\n\t", "\n  ")  # A tab would be shown escaped, before a command.
        super().__init__(f"git {verb} failed: {said or 'it gave no reason'}", hint)
        self.reason = reason


class Result:
    __slots__ = ("code", "error", "output")

    def __init__(self, code: int, output: bytes, error: str) -> None:
        self.code = code
        self.output = output
        self.error = error

    @property
    def text(self) -> str:
        return os.fsdecode(self.output).removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a `-z` command."""
        return os.fsdecode(self.output).split("\0")[:-1]


def clean_environment() -> dict[str, str]:
    """This process's environment, without what ties git to one repository or commit."""
    env = dict(os.environ)
    for name in ties_among(env):
        del env[name]
    return env


def ties_among(variables: Iterable[str]) -> set[str]:
    names = set(variables)
    # In pre-receive, the pushed objects can be reached only through the object variables.
    quarantined = "GIT_QUARANTINE_PATH" in names
    return names.intersection(_REPOSITORY_VARIABLES + (() if quarantined else _OBJECT_VARIABLES))


def nul_joined(items: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def if_few(paths: Collection[str]) -> Collection[str]:
    """As pathspecs. For many paths that is none: git lists everything, and the caller picks."""
    return paths if len(paths) <= MOST_PATHSPECS else ()


def literal_if_few(paths: Collection[str]) -> list[str]:
    """As `if_few`, each marked so that git reads no pattern into it."""
    return [f":(literal){path}" for path in if_few(paths)]


class Git:
    """Git, in one folder."""

    __slots__ = ("_env", "folder")

    def __init__(self, folder: str, env: Mapping[str, str] | None = None) -> None:
        self.folder = folder
        self._env = env or {}

    def with_env(self, **env: str) -> Git:
        return Git(self.folder, {**self._env, **env})

    def run(
        self, *args: str, stdin: bytes = b"", ok: Sequence[int] = (0,), timeout: float | None = None
    ) -> Result:
        """Raises `GitError` unless the exit code is in `ok`."""
        result = self.attempt(*args, stdin=stdin, timeout=timeout)
        if result.code not in ok:
            raise GitError(args, result.error or result.text)
        return result

    def holds(self, *args: str) -> bool:
        """The answer of a command that exits 0 for yes and 1 for no."""
        return self.run(*args, ok=(0, 1)).code == 0

    def settings(self, keys: str, local: bool = False) -> dict[str, str]:
        """The config entries whose keys match the regular expression `keys`."""
        scope = ["--local"] if local else []
        try:
            found = self.run("config", *scope, "-z", "--get-regexp", keys, ok=(0, 1))
        except GitError:
            self.run("rev-parse")  # This says why git refuses a repository, as for its owner.
            raise
        return dict(entry.partition("\n")[::2] for entry in found.fields)

    def attempt(self, *args: str, stdin: bytes = b"", timeout: float | None = None) -> Result:
        return self.start(*args, timeout=timeout).finish(stdin)

    def start(self, *args: str, timeout: float | None = None) -> Running:
        """Git works while the caller goes on."""
        (its_input, feed), (output, its_output), (error, its_error) = (os.pipe() for _ in range(3))
        try:
            # With a timeout it gets its own process group, so that its helpers can be ended too.
            pid = self._spawn(args, (its_input, its_output, its_error), timeout is not None)
        except BaseException:
            _close(feed, output, error)
            raise
        finally:
            _close(its_input, its_output, its_error)
        return Running(args, pid, feed, (output, error), timeout)

    def _spawn(self, args: Sequence[str], streams: Sequence[int], own_session: bool) -> int:
        # Without optional locks, a command that only reads never rewrites the index.
        env = {**clean_environment(), "GIT_OPTIONAL_LOCKS": "0", **self._env}
        actions = [(os.POSIX_SPAWN_DUP2, fd, target) for target, fd in enumerate(streams)]
        argv = ["git", "-C", self.folder, *args]
        try:
            return os.posix_spawnp("git", argv, env, file_actions=actions, setsid=own_session)
        except NotImplementedError:  # Pythons built for old systems, such as conda's.
            return os.posix_spawnp("git", argv, env, file_actions=actions, setpgroup=0)
        except OSError as error:
            raise TaskfenceError(
                f"cannot run git: {error.strerror}", "Install git 2.38 or later, on your PATH."
            ) from None


class Running:
    """A git that has been started. It does not outlast a `with` block."""

    def __init__(
        self, args: Sequence[str], pid: int, feed: int, pipes: Sequence[int], timeout: float | None
    ) -> None:
        self._args, self._pid, self._timeout = args, pid, timeout
        self._feed, self._pipes = feed, pipes

    def __enter__(self) -> Running:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._pipes:
            self.finish()

    def finish(self, stdin: bytes = b"") -> Result:
        """Feeds it, and waits for its end."""
        pipes, self._pipes, timeout = self._pipes, (), self._timeout
        try:
            stdout, stderr = _exchange(self._feed, stdin, pipes, timeout)
        except BaseException as interruption:
            os.kill(self._pid if timeout is None else -self._pid, _SIGTERM)
            if isinstance(interruption, TimeoutError):
                raise GitError(self._args, f"no answer within {timeout:.0f} seconds") from None
            raise
        code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        return Result(code, stdout, stderr.decode(errors="replace").strip())


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)


def _exchange(feed: int, data: bytes, sources: Sequence[int], timeout: float | None) -> list[bytes]:
    """Write `data` while reading each source to its end, and close them all."""
    import select

    deadline = None if timeout is None else time.monotonic() + timeout
    chunks: dict[int, list[bytes]] = {source: [] for source in sources}
    unsent = memoryview(data)
    waiting = {feed, *sources}
    poll = select.poll()
    os.set_blocking(feed, False)
    for descriptor in waiting:
        poll.register(descriptor, select.POLLOUT if descriptor == feed else select.POLLIN)
    try:
        while waiting:
            patience = None if deadline is None else max(deadline - time.monotonic(), 0) * 1000
            ready = poll.poll(patience)
            if not ready:
                raise TimeoutError
            for descriptor, _event in ready:
                if descriptor == feed:
                    unsent = _send(feed, unsent)
                    finished = not unsent
                else:
                    chunks[descriptor].append(os.read(descriptor, 1 << 16))
                    finished = not chunks[descriptor][-1]
                if finished:
                    poll.unregister(descriptor)
                    waiting.remove(descriptor)
                    os.close(descriptor)
    finally:
        _close(*waiting)
    return [b"".join(chunks[source]) for source in sources]


def _send(feed: int, unsent: memoryview) -> memoryview:
    try:
        return unsent[os.write(feed, unsent) :]
    except BlockingIOError:
        return unsent
    except BrokenPipeError:  # Git stopped reading, and its exit code will say why.
        return unsent[:0]
