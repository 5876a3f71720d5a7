"""Queries: a field's wanted value, for each of some fields."""

import re
from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain, compress
from operator import attrgetter
from typing import Any

from graphsite.base import urls
from graphsite.base.options import check_name
from graphsite.errors import UsageError
from graphsite.model.asset import ASSET_TRAITS, Asset
from graphsite.model.fact import Fact
from graphsite.model.relation import RELATION_TRAITS, Relation
from graphsite.store.store import Store

Query = Mapping[str, Any]
Test = Callable[[Any], bool]

_IN_RECORD = ("status", "content_type", "trouble", "error", "file", "problems", "loaded")
#: With no more targets than this, their incoming rows are quicker to gather than all rows are to filter.
_FEW = 4


def find_assets(store: Store, query: Query) -> Sequence[int]:
    """Return the matching assets by URL. What columns can answer is answered before any view is made."""
    tests, records = _tests(store, Asset, query), store.records
    found: Iterable[int] = range(len(records))
    if isinstance(query.get("url"), str):
        found = [store.ids[url]] if (url := absolute(store, query["url"])) in store.ids else []
    if query.get("broken") is True:
        found = [asset for asset in found if records[asset].trouble or (records[asset].status or 0) >= 300]
    for field in ("listed", "serves_as_sitemap"):
        if query.get(field) is True:
            members = store.listed if field == "listed" else store.sitemaps
            found = [asset for asset in found if asset in members]
            del tests[field]
    if "type" in tests:
        test = tests.pop("type")
        names = {name for name, kind in store.registry.asset_types.items() if test(kind)}
        found = [asset for asset in found if records[asset].type in names]
    for field, test in sorted(tests.items(), key=lambda item: item[0] not in _IN_RECORD):
        if field in _IN_RECORD:
            value_of, remembered = attrgetter(field), cache(test)
            found = [asset for asset in found if remembered(value_of(records[asset]))]
        elif field == "url":
            found = [asset for asset in found if test(store.urls[asset])]
        else:
            kinds = store.registry.asset_types.items()
            owners = {name: getattr(kind, field) for name, kind in kinds if hasattr(kind, field)}
            if query[field] is True or query[field] is bool:
                found = _storing(store, found, owners.values())
            found = [a for a in found if records[a].type in owners and test(getattr(store.asset(a), field))]
    return sorted(found, key=store.urls.__getitem__) if query else store.in_url_order


def _storing(store: Store, assets: Iterable[int], members: Collection[object]) -> Iterable[int]:
    """Leave out the assets for which a fact cannot be true, since nothing is stored for it."""
    facts = [member for member in members if isinstance(member, Fact) and not member.default]
    if len(facts) < len(members):
        return assets
    mentions = re.compile("|".join({re.escape(f'"{name}"') for fact in facts for name in fact.stored_names})).search
    return [asset for asset in assets if mentions(store.records[asset].facts or "")]


def find_relations(store: Store, query: Query) -> Sequence[int]:
    """Return the matching rows, by their source's URL and then as their source has them."""
    tests = _tests(store, Relation, query)
    by_type, by_nofollow = tests.pop("type", None), tests.pop("nofollow", None)
    traits = {trait: tests.pop(trait) for trait in RELATION_TRAITS if trait in tests}
    table = store.kind_table(
        lambda kind, nofollow: (
            (not by_type or by_type(kind))
            and (not by_nofollow or by_nofollow(nofollow))
            and all(test(getattr(kind, trait)) for trait, test in traits.items())
            and all(hasattr(kind, field) for field in tests)
        )
    )
    sources = _ends(store, query["source"], tests.pop("source")) if "source" in tests else None
    targets = _ends(store, query["target"], tests.pop("target")) if "target" in tests else None
    rows: Sequence[int]
    if sources is not None:
        rows = store.where((row for source in sources for row in store.records[source].rows), table)
        if targets is not None:
            wanted = set(targets)
            rows = [row for row in rows if store.targets[row] in wanted]
    elif targets is not None and len(targets) <= _FEW:
        rows = store.where(sorted(row for target in targets for row in store.rows_into(target)), table)
        rows.sort(key=lambda row: store.urls[store.source_of(row)])
    else:
        mask = store.kinds.translate(table)
        rows = _Marked(store, mask if targets is None else _narrow(store, mask, targets))
    for field, test in tests.items():
        rows = array("I", (row for row in rows if test(getattr(store.relation(row), field))))
    return rows


def view_test(store: Store, base: type[Asset] | type[Relation], query: Query) -> Test:
    """Return a function that tells whether one asset or relation matches."""
    tests, missing = _tests(store, base, query), object()

    def matches(view: Any) -> bool:
        for field, test in tests.items():
            value = view.__class__ if field == "type" else getattr(view, field, missing)
            if value is missing or not test(value):
                return False
        return True

    return matches


