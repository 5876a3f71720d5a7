"""Reads responses on the other cores, while this one goes on fetching."""

import pickle
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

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
#: More than a response takes in a pipe, beyond its body, URL and headers.
_PIPE_SLACK = 8192
#: A process is sent its next batch before it has done the last, so that it never waits.
_BATCHES_AHEAD = 2


class _Offered(NamedTuple):
    ticket: Any
    unread: Unread


class _ReaderProcess:
    """Responses go in batches. Each step is about twice as quick when it is done several times in a row."""

    def __init__(self, first: Unread, extractors: bytes) -> None:
        self.child, self.is_ready = take_child(), False
        self.child.send(_warm_up, first.type, extractors)
        self.sent: deque[list[_Offered]] = deque()
        self._next: list[_Offered] = []
        # A call that had to wait for room in the pipe could wait for ever, on an answer that we are not taking.
        self._room = self._most_bytes = self.child.pipe_bytes // _BATCHES_AHEAD

    def take(self, offered: _Offered, size: int) -> bool:
        self.is_ready = self.is_ready or (self.child.has_answer() and self.child.receive())
        if size > self._room:
            self.send()
        if not self.is_ready or (size > self._room and self.sent):
            return False
        self._next.append(offered)
        self._room -= size
        if self._room < self._most_bytes // 2:
            self.send()
        return True

    def send(self) -> None:
        if self._next and len(self.sent) < _BATCHES_AHEAD:
            self.child.send(_read, [tuple(offered.unread) for offered in self._next])
            self.sent.append(self._next)
            self._next, self._room = [], self._most_bytes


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
                if reader.take(_Offered(ticket, unread), size):
                    self.pending += 1
                    return True
            may_start = len(self._readers) < self._most and all(reader.is_ready for reader in self._readers)
            if may_start and waiting * (size + _PER_PAGE) > _WORTH_STARTING:
                self._readers.append(_ReaderProcess(unread, self._pickled_extractors()))
        except (OSError, ChildError, pickle.PicklingError):
            self._most = 0
        return False

    def flush(self) -> None:
        """Send the batches that are not full yet, since no more may come for a while."""
        for reader in self._readers:
            reader.send()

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
            while reader.sent and reader.child.has_answer():
                batch = reader.sent.popleft()
                self.pending -= len(batch)
                readings: Iterator[Reading]
                try:
                    readings = map(Reading._make, reader.child.receive())
                except ChildError:
                    readings, self._most = (self.read_here(offered.unread) for offered in batch), 0
                yield from zip((offered.ticket for offered in batch), readings, strict=True)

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


def _read(batch: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """Plain tuples are quicker to pickle. Each response is dropped once read, and its tree with it."""
    batch.reverse()
    return [tuple(read(Unread(*batch.pop()), _extractors)) for _ in range(len(batch))]
