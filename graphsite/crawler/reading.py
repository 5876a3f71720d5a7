"""From a typed response to what the store keeps of it. Nothing here touches the graph or the network."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from hashlib import sha1
from itertools import compress, zip_longest
from typing import Any, NamedTuple

import orjson

from graphsite.base import urls
from graphsite.errors import UsageError
from graphsite.model.asset import Asset
from graphsite.model.extractor import Extractor
from graphsite.model.fact import Fact, declared_facts, facts_of
from graphsite.model.page import Page
from graphsite.model.parts import INVALID_URL, UNREADABLE, Base, Facts, Links, Part, Problem
from graphsite.model.relation import Relation, SitemapReference
from graphsite.model.response import Response
from graphsite.store import details

_COLLECTIONS = (list, tuple, dict)
_UNUSABLE = frozenset({urls.INVALID, urls.OTHER_SCHEME})


class Unread(NamedTuple):
    """A response that is typed, and still to be read."""

    type: type[Asset]
    response: Response
    compress: bool


class Reading(NamedTuple):
    targets: list[str]
    #: Each is twice an index into `types`, plus nofollow.
    kinds: bytes
    #: The names of its relation types.
    types: tuple[str, ...]
    details: bytes
    facts: str | None = None
    has_fragments: bool = False
    problems: tuple[Problem, ...] = ()
    digest: int | None = None
    bulky: bytes = b""


def read(unread: Unread, extractors: Collection[Extractor] = ()) -> Reading:
    return read_all([unread], extractors)[0]


def read_all(batch: Sequence[Unread], extractors: Collection[Extractor]) -> list[Reading]:
    """Take each step for all before the next. The processor then has its code at hand, which saves up to a quarter."""
    steps = zip_longest(*(_steps(unread, extractors) for unread in batch))
    return [next(filter(None, results)) for results in zip(*steps, strict=True)]


def _steps(unread: Unread, extractors: Collection[Extractor]) -> Iterator[Reading | None]:
    """Pause after each part, and last yield the reading."""
    asset_type, response, table = unread.type, unread.response, ReadingBuilder()
    reader, declared = f"{asset_type.__name__}.read", declared_facts(asset_type)
    for part in asset_type.read(response):
        table.take(part, reader, declared)
        yield None
    if extractors and issubclass(asset_type, Page) and (document := asset_type.parse(response)) is not None:
        for extractor in extractors:
            reader, declared = f"{extractor.name}.extract", extractor.facts
            for part in extractor.extract(document, response):
                table.take(part, reader, declared)
            yield None
    try:
        yield table.finish(response.url, unread.compress, digest(response.body))
    except orjson.JSONEncodeError as error:
        raise UsageError(f"a fact of {response.url} is a value that is not JSON: {error}") from None


def read_parts(parts: Iterable[Part], asset_type: type[Asset], url: str) -> Reading:
    """Keep the little that is taken from a response whose body is not read for links."""
    table = ReadingBuilder()
    for part in parts:
        table.take(part, asset_type.__name__, declared_facts(asset_type))
    return table.finish(url, False, None)


def digest(data: bytes) -> int:
    return int.from_bytes(sha1(data, usedforsecurity=False).digest()[:8], signed=True)


class ReadingBuilder:
    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._hrefs: list[str] = []
        self._kinds = bytearray()
        self._types: dict[type[Relation], int] = {}
        self._columns: dict[str, list[Any]] = {}
        self._facts: dict[str, Any] = {}
        self._bulky: dict[str, Any] = {}
        self._base: Base | None = None

    def take(self, part: Part, reader: str, declared: Mapping[str, Fact[Any]]) -> None:
        if isinstance(part, Links):
            self.add(part)
        elif isinstance(part, Facts):
            for name, value in part.values.items():
                if name not in declared:
                    raise _undeclared(reader.partition(".")[0], name)
                (self._bulky if declared[name].bulky and value is not None else self._facts)[name] = value
        elif isinstance(part, Problem):
            self.problems.append(part)
        elif isinstance(part, Base):
            self._base = part
        else:
            raise UsageError(f"{reader} yielded {part!r}; expected a Link, Facts or Problem")

    def add(self, links: Links) -> None:
        start, count = len(self._hrefs), len(links.hrefs)
        if not count:
            return
        kind = self._types.setdefault(links.type, 2 * len(self._types))
        self._hrefs += links.hrefs
        self._kinds += bytes([kind + no for no in links.nofollow]) if links.nofollow else bytes([kind]) * count
        for name, values in links.columns.items():
            column = self._columns.get(name)
            if column is None:
                if name not in ("text", "line") and name not in facts_of(links.type):
                    raise _undeclared(links.type.__name__, name)
                column = self._columns[name] = []
            column += [None] * (start - len(column))
            column += values
            if len(column) != start + count:
                raise UsageError(f"the {name} column of {links.type.__name__} is not as long as its hrefs")

    def finish(self, url: str, compress: bool, body_digest: int | None) -> Reading:
        base = self._base or Base(url)
        hrefs, written = self._hrefs, "".join(self._hrefs)
        if base.codec != "utf-8" and not written.isascii():
            hrefs = [urls.encode_query(href, base.codec) for href in hrefs]
        targets = urls.resolve_all(base.url, hrefs)
        if not _UNUSABLE.isdisjoint(targets):
            self._drop_unusable(targets)
        columns: dict[str, Any] = {"href": self._hrefs, **self._columns} if targets else {}
        plain: dict[str, Any] = dict.fromkeys(self._bulky, details.IN_BULKY)
        for name, value in self._facts.items():
            if isinstance(value, _COLLECTIONS):
                columns[details.OWN + name], plain[name] = value, details.IN_DETAILS
            elif value is not None:
                plain[name] = value
        packed = details.pack(columns, compress)
        encoded = orjson.dumps(plain).decode() if plain else None
        kinds, types = bytes(self._kinds), tuple(kind.__name__ for kind in self._types)
        bulky = details.pack(self._bulky, compress=True)
        has_fragments = "#" in written and self._has_fragments_to_check(url, targets)
        return Reading(targets, kinds, types, packed, encoded, has_fragments, tuple(self.problems), body_digest, bulky)

    def _has_fragments_to_check(self, url: str, targets: list[str]) -> bool:
        """On many sites, the only fragments name the page's own ids, which spares the audit unpacking its links."""
        own = set()
        for href, target in zip(self._hrefs, targets, strict=True):
            if "#" in href:
                if target != url:
                    return True
                own.add(href.partition("#")[2])
        return bool(own.difference([""], self._facts.get("fragments") or ()))

    def _drop_unusable(self, targets: list[str]) -> None:
        """Take out what is not an http(s) URL, noting each that should have been one."""
        types, lines = list(self._types), self._columns.get("line", [])
        usable = [True] * len(targets)
        for index in compress(range(len(targets)), map(_UNUSABLE.__contains__, targets)):
            usable[index] = False
            href, kind = self._hrefs[index], types[self._kinds[index] >> 1]
            line = lines[index] if index < len(lines) else None
            if issubclass(kind, SitemapReference):
                self.problems.append(Problem(UNREADABLE, f"The sitemap {href} is not an http(s) URL", line))
            elif targets[index] == urls.INVALID or kind.lists_page:
                self.problems.append(Problem(INVALID_URL, href, line, kind.__name__))
        self._kinds = bytearray(compress(self._kinds, usable))
        for column in (targets, self._hrefs, *self._columns.values()):
            column[:] = compress(column, usable)


def _undeclared(owner: str, name: str) -> UsageError:
    return UsageError(f"{owner} has no fact {name!r}; declare it as {name} = Fact()")
