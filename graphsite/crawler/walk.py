"""One walk through the graph: from some seeds along relations, requesting whatever is not loaded yet."""

import time
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache, partial
from itertools import compress
from typing import Any, Protocol

from graphsite.base import limits
from graphsite.crawler.answers import Answers, PageKind
from graphsite.crawler.frontier import Frontier, Host, Job
from graphsite.crawler.policy import Policy, Refusal
from graphsite.crawler.reading import Reading
from graphsite.crawler.sampling import Offer, Sampler
from graphsite.crawler.visitor import Outcome, Visitor, is_read
from graphsite.errors import UsageError
from graphsite.fetch.fetcher import Attempt
from graphsite.model.record import Record
from graphsite.model.registry import ROBOTS, SITEMAP
from graphsite.model.relation import HttpRedirect, Relation
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: Which relations to follow: those that pass a test, or those of some types.
Follow = Callable[[Relation], bool] | tuple[type[Relation], ...]

_NEW, _QUEUED, _DONE = range(3)
_NOTHING: frozenset[str] = frozenset()
_TOO_SLOW = Refusal(
    Trouble.LIMIT, f"the limit of {limits.CRAWL_DELAY_SECONDS} s on Crawl-delay (see --ignore-robots)", True
)
_IN_A_TRAP = Record(trouble=Trouble.TRAP, error="its pattern led to no more content")
_HOST_DOWN = Record(trouble=Trouble.HOST_DOWN, error="its host had stopped answering")


class Owner(Protocol):
    """What outlasts a walk: see `Requester`."""

    store: Store
    visitor: Visitor
    stale: set[int]
    robots_bodies: dict[int, bytes]
    held_cookies: dict[int, tuple[Any, ...]]

    def host_of(self, url: str) -> Host: ...
    def note_visit(self, asset: int, outcome: Outcome) -> None: ...


