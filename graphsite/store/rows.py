"""A store as the rows of a crawl file, and back."""

import json
import sqlite3
import sys
from array import array
from collections.abc import Iterable, Sequence
from copy import copy
from itertools import accumulate, compress, repeat, zip_longest
from operator import attrgetter
from typing import Any, NamedTuple

from isal.isal_zlib import crc32

from graphsite.base.garbage import collection_paused
from graphsite.model.asset import ASSET_TRAITS, Asset
from graphsite.model.fact import Fact, facts_of
from graphsite.model.page import Page
from graphsite.model.parts import Problem
from graphsite.model.record import UNLOADED, Record
from graphsite.model.registry import Registry
from graphsite.model.relation import RELATION_TRAITS, Relation, SitemapReference
from graphsite.model.site import Site
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

COLUMNS = """id INTEGER PRIMARY KEY, url TEXT NOT NULL, status INTEGER, type TEXT, record TEXT, facts TEXT,
    targets BLOB, kinds BLOB, details BLOB, checksum INTEGER NOT NULL, bulky BLOB NOT NULL DEFAULT x''"""
NAMES = "id, url, status, type, record, facts, targets, kinds, details, bulky, checksum"
MARKS = ", ".join("?" * len(NAMES.split()))

_BATCH = 2000
# Not orjson, which refuses the lone surrogates that stand for odd bytes in file names.
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=sorted).encode
#: The fields of a record that the `record` column holds, in order. Format 1 lacks the last.
_RECORD_COLUMN = (
    *("content_type", "trouble", "error", "incoming_types", "only_checked", "file", "etag", "last_modified"),
    *("header_digest", "size", "digest", "has_fragments", "problems", "milliseconds"),
)
#: Records share one object for each value of these.
_OFTEN_ALIKE = ("status", "type", "content_type", "last_modified", "header_digest", "error")
_in_record_column = attrgetter(*_RECORD_COLUMN)


class DamageError(Exception):
    pass


def _checksum(url: str, status: Any, kind: Any, record: Any, facts: Any, *blobs: bytes) -> int:
    return crc32(b"".join((f"{url} {status or ''} {kind or ''} {record or ''} {facts or ''}".encode(), *blobs)))


def _little_endian(targets: "array[int]") -> "array[int]":
    if sys.byteorder == "big":
        targets.byteswap()
    return targets


class AssetCopy(NamedTuple):
    """What the store held for an asset at one moment. It is quick to take, and can be encoded later."""

    record: Record = UNLOADED
    targets: bytes = b""
    kinds: bytes = b""
    bulky: bytes = b""


def copy_asset(store: Store, asset: int) -> AssetCopy:
    record = store.records[asset]
    rows = slice(record.start, record.stop)
    targets = _little_endian(store.targets[rows]).tobytes()
    return AssetCopy(record, targets, bytes(store.kinds[rows]), store.bulky.get(asset))


def encode_asset(asset: int, url: str, copied: AssetCopy) -> tuple[Any, ...]:
    record, targets, kinds, bulky = copied
    if record is UNLOADED:
        row: tuple[Any, ...] = url, None, None, None, None, b"", b"", b"", b""
    else:
        rest = _encode(_in_record_column(record))
        row = url, record.status, record.type, rest, record.facts, targets, kinds, record.details, bulky
    return asset, *row, _checksum(*row)


def copy_state(store: Store) -> dict[str, Any]:
    registry = store.registry
    return {
        "site": {name: copy(value) for name, value in vars(store.site).items()},
        "asset_count": len(store.urls),
        "via": list(store.incoming_types.items()),
        "asset_types": [_describe(kind, ASSET_TRAITS) for kind in registry.asset_types.values()],
        "relation_types": [_describe(registry.relation_types[name], RELATION_TRAITS) for name in store.relation_names],
    }


def encode_state(state: dict[str, Any]) -> tuple[str, int]:
    text = _encode(state)
    return text, crc32(text.encode())


def _describe(kind: type, traits: tuple[str, ...]) -> dict[str, Any]:
    held = [trait for trait in traits if getattr(kind, trait)]
    return {
        "name": kind.__name__,
        "traits": held,
        "facts": facts_of(kind),
        "not_columns": [name for name in facts_of(kind) if not getattr(kind, name).column],
        "names_sitemap": issubclass(kind, SitemapReference),
    }


