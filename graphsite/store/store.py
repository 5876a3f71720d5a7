"""The graph's data: a URL and a record for each asset, and five bytes of columns for each relation."""

import os
import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from http import HTTPStatus
from itertools import compress, filterfalse
from operator import attrgetter
from typing import Any, TypeVar

import orjson

from graphsite.base import limits
from graphsite.errors import UsageError
from graphsite.model.asset import Asset
from graphsite.model.backing import Analysis
from graphsite.model.graph import Graph
from graphsite.model.record import REDIRECT_STATUSES, UNLOADED, Record
from graphsite.model.registry import SITEMAP, Registry
from graphsite.model.relation import Relation
from graphsite.model.site import Site
from graphsite.model.trouble import NO_ANSWER, Trouble
from graphsite.store.bulky import BulkyFacts
from graphsite.store.details import IN_BULKY, IN_DETAILS, OWN, DetailsCache
from graphsite.store.reverse import ReverseIndex

T = TypeVar("T")

#: The kind of a row whose source has since been read again.
RETIRED = 255
_NOTHING: Iterator[int] = iter(())
_FAILS_A_VISITOR = (*NO_ANSWER, Trouble.BAD_REDIRECT, Trouble.SOFT_404, Trouble.NO_BASE_PATH)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}


class Store:
    """An asset is a number. A relation is a row: a target and a kind, which is twice its type plus nofollow."""

    #: Set by the graph that holds this store.
    analysis: Analysis
    graph: Graph

    def __init__(self, site: Site, registry: Registry) -> None:
        self.site, self.registry = site, registry
        self.urls: list[str] = []
        self.ids: dict[str, int] = {}
        self.records: list[Record] = []
        #: For the few assets that have any, the incoming relation types that can affect their own type.
        self.incoming_types: dict[int, frozenset[str]] = {}
        self.targets = array("I")
        self.kinds = bytearray()
        self.relation_names: list[str] = []
        self.details_bytes = 0
        self.bulky = BulkyFacts()
        #: Told of each asset whose record changes.
        self.on_change: Callable[[int], None] | None = None
        # Each source's rows lie together, in a block.
        self._block_starts = array("Q")
        self._block_sources = array("I")
        self._block_details: list[bytes] = []
        self.unpack = DetailsCache().unpack
        self._derived: dict[object, Any] = {}

    # Writing

    def intern(self, url: str) -> int:
        number = self.ids.get(url)
        if number is None:
            self.urls.append(url)
            self.records.append(UNLOADED)
            number = self.ids[url] = len(self.urls) - 1
            self._derived.clear()
        return number

    def intern_all(self, urls: Sequence[str]) -> "array[int]":
        ids = self.ids
        try:
            return array("I", map(ids.__getitem__, urls))
        except KeyError:
            new = dict.fromkeys(filterfalse(ids.__contains__, urls))
        numbers = range(len(ids), len(ids) + len(new))
        self.records += [UNLOADED] * len(new)
        self.urls += new
        ids.update(zip(new, numbers, strict=True))
        self._derived.clear()
        return array("I", numbers if len(new) == len(urls) else map(ids.__getitem__, urls))

    def kind_of(self, type_name: str) -> int:
        if type_name not in self.relation_names:
            if len(self.relation_names) == RETIRED // 2:
                raise UsageError(f"a graph can hold {RETIRED // 2} relation types at most")
            self.relation_names.append(type_name)
        return 2 * self.relation_names.index(type_name)

    def put(
        self, asset: int, record: Record, targets: "array[int] | None" = None, kinds: bytes = b"", bulky: bytes = b""
    ) -> None:
        """Set an asset's record and relations, in place of any it had."""
        old = self.records[asset]
        if old.stop:
            self.kinds[old.start : old.stop] = bytes([RETIRED]) * (old.stop - old.start)
        start = stop = 0
        if targets:
            start, stop = len(self.targets), len(self.targets) + len(targets)
            self.targets += targets
            self.kinds += kinds
            self._block_starts.append(start)
            self._block_sources.append(asset)
            self._block_details.append(record.details)
        is_placed = record.start == start and record.stop == stop
        self.records[asset] = record if is_placed else record._replace(start=start, stop=stop)
        self.bulky.put(asset, bulky)
        self.details_bytes += len(record.details)
        self._derived.clear()
        if self.on_change:
            self.on_change(asset)

    def extend(self, urls: Sequence[str], records: Sequence[Record], targets: "array[int]", kinds: bytes) -> None:
        """Add new assets, whose records already name the rows that these targets and kinds become."""
        numbers = range(len(self.urls), len(self.urls) + len(urls))
        self.ids.update(zip(urls, numbers, strict=True))
        self.urls += urls
        self.records += records
        self.targets += targets
        self.kinds += kinds
        stops, details = list(map(attrgetter("stop"), records)), list(map(attrgetter("details"), records))
        self._block_starts.extend(map(attrgetter("start"), compress(records, stops)))
        self._block_sources.extend(compress(numbers, stops))
        self._block_details += compress(details, stops)
        self.details_bytes += sum(map(len, details))
        self._derived.clear()

    def amend(self, asset: int, trouble: Trouble, error: str) -> None:
        """Add a verdict to an asset's record. Unless it is a redirect, what was read from it no longer counts."""
        old = self.records[asset]
        if old.status in REDIRECT_STATUSES and trouble == Trouble.SOFT_404:
            targets, kinds = self.targets[old.start : old.stop], bytes(self.kinds[old.start : old.stop])
            self.put(asset, old._replace(trouble=trouble, error=error), targets, kinds)
        else:
            kept = Record(old.status, content_type=old.content_type, incoming_types=old.incoming_types)
            self.put(asset, kept._replace(trouble=trouble, error=error, milliseconds=old.milliseconds))

    def forget_derived(self) -> None:
        self._derived.clear()

    # Views

    def asset(self, number: int) -> Asset:
        return self.registry.asset_types[self.records[number].type](self, number)

    def relation(self, row: int) -> Relation:
        if self.kinds[row] == RETIRED:
            raise UsageError("this result is out of date: its source has been read again")
        return self.type_of_kind(self.kinds[row])(self, row)

    def type_of_kind(self, kind: int) -> type[Relation]:
        return self.registry.relation_types[self.relation_names[kind >> 1]]

    def type_of(self, asset: int) -> type[Asset]:
        return self.registry.asset_types[self.records[asset].type]

    def derived(self, compute: Callable[["Store"], T]) -> T:
        """Return `compute(self)`, remembered until the graph next changes."""
        if compute not in self._derived:
            self._derived[compute] = compute(self)
        result: T = self._derived[compute]
        return result

    # Facts

    def source_of(self, row: int) -> int:
        return self._block_sources[bisect_right(self._block_starts, row) - 1]

    def relation_fact(self, row: int, name: str) -> Any:
        block = bisect_right(self._block_starts, row) - 1
        column = self.unpack(self._block_details[block])[name]
        index = row - self._block_starts[block]
        return column[index] if column and index < len(column) else None

    def asset_fact(self, asset: int, name: str) -> Any:
        record = self.records[asset]
        value = orjson.loads(record.facts).get(name) if record.facts and name in record.facts else None
        if value == IN_BULKY:
            return self.bulky.unpacked(asset)[name]
        return self.unpack(record.details)[OWN + name] if value == IN_DETAILS else value

    def plain_facts(self, asset: int) -> dict[str, Any]:
        """Return all of an asset's facts that are single values, which is quicker than asking for each."""
        facts = self.records[asset].facts
        return orjson.loads(facts) if facts else {}

    def disk_path(self, asset: int) -> str | None:
        file = self.records[asset].file
        return os.path.normpath(os.path.join(self.site.folder or "", file)) if file else None

    # Rows

    def kind_table(self, test: Callable[[type[Relation], bool], object]) -> bytes:
        """Return a `bytes.translate` table with a 1 for each kind whose type and nofollow pass the test."""
        kinds = range(2 * len(self.relation_names))
        return bytes(bool(test(self.type_of_kind(kind), bool(kind & 1))) for kind in kinds).ljust(256, b"\0")

    def trait_table(self, trait: str) -> bytes:
        if trait not in self._derived:
            self._derived[trait] = self.kind_table(lambda kind, _: getattr(kind, trait))
        table: bytes = self._derived[trait]
        return table

    def where(self, rows: Iterable[int], table: bytes) -> list[int]:
        kinds = self.kinds
        if isinstance(rows, range):
            return list(compress(rows, kinds[rows.start : rows.stop].translate(table)))
        return [row for row in rows if table[kinds[row]]]

    def targets_of_trait(self, trait: str) -> set[int]:
        """Return all that relations with a trait point at. Such rows come in runs, such as a page's images."""
        runs = re.finditer(b"\1\1*", self.kinds.translate(self.trait_table(trait)))
        return {target for run in runs for target in self.targets[run.start() : run.end()]}

    def first_to_each_target(self, rows: Iterable[int]) -> "array[int]":
        firsts, met, targets = array("I"), bytearray(len(self.urls)), self.targets
        for row in rows:
            if not met[targets[row]]:
                met[targets[row]] = 1
                firsts.append(row)
        return firsts

    def targets_from(self, asset: int, table: bytes) -> Iterator[int]:
        """Yield the targets of an asset's relations of the kinds in a table."""
        record = self.records[asset]
        wanted = self.kinds[record.start : record.stop].translate(table)
        return compress(self.targets[record.start : record.stop], wanted) if 1 in wanted else _NOTHING

    def rows_into(self, asset: int) -> list[int]:
        """Return the rows that point at an asset, by their source's URL."""
        rows = [row for row in self.derived(_reverse_index).rows_into(asset) if self.kinds[row] != RETIRED]
        return sorted(rows, key=lambda row: self.urls[self.source_of(row)])

    def links_into(self, asset: int) -> list[int]:
        """Return the followable rows that lead to an asset, directly or through redirects."""
        links, aliases, met = [], [asset], {asset}
        for alias in aliases:
            rows = self.rows_into(alias)
            links += self.where(rows, self.trait_table("followable"))
            sources = map(self.source_of, self.where(rows, self.trait_table("redirects")))
            aliases += (new := set(sources) - met)
            met |= new
        return links

    @property
    def relation_count(self) -> int:
        return len(self.kinds) - self.kinds.count(RETIRED)

    @property
    def in_url_order(self) -> Sequence[int]:
        return self.derived(_in_url_order)

    @property
    def pages(self) -> Sequence[int]:
        """The site's pages that answered 200 and were read, by URL."""
        return self.derived(_pages)

    @property
    def sitemaps(self) -> dict[int, None]:
        """The assets whose entries count as listed, by URL."""
        return self.derived(_sitemaps)

    @property
    def listed(self) -> dict[int, None]:
        """The assets that sitemaps list, in their order."""
        return self.derived(_listed)

    # Redirects

    def redirect_of(self, asset: int) -> int | None:
        record = self.records[asset]
        return self.targets[record.start] if record.status in REDIRECT_STATUSES and record.stop else None

    def chain(self, asset: int) -> list[int]:
        """Return an asset and those that its redirects pass through, up to a repeat or the limit."""
        chain = [asset]
        while len(chain) <= limits.REDIRECTS:
            following = self.redirect_of(chain[-1])
            if following is None or following in chain:
                break
            chain.append(following)
        return chain

    def failure(self, asset: int) -> str | None:
        """Say what is wrong at the end of an asset's redirects, if anything."""
        record = self.records[asset]
        if record.status in REDIRECT_STATUSES:
            chain = self.chain(asset)
            for hop in map(self.records.__getitem__, chain):
                if hop.trouble == Trouble.SOFT_404:
                    return hop.error
            record, following = self.records[chain[-1]], self.redirect_of(chain[-1])
            if following is not None:
                return "Redirect loop" if following in chain else f"More than {limits.REDIRECTS} redirects"
        if record.trouble == Trouble.WALL:
            return None
        if record.status and record.status >= 400:
            return f"{record.status} {_PHRASES.get(record.status, '')}".strip()
        return record.error if record.trouble in _FAILS_A_VISITOR else None