class Walk:
    """Redirects are always followed; other relations if `follow` says so."""

    def __init__(self, requester: Owner, policy: Policy, follow: Follow, sampler: Sampler) -> None:
        self._requester, self._store, self.policy = requester, requester.store, policy
        self._types = follow if isinstance(follow, tuple) else (Relation,)
        self._test = None if isinstance(follow, tuple) else follow
        self.frontier, self.answers, self._sampler = Frontier(), Answers(requester.store), sampler
        #: Set once a wall has taken over, for all that would be requested from the site.
        self._wall: Refusal | None = None
        #: The cookies that each redirect has set, for the next hop.
        self._cookies: dict[int, tuple[Any, ...]] = {}
        self._states = bytearray()
        self._loaded: deque[Job] = deque()
        self._bounced: set[int] = set()
        self._kind_tables = cache(partial(_kind_table, self._store))
        self._types_of_kind: list[frozenset[str]] = []
        self._affects_type = self._followed = bytes(256)

    def seed(
        self, addresses: Iterable[str], incoming_types: frozenset[str] = _NOTHING, as_type: type[Relation] | None = None
    ) -> None:
        """Start from these URLs: as if a relation of `as_type` led to each, or else as the user's own wish."""
        for url in addresses:
            asset = self._store.intern(url)
            self._keep_up()
            self._add_incoming_types(asset, incoming_types)
            if self._states[asset] == _NEW:
                self._offer(Job(asset, cookies=self._requester.held_cookies.pop(asset, ())), as_type)

    def visit(self, job: Job, attempt: Attempt) -> Outcome:
        store = self._store
        url, incoming_types = store.urls[job.asset], store.incoming_types.get(job.asset, _NOTHING)
        return self._requester.visitor.visit(url, incoming_types, attempt, job.cookies)

    def finish(self, host: Host, job: Job, outcome: Outcome, reading: Reading | None) -> None:
        self._write(job.asset, outcome.record, reading)
        self._requester.note_visit(job.asset, outcome)
        if outcome.record.status and not self._is_current(job.asset):
            self._enqueue(job)  # a relation that changes its type turned up while it was on its way
        else:
            self._states[job.asset] = _DONE
            self._loaded.append(job)
            if outcome.cookies:
                self._cookies[job.asset] = outcome.cookies
            self.expand_loaded()
        if host.is_down:
            for dropped in self.frontier.drop(host):
                self._store.put(dropped.asset, _HOST_DOWN)

    def replace(self, asset: int, record: Record, reading: Reading | None) -> None:
        """Write a new reading of a loaded page, and follow its links."""
        self.answers.forget(asset)
        self._write(asset, record, reading)
        self._loaded.append(Job(asset))
        self.expand_loaded()

    def take_turn(self) -> bool:
        """Request more of what only utility pages link to. Return False if none of that is worth it."""
        offers = [] if self._wall else self._sampler.next_turn(self._is_untried)
        for job, relation in offers:
            self._offer(job, relation)
        self.expand_loaded()
        return bool(offers)

    def drop_traps(self) -> None:
        for asset in self._sampler.left_over(self._is_untried):
            if self._wall:
                self._refuse(asset, self._wall)
            elif not self._store.records[asset].loaded:
                self._store.put(asset, _IN_A_TRAP)

    def stop_at_wall(self, why: str) -> None:
        self._wall = Refusal(Trouble.WALL, why, True)
        for job in self.frontier.drop(self._requester.host_of(self._store.site.prefix)):
            self._refuse(job.asset, self._wall)

    @property
    def is_at_wall(self) -> bool:
        return self._wall is not None

    def _is_untried(self, asset: int) -> bool:
        return self._states[asset] == _NEW

    def _write(self, asset: int, record: Record, reading: Reading | None) -> None:
        store = self._store
        if reading is None:
            store.put(asset, record)
            return
        kinds = reading.kinds.translate(self._kind_tables(reading.types))
        start = len(store.targets) if kinds else 0
        record = record._replace(
            digest=reading.digest,
            facts=reading.facts,
            details=reading.details,
            has_fragments=reading.has_fragments,
            problems=reading.problems,
            start=start,
            stop=start + len(kinds),
        )
        store.put(asset, record, store.intern_all(reading.targets), kinds, reading.bulky)
        self._keep_up()

    def _keep_up(self) -> None:
        """Grow the walk's own tables to match the store's."""
        store = self._store
        self._states += bytes(len(store.urls) - len(self._states))
        if len(self._types_of_kind) < (kinds := 2 * len(store.relation_names)):
            self._types_of_kind = [store.registry.incoming_types(store.type_of_kind(kind)) for kind in range(kinds)]
            self._affects_type = bytes(map(bool, self._types_of_kind)).ljust(256, b"\0")
            self._followed = store.kind_table(lambda kind, _: issubclass(kind, self._types))

    def expand_loaded(self) -> None:
        """Go on from what is loaded, nearest first, as far as no request is needed."""
        while self._loaded:
            job = self._loaded.popleft()
            kind, may_be_wall = self.answers.note(job.asset, job.redirects > 0, bool(job.sampled))
            self.frontier.paused |= may_be_wall and not self._wall
            following = self._store.redirect_of(job.asset)
            if following is None:
                self._expand(job, kind)
            else:
                self._follow_redirect(job, following)

    def _follow_redirect(self, job: Job, following: int) -> None:
        store, cookies = self._store, self._cookies.pop(job.asset, ())
        self._add_incoming_types(following, store.incoming_types.get(job.asset, _NOTHING))
        if store.urls[job.asset] in self._requester.visitor.ids_wanted:
            self._want_ids(following)
        onward = job._replace(asset=following, redirects=job.redirects + 1, cookies=cookies, tries=0)
        may_bounce = cookies and following not in self._bounced and self._states[following] != _QUEUED
        if may_bounce and job.asset in store.chain(following):
            # A loop may be there only to set the cookie, so it gets one more request.
            self._bounced.add(following)
            self._enqueue(onward)
        elif self._states[following] == _NEW:
            self._offer(onward, HttpRedirect)
            if cookies and self._states[following] != _QUEUED and not store.records[following].loaded:
                self._requester.held_cookies[following] = cookies

    def _expand(self, job: Job, page_kind: PageKind | None) -> None:
        store, states, record = self._store, self._states, self._store.records[job.asset]
        targets, kinds = store.targets[record.start : record.stop], store.kinds[record.start : record.stop]
        if record.has_fragments and self.policy.external:
            self._note_fragments(record)
        if 1 in (affects_type := kinds.translate(self._affects_type)):
            for target, kind in zip(compress(targets, affects_type), compress(kinds, affects_type), strict=True):
                # What is already loaded must take its new type, whether or not the relation is followed.
                if self._add_incoming_types(target, self._types_of_kind[kind]) and store.records[target].loaded:
                    self._offer(Job(target, job.hops + 1, 0, job.nesting + 1), store.type_of_kind(kind))
        offers: list[Offer] = []
        if 1 in (followed := kinds.translate(self._followed)) and not all(map(states.__getitem__, targets)):
            fresh = [index for index, target in enumerate(targets) if not states[target] and followed[index]]
            for index in fresh:
                if self._is_wanted(record.start + index, targets[index]):
                    nesting = job.nesting + 1 if self._types_of_kind[kinds[index]] & SITEMAP else 0
                    offers.append((Job(targets[index], job.hops + 1, 0, nesting), store.type_of_kind(kinds[index])))
        if is_doubted := self._sampler.take_in(job, page_kind):
            doubted = [offer for offer in offers if is_doubted(offer[0].asset)]
            offers = [offer for offer in offers if not is_doubted(offer[0].asset)]
            self._sampler.hold(job, page_kind, [offer for offer in doubted if self._must_wait(*offer)])
        for onward, relation in offers:
            if not states[onward.asset]:
                self._offer(onward, relation)

    def _note_fragments(self, record: Record) -> None:
        store = self._store
        for row, href in zip(record.rows, store.unpack(record.details)["href"] or (), strict=True):
            if href.partition("#")[2] and store.type_of_kind(store.kinds[row]).followable:
                self._want_ids(store.targets[row])

    def _want_ids(self, asset: int) -> None:
        """Have an outside page read for its ids. If it was only checked, it is offered again."""
        store, wanted = self._store, self._requester.visitor.ids_wanted
        if (url := store.urls[asset]) not in wanted and not store.site.contains(url):
            wanted.add(url)
            if self._states[asset] == _DONE and store.records[asset].loaded:
                self._states[asset] = _NEW

    def _is_wanted(self, row: int, target: int) -> bool:
        if self._test and not self._test(self._store.relation(row)):
            return False
        if (
            self.policy.is_signed_in
            and (link := self._store.relation(row)).followable
            and (refusal := self.policy.judge_link(link, target))
        ):
            self._refuse(target, refusal)
            return False
        return True

    def _must_wait(self, job: Job, relation: type[Relation]) -> bool:
        """See to a utility page's link at once if no request is to be made for it."""
        record = self._store.records[job.asset]
        if self._states[job.asset] or self._sampler.is_held(job.asset):
            return False
        if record.trouble == Trouble.TRAP and not self._sampler.is_crawled_in_full(job.asset):
            return False  # an earlier walk has dropped it
        if record.loaded and self._is_current(job.asset):
            self._offer(job, relation)
            return False
        if refusal := self.policy.refusal(job, relation):
            self._refuse(job.asset, refusal)
        return refusal is None

    def _add_incoming_types(self, asset: int, incoming_types: frozenset[str]) -> bool:
        """Note what incoming relations say of an asset. Return True if it must be looked at again."""
        if not incoming_types or incoming_types <= (known := self._store.incoming_types.get(asset, _NOTHING)):
            return False
        self._store.incoming_types[asset] = known | incoming_types
        self._store.forget_derived()
        if self._states[asset] == _QUEUED:
            return False
        self._states[asset] = _NEW
        return True

    def _offer(self, job: Job, relation: type[Relation] | None) -> None:
        is_loaded = self._store.records[job.asset].loaded
        if is_loaded and self._is_current(job.asset):
            self._states[job.asset] = _DONE
            self._loaded.append(job)
            self.policy.charge(job, relation)
        elif refusal := self.policy.refusal(job, None if is_loaded else relation) or self.policy.charge(job, relation):
            self._refuse(job.asset, refusal)
        else:
            self._enqueue(job)

    def _enqueue(self, job: Job) -> None:
        if self._wall and self._store.site.contains(self._store.urls[job.asset]):
            self._refuse(job.asset, self._wall)
            return
        host = self._requester.host_of(self._store.urls[job.asset])
        if host.is_too_slow and host.would_keep_waiting(time.monotonic()):
            self._refuse(job.asset, _TOO_SLOW)
            return
        self._states[job.asset] = _QUEUED
        # Sitemaps go first: they open up the most work, and they decide other assets' types. So do redirects'
        # next hops, whose cookies may not last, and which may lead to a wall.
        self.frontier.add(host, job, job.redirects > 0 or job.asset in self._store.incoming_types)

    def _refuse(self, asset: int, refusal: Refusal) -> None:
        record = self._store.records[asset]
        if refusal.lasting:
            self._states[asset] = _DONE
        # A relation that the user chose to leave out must not hide that a limit kept another from being followed.
        if (
            not record.loaded
            and record.error != refusal.message
            and (refusal.lasting or record.trouble != Trouble.LIMIT)
        ):
            self._store.put(asset, Record(trouble=refusal.trouble, error=refusal.message))

    def _is_current(self, asset: int) -> bool:
        """Tell whether a loaded asset would be typed and read now as it was then."""
        store = self._store
        record, incoming_types = store.records[asset], store.incoming_types.get(asset, _NOTHING)
        if asset in self._requester.stale or (incoming_types & ROBOTS and asset not in self._requester.robots_bodies):
            return False
        if self._requester.visitor.lacks_ids(store.urls[asset], record):
            return False
        if record.only_checked and is_read(store.site, store.urls[asset], store.type_of(asset), incoming_types):
            return False
        return incoming_types <= record.incoming_types or not (
            record.succeeded and store.registry.might_upgrade(record.type, incoming_types - record.incoming_types)
        )


def _kind_table(store: Store, types: tuple[str, ...]) -> bytes:
    """Return the table that turns a reading's kinds into the store's."""
    for kind in types:
        if kind not in store.registry.relation_types:
            raise UsageError(f"{kind} is not a registered relation type: pass it to graph.register")
    kinds = [store.kind_of(kind) for kind in types]
    return bytes(kind + nofollow for kind in kinds for nofollow in (0, 1)).ljust(256, b"\0")