def _stand_in(described: dict[str, Any], base: type) -> Any:
    """Make a type that answers as a plugin's did, for a file that is opened without the plugin."""
    base = SitemapReference if described["names_sitemap"] else Page if "is_page" in described["traits"] else base
    return type(described["name"], (base,), dict.fromkeys(described["traits"], True) | _missing_facts(described, base))


def _missing_facts(described: dict[str, Any], kind: type) -> dict[str, Fact[Any]]:
    hidden = described.get("not_columns", ())
    return {name: Fact[Any](column=name not in hidden) for name in described["facts"] if not hasattr(kind, name)}


def load(state_row: tuple[str, int] | None, cursor: sqlite3.Cursor, registry: Registry) -> Store:
    if state_row is None or crc32(str(state_row[0]).encode()) != state_row[1]:
        raise DamageError("its description of the crawl is missing or altered")
    state = json.loads(state_row[0])
    for key, base, known in (
        ("asset_types", Asset, registry.asset_types),
        ("relation_types", Relation, registry.relation_types),
    ):
        for described in state[key]:
            if described["name"] not in known:
                registry.add(_stand_in(described, base))
            elif base is Asset and (facts := _missing_facts(described, known[described["name"]])):
                registry.add_saved_facts(described["name"], facts)
    store = Store(Site(**state["site"]), registry)
    store.relation_names = [described["name"] for described in state["relation_types"]]
    store.incoming_types = {asset: frozenset(incoming_types) for asset, incoming_types in state["via"]}
    try:
        with collection_paused():
            while batch := cursor.fetchmany(_BATCH):
                _load_batch(store, batch)
    except (TypeError, ValueError) as error:
        raise DamageError("an asset's row is malformed") from error
    if len(store.urls) != state["asset_count"]:
        raise DamageError("some assets are missing")
    return store


def _load_batch(store: Store, batch: list[tuple[Any, ...]]) -> None:
    """A column at a time, which is quicker than a row at a time."""
    numbers, *columns, checksums = zip(*batch, strict=True)
    if tuple(map(_checksum, *columns)) != checksums:
        raise DamageError("an asset does not match its checksum")
    if numbers != tuple(range(len(store.urls), len(store.urls) + len(batch))):
        raise DamageError("some assets are missing")
    urls, statuses, types, encoded, facts, targets, kinds, details, bulky = columns
    known = (list(compress(column, encoded)) for column in (statuses, types, encoded, facts, kinds, details))
    made = iter(_records(len(store.targets), *known))
    records = [next(made) if text else UNLOADED for text in encoded]
    store.extend(urls, records, _little_endian(array("I", b"".join(targets))), b"".join(kinds))
    for asset, packed in compress(zip(numbers, bulky, strict=True), bulky):
        store.bulky.put(asset, packed)


def _records(first_row: int, *columns: list[Any]) -> Iterable[Record]:
    statuses, types, encoded, facts, kinds, details = columns
    fields: dict[str, Sequence[Any]] = dict.fromkeys(_RECORD_COLUMN, [None] * len(encoded))
    fields.update(zip(_RECORD_COLUMN, zip_longest(*json.loads(f"[{','.join(encoded)}]")), strict=False))
    edges = list(accumulate(map(len, kinds), initial=first_row))
    fields |= {
        "status": statuses,
        "type": types,
        "facts": facts,
        "details": details,
        "trouble": [name and Trouble(name) for name in fields["trouble"]],
        "incoming_types": [frozenset(some) if some else UNLOADED.incoming_types for some in fields["incoming_types"]],
        "problems": [tuple(map(Problem._make, some)) if some else () for some in fields["problems"]],
        "start": [start if some else 0 for start, some in zip(edges, kinds, strict=False)],
        "stop": [stop if some else 0 for stop, some in zip(edges[1:], kinds, strict=True)],
    }
    for name in _OFTEN_ALIKE:
        shared = dict(zip(fields[name], fields[name], strict=True))
        fields[name] = list(map(shared.__getitem__, fields[name]))
    return map(tuple.__new__, repeat(Record), zip(*map(fields.__getitem__, Record._fields), strict=True))
