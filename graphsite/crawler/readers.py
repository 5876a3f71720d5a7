"""Reads responses on the other cores, while this one goes on fetching."""

import pickle
from collections import deque
from collections.abc import Iterator
from typing import Any

from graphsite.base.child import ChildError, spare_cores, take_child
from graphsite.crawler.reading import Reading, Unread, read
from graphsite.model.asset import Asset
from graphsite.model.extractor import Extractor
from graphsite.model.registry import Registry
from graphsite.model.response import Response
from graphsite.model.site import NO_ADDRESS

_MOST_CHILDREN = 4
#: With less than this still to read, a new process would be ready too late to help.
_WORTH_STARTING = 5_000_000
#: What reading a page costs beyond its size, in bytes' worth.
_PER_PAGE = 20_000
#: A pipe is filled by the memory page, so a message can take this much more than its size.
_PIPE_SLACK = 8192


class _ReaderProcess:
    def __init__(self, first: Unread, extractors: bytes) -> None:
        self.child, self.is_ready = take_child(), False
        self.child.send(_warm_up, first.type, extractors)
        self.backlog: deque[tuple[Any, Unread, int]] = deque()
        self.backlog_bytes = 0

    def has_room(self, size: int) -> bool:
        """A call that had to wait for room in the pipe could wait for ever, on an answer that we are not taking."""
        self.is_ready = self.is_ready or (self.child.has_answer() and self.child.receive())
        return self.is_ready and (not self.backlog or self.backlog_bytes + size <= self.child.pipe_bytes)


class Readers:
    """Nothing here waits for a reading: what no process has room for, the caller reads itself."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._most = min(spare_cores(), _MOST_CHILDREN)
        self._readers: list[_ReaderProcess] = []
        self.pending = 0

    def offer(self, ticket: Any, unread: Unread, waiting: int) -> bool:
        """Take a response if there is room, for `collect` to hand back. `waiting` is how many more are to come."""
        # A user's own types may exist only in this process, as a notebook's do.
        if not waiting or not self._most or not unread.type.__module__.startswith("graphsite.plugins."):
            return False
        response = unread.response
        size = len(response.body) + len(response.url) + sum(map(len, response.headers.values())) + _PIPE_SLACK
        try:
            for reader in self._readers:
                if reader.has_room(size):
                    reader.child.send(_read, *unread)
                    reader.backlog.append((ticket, unread, size))
                    reader.backlog_bytes += size
                    self.pending += 1
                    return True
            may_start = len(self._readers) < self._most and all(reader.is_ready for reader in self._readers)
            if may_start and waiting * (size + _PER_PAGE) > _WORTH_STARTING:
                self._readers.append(_ReaderProcess(unread, self._pickled_extractors()))
        except (OSError, ChildError, pickle.PicklingError):
            self._most = 0
        return False

    def read_here(self, unread: Unread) -> Reading:
        return read(unread, self._registry.extractors.values())

    def _pickled_extractors(self) -> bytes:
        extractors = list(self._registry.extractors.values())
        if not extractors:
            return pickle.dumps(extractors)
        import cloudpickle  # it also sends classes that exist only in this process, as a notebook's do

        try:
            pickled: bytes = cloudpickle.dumps(extractors)
        except TypeError as error:  # it holds something like a lock or an open file
            raise pickle.PicklingError from error
        return pickled

    def collect(self) -> Iterator[tuple[Any, Reading]]:
        """Yield the readings that are done, each with its ticket."""
        for reader in self._readers:
            while reader.backlog and reader.child.has_answer():
                ticket, unread, size = reader.backlog.popleft()
                reader.backlog_bytes -= size
                self.pending -= 1
                try:
                    reading = Reading._make(reader.child.receive())
                except ChildError:
                    reading, self._most = self.read_here(unread), 0
                yield ticket, reading

    def close(self) -> None:
        self.pending = 0
        while self._readers:
            self._readers.pop().child.close()


#: In a reader process, the extractors of the crawl that it serves.
_extractors: list[Extractor] = []


def _warm_up(asset_type: type[Asset], extractors: bytes) -> bool:
    """Take on the extractors, and import the type's parser. Return False if this process cannot help."""
    try:
        _extractors[:] = pickle.loads(extractors)
    except Exception:  # unpickling imports the user's modules, which may raise anything
        return False
    read(Unread(asset_type, Response(NO_ADDRESS), compress=False))
    return True


def _read(*unread: Any) -> tuple[Any, ...]:
    """Plain tuples are quicker to pickle."""
    return tuple(read(Unread(*unread), _extractors))
