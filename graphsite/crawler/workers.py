"""The threads that make requests.

Each takes a job and writes its outcome under one lock, and works outside it. The calling thread only
supervises, so Ctrl-C, which lands there, never interrupts a write to the graph.
"""

import threading
import time
from collections.abc import Callable
from typing import Protocol

from graphsite.crawler.frontier import Frontier, Host, Job
from graphsite.crawler.readers import Readers
from graphsite.crawler.reading import Reading
from graphsite.crawler.visitor import Outcome
from graphsite.fetch.fetcher import Attempt

_TICK = 0.02
#: How often a thread with nothing to request looks for readings.
_POLL_SECONDS = 0.001
#: How long a request that was hung up on may take to notice, before its thread is left behind.
_GRACE = 0.5
#: The share of a core above which more threads would only fight for the interpreter, and below which they pay.
_BUSY, _IDLE = 0.85, 0.6


class Work(Protocol):
    frontier: Frontier

    def visit(self, job: Job, attempt: Attempt) -> Outcome: ...
    def finish(self, host: Host, job: Job, outcome: Outcome, reading: Reading | None) -> None: ...


class Workers:
    def __init__(self, work: Work, readers: Readers, most: int, timeout: float) -> None:
        self._work, self._readers, self._most, self._timeout = work, readers, most, timeout
        self._width = min(2, most)
        # Reading needs the interpreter, so two at once would gain nothing and take twice the memory.
        self._turn_to_read = threading.Lock()
        self._unread = 0
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._ended = threading.Event()
        self._running: dict[Attempt, tuple[Host, Job]] = {}
        self._sleepers = 0
        self._error: BaseException | None = None

    def run(self, on_tick: Callable[[], None]) -> None:
        """Work until the frontier is empty or paused. `on_tick` is called often, while nothing writes."""
        if not self._work.frontier.size:
            return
        try:
            with self._lock:
                self._wake_one()
            wall, cpu = time.monotonic(), time.process_time()
            while not self._ended.wait(_TICK):
                with self._lock:
                    self._enforce_deadlines()
                    self._adjust_width((time.process_time() - cpu) / (time.monotonic() - wall))
                    on_tick()
                    wall, cpu = time.monotonic(), time.process_time()
        finally:
            self._ended.set()
            with self._lock:
                for attempt in self._running:
                    attempt.expire()
                self._changed.notify_all()
        if self._error:
            raise self._error

    def _adjust_width(self, busy: float) -> None:
        if busy > _BUSY:
            self._width = max(1, min(self._width, len(self._running)) // 2)
        elif busy < _IDLE:
            self._width = min(self._most, self._width * (2 if busy > _IDLE / 2 else 4))
        self._recruit(time.monotonic())
        if busy < _IDLE and self._readers.pending:  # every thread may be waiting on a slow answer
            self._readers.flush()
            self._wake_one()

    def _enforce_deadlines(self) -> None:
        now = time.monotonic()
        for attempt in list(self._running):
            deadline = attempt.deadline
            if deadline is None or now < deadline:
                continue
            if attempt.expired and now > deadline + _GRACE:  # stuck in a name lookup or a foreign adapter
                given_up = *self._running.pop(attempt), Outcome.failed(attempt.timed_out())
                if self._work.frontier.accept(*given_up):
                    self._work.finish(*given_up, None)
                self._wake_one()
            attempt.expire()

    def _ready_host(self, now: float) -> Host | None:
        """While bodies queue to be read, more of them would only take memory."""
        has_room = len(self._running) < self._width and self._unread < 2
        return self._work.frontier.ready_host(now) if has_room else None

    def _recruit(self, now: float) -> None:
        if self._ready_host(now):
            self._wake_one()

    def _wake_one(self) -> None:
        if self._sleepers:
            self._changed.notify()
        else:
            self._sleepers += 1
            threading.Thread(target=self._serve, name="graphsite", daemon=True).start()

    def _serve(self) -> None:
        try:
            with self._lock:
                self._sleepers -= 1
                task = self._next()
            while task and self._attend_to(*task):
                with self._lock:
                    del self._running[task[0]]
                    task = self._next()
        except BaseException as error:  # a plugin's bug: the caller must see it
            self._error = self._error or error
            self._ended.set()

    def _attend_to(self, attempt: Attempt, host: Host, job: Job) -> bool:
        """Make a request and see to its outcome. Return False if this thread is no longer wanted."""
        work = self._work
        outcome = work.visit(job, attempt)
        with self._lock:
            if self._ended.is_set() or attempt not in self._running:
                return False
            if not work.frontier.accept(host, job, outcome):
                return True
            if not outcome.unread:
                work.finish(host, job, outcome, outcome.reading)
                return True
            self._collect()
            batch = self._readers.offer((host, job, outcome), outcome.unread, work.frontier.size)
            if not batch:
                return True
            self._unread += 1
            self._recruit(time.monotonic())
        with self._turn_to_read:
            readings = [] if self._ended.is_set() else self._readers.read_here(batch)
        with self._lock:
            self._unread -= 1
            if not self._ended.is_set():
                for ((host, job, outcome), *_), reading in zip(batch, readings, strict=True):
                    work.finish(host, job, outcome, reading)
        return True

    def _collect(self) -> bool:
        """Write the readings that other processes have made, and tell whether there were any."""
        pending = self._readers.pending
        for (host, job, outcome), reading in self._readers.collect():
            self._work.finish(host, job, outcome, reading)
        return self._readers.pending < pending

    def _next(self) -> tuple[Attempt, Host, Job] | None:
        frontier, readers = self._work.frontier, self._readers
        while not self._ended.is_set():
            now = time.monotonic()
            if host := self._ready_host(now):
                attempt = Attempt(self._timeout)
                self._running[attempt] = host, frontier.take(host, now)
                self._recruit(now)
                return attempt, *self._running[attempt]
            readers.flush()
            if readers.pending and self._collect():
                continue
            if not self._running and (frontier.paused or not frontier.size) and not readers.pending:
                self._ended.set()
                break
            self._sleepers += 1
            self._changed.wait(_POLL_SECONDS if readers.pending and not self._running else frontier.next_change(now))
            self._sleepers -= 1
        return None