def _reverse_index(store: Store) -> ReverseIndex:
    return ReverseIndex(store.targets, len(store.urls))


def _in_url_order(store: Store) -> "array[int]":
    return array("I", sorted(range(len(store.urls)), key=store.urls.__getitem__))


def _pages(store: Store) -> "array[int]":
    names = {name for name, kind in store.registry.asset_types.items() if kind.is_page}
    found = (
        number
        for number, record in enumerate(store.records)
        if record.type in names and record.status == 200 and not record.only_checked
    )
    return array("I", sorted(found, key=store.urls.__getitem__))


def _sitemaps(store: Store) -> dict[int, None]:
    names = {name for name, kind in store.registry.asset_types.items() if kind.is_sitemap}
    found = {number for number, record in enumerate(store.records) if record.type in names}
    found |= {
        number
        for number, incoming_types in store.incoming_types.items()
        if incoming_types & SITEMAP and store.type_of(number).is_feed
    }
    read = (number for number in found if not store.records[number].only_checked)
    return dict.fromkeys(sorted(read, key=store.urls.__getitem__))


def _listed(store: Store) -> dict[int, None]:
    table = store.trait_table("lists_page")
    return dict.fromkeys(page for sitemap in store.sitemaps for page in store.targets_from(sitemap, table))
