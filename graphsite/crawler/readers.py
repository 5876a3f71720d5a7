"""Reads responses on the other cores, while this one goes on fetching."""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from graphsite.base.child import ChildError, spare_cores, take_child
from graphsite.crawler.reading import Reading, Unread, read, read_all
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
#: More trees than this at once would crowd the processor's cache.
_IN_STEP = 8


class Offered(NamedTuple):
    ticket: Any
    unread: Unread
    size: int = 0


class _ReaderProcess:
    """Responses go in batches, which costs both processes less for each."""

    def __init__(self, first: Unread, extractors: bytes) -> None:
        self.child, self.is_ready = take_child(), False
        self.child.send(_warm_up, first.type, extractors)
        self.sent: deque[list[Offered]] = deque()
        self._next: list[Offered] = []
        # A call that had to wait for room in the pipe could wait for ever, on an answer that we are not taking.
        self._room = self._most_bytes = self.child.pipe_bytes // _BATCHES_AHEAD

    def take(self, offered: Offered) -> bool:
        """Add a response to the next batch, and send that if it is large enough. Return False if there is no room."""
        self.is_ready = self.is_ready or (self.child.has_answer() and self.child.receive())
        if offered.size > self._room:
            self.send()
        if not self.is_ready or (offered.size > self._room and self.sent):
            return False
        self._next.append(offered)
        self._room -= offered.size
        if self._room < self._most_bytes // 2:
            self.send()
        return True

    def give_back(self) -> list[Offered]:
        """Return the smaller half of the batch that waits. The rest is at hand for when the process wants more."""
        kept = len(self._next) // 2 + 1
        self._next, given_back = self._next[:kept], self._next[kept:]
        self._room += sum(offered.size for offered in given_back)
        return given_back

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

    def offer(self, ticket: Any, unread: Unread, waiting: int) -> list[Offered]:
        """Take a response, for `collect` to hand back. `waiting` is how many more are to come.

        If there is no room, return what the caller is to read: this response, and some that were taken before.
        """
        offered = Offered(ticket, unread)
        # A user's own types may exist only in this process, as a notebook's do.
        if not waiting or not self._most or not unread.type.__module__.startswith("graphsite.plugins."):
            return [offered]
        response = unread.response
        size = len(response.body) + len(response.url) + sum(map(len, response.headers.values())) + _PIPE_SLACK
        try:
            for reader in self._readers:
                if reader.take(offered._replace(size=size)):
                    self.pending += 1
                    return []
            may_start = len(self._readers) < self._most and all(reader.is_ready for reader in self._readers)
            if may_start and waiting * (size + _PER_PAGE) > _WORTH_STARTING:
                self._readers.append(_ReaderProcess(unread, self._pickled_extractors()))
        except (OSError, ChildError, pickle.PicklingError):
            self._most = 0
        given_back = self._readers[0].give_back() if self._readers else []
        self.pending -= len(given_back)
        return [*given_back, offered]

    def flush(self) -> None:
        """Send the batches that are not full yet, since no more may come for a while."""
        for reader in self._readers:
            reader.send()

    def read_here(self, batch: list[Offered]) -> list[Reading]:
        return read_all([offered.unread for offered in batch], self._registry.extractors.values())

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
                readings: Iterable[Reading]
                try:
                    readings = map(Reading._make, reader.child.receive())
                except ChildError:
                    readings, self._most = self.read_here(batch), 0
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
    """Plain tuples are quicker to pickle. Responses are dropped once read, and their trees with them."""
    readings: list[tuple[Any, ...]] = []
    while batch:
        readings += map(tuple, read_all(list(map(Unread._make, batch[:_IN_STEP])), _extractors))
        del batch[:_IN_STEP]
    return readings
