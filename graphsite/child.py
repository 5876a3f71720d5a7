"""Calls functions in another Python process.

multiprocessing would either fork, which is unsafe beside threads, or import the user's script again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar, cast

T = TypeVar("T")

_START = "import sys; sys.path[:] = sys.argv[1:]; from graphsite.child import serve; serve()"


class ChildError(Exception):
    """The process ended before it answered."""


class Child:
    def __init__(self) -> None:
        # In a session of its own, so that Ctrl-C reaches the parent alone.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *map(os.path.abspath, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self._input, self._output = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )

    def call(self, function: Callable[..., T], *arguments: Any) -> T:
        message = pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            self._input.write(message)
            self._input.flush()
            succeeded, result = pickle.load(self._output)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            raise ChildError(f"its process ended with status {self._process.wait()}") from None
        if not succeeded:
            raise result
        return cast(T, result)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for pipe in (self._input, self._output):
            with suppress(OSError):
                pipe.close()


def serve() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                answer = True, function(*arguments)
            except Exception as error:
                answer = False, error
            output.write(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))
            output.flush()
    os._exit(0)  # with the parent gone, a last flush could only fail aloud