def absolute(store: Store, reference: str) -> str:
    """Take a URL, or a path from the site's root."""
    return reference if reference in store.ids else urls.resolve(store.site.prefix, reference)


def _tests(store: Store, base: type[Asset] | type[Relation], query: Query) -> dict[str, Test]:
    if not isinstance(query, Mapping):
        raise UsageError(f"a query is a dict of fields and values, not {query!r}")
    registry = store.registry
    types: Mapping[str, type] = registry.asset_types if base is Asset else registry.relation_types
    fields = _fields(ASSET_TRAITS if base is Asset else RELATION_TRAITS, *types.values())
    tests = {}
    for field, wanted in query.items():
        check_name(f"{base.__name__.lower()} field", field, fields)
        tests[field] = _test(store, field, wanted, types)
    return tests


@lru_cache(maxsize=16)
def _fields(traits: tuple[str, ...], *kinds: type) -> list[str]:
    members = (item for base in {base for kind in kinds for base in kind.__mro__} for item in vars(base).items())
    return sorted({*traits, *(name for name, member in members if isinstance(member, property | Fact))})


def _test(store: Store, field: str, wanted: Any, types: Mapping[str, type]) -> Test:
    is_end = field in ("source", "target", "final")
    if is_end and isinstance(wanted, Mapping):
        return view_test(store, Asset, wanted)
    if isinstance(wanted, Collection) and not isinstance(wanted, str | bytes | Mapping):
        if all(isinstance(item, Asset) or (isinstance(item, str) and field == "url") for item in wanted):
            return {absolute(store, item) if isinstance(item, str) else item for item in wanted}.__contains__
        choices = [_test(store, field, item, types) for item in wanted]
        return lambda value: any(choice(value) for choice in choices)
    if field == "type":
        if isinstance(wanted, type):
            return lambda kind: any(base.__name__ == wanted.__name__ for base in kind.__mro__)
        if isinstance(wanted, str):
            check_name("type", wanted, types)
        by_name = _value_test(wanted)
        return lambda kind: by_name(kind.__name__)
    if is_end and isinstance(wanted, str | re.Pattern):
        return view_test(store, Asset, {"url": wanted})
    return _value_test(absolute(store, wanted) if field == "url" and isinstance(wanted, str) else wanted)


def _value_test(wanted: Any) -> Test:
    if isinstance(wanted, re.Pattern):
        return lambda value: value is not None and bool(wanted.search(str(value)))
    if not callable(wanted):
        return lambda value: bool(value == wanted)

    def call(value: Any) -> bool:
        try:
            return bool(wanted(value))
        except (TypeError, AttributeError):
            if value is None:  # so that `lambda status: status >= 400` passes over what is not loaded
                return False
            raise

    return call


def _ends(store: Store, wanted: Any, test: Test) -> Sequence[int]:
    if isinstance(wanted, Mapping):
        return find_assets(store, wanted)
    if isinstance(wanted, str | re.Pattern | Asset):
        return find_assets(store, {"url": wanted.url if isinstance(wanted, Asset) else wanted})
    return [asset for asset in store.in_url_order if test(store.asset(asset))]


def _narrow(store: Store, mask: bytearray, targets: Sequence[int]) -> bytes:
    import numpy as np

    is_wanted = np.zeros(len(store.urls), np.uint8)
    is_wanted[targets] = 1
    narrowed: bytes = (is_wanted[np.asarray(store.targets)] & np.asarray(mask)).tobytes()
    return narrowed


class _Marked(Sequence[int]):
    """The rows that a mask marks. Counting and iterating need no list of them."""

    def __init__(self, store: Store, mask: bytes | bytearray) -> None:
        self._store, self._mask, self._count = store, mask, mask.count(1)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(self._by_source())

    def _by_source(self) -> Iterator[Iterable[int]]:
        records, mask = self._store.records, self._mask
        for source in self._store.in_url_order if self._count else ():
            start, stop = records[source].start, records[source].stop
            if mask.find(1, start, stop) >= 0:
                yield compress(range(start, stop), mask[start:stop])

    @cached_property
    def _rows(self) -> "array[int]":
        return array("I", self)

    def __getitem__(self, index: Any) -> Any:
        stop = index.stop if isinstance(index, slice) else index + 1
        start = (index.start or 0) if isinstance(index, slice) else index
        if stop is not None and 0 <= start < stop <= 100 and "_rows" not in vars(self):  # a first look
            return [row for row, _ in zip(self, range(stop), strict=False)][index]
        return self._rows[index]
