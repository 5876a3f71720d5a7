"""The command line. Each command parses its arguments and makes a library call."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from graphsite.base.garbage import tune_own_process
from graphsite.cli.arguments import INTERRUPTED, parse
from graphsite.errors import GraphsiteError

# As a shell reports a process that these signals ended.
_TERMINATED, _BROKEN_PIPE = 143, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        arguments = parse(argv)
        from graphsite.cli import commands, settings

        settings.apply_settings(arguments)
        return commands.run(arguments)
    except GraphsiteError as error:
        _complain(error, argv)
        return 2
    except KeyboardInterrupt:
        print("graphsite: interrupted", file=sys.stderr)
        return INTERRUPTED


def run() -> None:
    """Run the command line and exit."""
    _prepare_streams()
    tune_own_process()
    was_terminated = False

    def interrupt(*_: object) -> None:
        nonlocal was_terminated
        if not was_terminated:  # `timeout` signals twice, and the second must not cut the tidying up short
            was_terminated = True
            raise KeyboardInterrupt

    signal.signal(signal.SIGTERM, interrupt)
    with _reader_at_hand():
        status = _run_and_flush()
    # All is written, and freeing the graph object by object would take seconds.
    os._exit(_TERMINATED if was_terminated and status == INTERRUPTED else status)


def _reader_at_hand() -> AbstractContextManager[None]:
    """A reader process takes as long to start as this one, which is much of a small site's audit."""
    if sys.argv[1:2] not in (["audit"], ["orphans"], ["crawl"]):
        return nullcontext()
    from graphsite.base.child import one_started_ahead

    return one_started_ahead("graphsite.crawler.readers", "graphsite.plugins.html.document")


def _prepare_streams() -> None:
    # Python makes a stream None if its descriptor is closed, as by `2>&-`. The commands check stdout themselves.
    if sys.stdin is None:
        sys.stdin = open(os.devnull)  # noqa: SIM115
    if sys.stderr is None:
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    for stream in filter(None, (sys.stdout, sys.stderr)):
        # Piped output is UTF-8 everywhere, as the JSON, XML and HTML that we write say of themselves.
        stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")  # type: ignore[union-attr]


def _run_and_flush() -> int:
    try:
        try:
            return main()
        except SystemExit:  # --help or --version
            return 0
        finally:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # the reader, such as head, has had enough
        return _BROKEN_PIPE
    except OSError as error:
        with suppress(OSError):
            _complain(error, sys.argv[1:])
        return 2


def _complain(error: Exception, argv: Sequence[str]) -> None:
    from graphsite.base.credentials import hide_credentials
    from graphsite.reports.escaping import printable

    print(f"graphsite: {printable(hide_credentials(str(error), argv))}", file=sys.stderr, flush=True)
