"""Calls functions in another Python process.

multiprocessing would either fork, which is unsafe beside threads, or import the user's script again. Its executor,
and loky's, also take about nine times this process's CPU time for each call.
"""

import os
import pickle
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from importlib import import_module
from io import BufferedWriter, FileIO
from typing import Any, BinaryIO, TypeVar, cast

from graphsite.base.garbage import tune_own_process

T = TypeVar("T")

_START = "import sys; sys.path[:] = sys.argv[2:]; from graphsite.base.child import serve; serve()"
_LENGTH_BYTES = 8
_SMALLEST_PIPE, _LARGEST_PIPE = 16 * 1024, 1 << 20


class ChildError(Exception):
    """The process ended before it answered."""


class Child:
    """Calls are answered in order. More than one may be sent ahead, up to `pipe_bytes` in all."""

    def __init__(self, imports: Iterable[str] = ()) -> None:
        # In a session of its own, so that Ctrl-C reaches the parent alone.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, " ".join(imports), *map(os.path.abspath, sys.path)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._input = BufferedWriter(cast(FileIO, self._process.stdin))
        self._output = cast(FileIO, self._process.stdout)
        self.pipe_bytes = _SMALLEST_PIPE
        if sys.platform == "linux":
            import fcntl

            with suppress(OSError):
                self.pipe_bytes = fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, _LARGEST_PIPE)
                fcntl.fcntl(self._output, fcntl.F_SETPIPE_SZ, _LARGEST_PIPE)

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        self.send(function, *arguments)
        return cast(T, self.receive())

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(OSError):  # `receive` will tell
            pickle.dump((function, arguments), self._input, pickle.HIGHEST_PROTOCOL)
            self._input.flush()

    def has_answer(self) -> bool:
        return bool(self._poll(0))

    @cached_property
    def _poll(self) -> Callable[[int], object]:
        poller = select.poll()
        poller.register(self._output, select.POLLIN)
        return poller.poll

    def receive(self) -> Any:
        succeeded, result = pickle.loads(self._read(int.from_bytes(self._read(_LENGTH_BYTES))))
        if not succeeded:
            raise result
        return result

    def _read(self, size: int) -> bytes:
        """Unbuffered, so that `has_answer` sees all that is unread."""
        parts = []
        with suppress(OSError, ValueError):
            while size and (part := self._output.read(min(size, _LARGEST_PIPE))):
                parts.append(part)
                size -= len(part)
        if size:
            raise ChildError(f"its process ended with status {self._process.wait()}")
        return b"".join(parts)

    def interrupt(self) -> None:
        """End the call under way as Ctrl-C would, without waiting for that."""
        self._process.terminate()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()


def spare_cores() -> int:
    """Return how many children could work beside this process."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    can_start = os.name == "posix" and bool(sys.executable) and not getattr(sys, "frozen", False)
    return cores - 1 if can_start else 0


_started_ahead: list[Child] = []


@contextmanager
def one_started_ahead(*modules: str) -> Iterator[None]:
    """Have a child import these modules while this process imports its own, for `take_child` to hand out."""
    with suppress(OSError):
        _started_ahead.extend([Child(modules)] if spare_cores() else [])
    try:
        yield
    finally:
        while _started_ahead:
            _started_ahead.pop().close()


def take_child() -> Child:
    return _started_ahead.pop() if _started_ahead else Child()


def serve() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    tune_own_process()
    with suppress(KeyboardInterrupt, EOFError, BrokenPipeError, pickle.UnpicklingError):
        signal.signal(signal.SIGTERM, _interrupt_once)
        try:
            _answer_calls(output)
        finally:  # the parent's end brings both the end of the input and an interrupt, in either order
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os._exit(0)  # with the parent gone, a last flush could only fail aloud


def _answer_calls(output: BinaryIO) -> None:
    if hasattr(select, "poll"):
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    for module in sys.argv[1].split():
        import_module(module)
    while True:
        message = pickle.dumps(_answer(*pickle.load(sys.stdin.buffer)), pickle.HIGHEST_PROTOCOL)
        output.write(len(message).to_bytes(_LENGTH_BYTES) + message)
        output.flush()


def _interrupt_once(*_: object) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _stop_with_parent() -> None:
    """However the parent ends, its end of the pipe closes."""
    poller = select.poll()
    poller.register(sys.stdin, select.POLLHUP)
    poller.poll()
    os.kill(os.getpid(), signal.SIGTERM)


def _answer(function: Callable[..., Any], arguments: tuple[Any, ...]) -> tuple[bool, Any]:
    try:
        return True, function(*arguments)
    except Exception as error:
        return False, error
