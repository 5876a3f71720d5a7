"""Reads responses on the other cores, once a crawl is large enough to repay starting processes."""

import os
import queue
import sys
import threading
from contextlib import suppress

from graphsite.child import Child, ChildError
from graphsite.crawler.reading import Reading, read
from graphsite.model.asset import Asset
from graphsite.model.response import Response

_MOST_CHILDREN = 8
#: With less than this still to read, a process would be ready too late to help.
_WORTH_STARTING = 12_000_000
#: What reading a page costs beyond its size, in bytes' worth.
_PER_PAGE = 20_000


class Readers:
    def __init__(self) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        can_start = cores > 1 and bool(sys.executable) and not getattr(sys, "frozen", False)
        self._wanted = min(cores, _MOST_CHILDREN) if can_start else 0
        #: How many threads keep every core busy when the server is quick.
        self.threads = self._wanted + 2
        self._children: list[Child] = []
        self._idle: queue.SimpleQueue[Child] = queue.SimpleQueue()
        self._ready = False
        self._count = self._bytes = 0

    def expect(self, waiting: int) -> None:
        """Be told how many requests are waiting."""
        typical = _PER_PAGE + self._bytes / (self._count or 1)
        if not self._children and waiting * typical > _WORTH_STARTING:
            with suppress(OSError):  # then this process reads everything itself
                for _ in range(self._wanted):
                    self._children.append(child := Child())
                    threading.Thread(target=self._warm_up, args=(child, self._idle), daemon=True).start()

    def _warm_up(self, child: Child, idle: "queue.SimpleQueue[Child]") -> None:
        with suppress(ChildError):
            child.call(_import_parsers)
            idle.put(child)
            self._ready = idle is self._idle

    def read(self, asset_type: type[Asset], response: Response, compress: bool) -> Reading:
        self._count += 1
        self._bytes += len(response.body)
        # A user's own types may exist only in this process, as a notebook's do.
        if self._ready and asset_type.__module__.startswith("graphsite.plugins."):
            idle = self._idle
            child = idle.get()
            try:
                return child.call(read, asset_type, response, compress)
            except ChildError:
                self._ready = False
            finally:
                idle.put(child)
        return read(asset_type, response, compress)

    def close(self) -> None:
        self._ready, self._idle = False, queue.SimpleQueue()
        while self._children:
            self._children.pop().close()


def _import_parsers() -> None:
    import graphsite.plugins.html.document  # noqa: F401
