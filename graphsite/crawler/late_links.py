"""Adds the links that one response cannot give by itself: see `Asset.late_links`."""

from itertools import compress

from graphsite.crawler.reading import Reading, ReadingBuilder
from graphsite.crawler.walk import Walk
from graphsite.store import details
from graphsite.store.store import Store


def add_late_links(store: Store, walk: Walk) -> bool:
    """Return whether any asset's links have changed."""
    asked = [asset for asset, record in enumerate(store.records) if '"has_late_links"' in (record.facts or "")]
    # All are worked out before any is written, since a write drops the store's indexes.
    readings = [(asset, reading) for asset in asked if (reading := _with_late_links(store, asset))]
    for asset, reading in readings:
        walk.replace(asset, store.records[asset], reading)
    return bool(readings)


def _with_late_links(store: Store, asset: int) -> Reading | None:
    """Return an asset's reading with its present late links in place of the old, or None if they are the same."""
    record, builder = store.records[asset], ReadingBuilder()
    for links in store.asset(asset).late_links():
        builder.add(links)
    late = builder.finish(store.urls[asset], False, None)
    targets = [store.urls[target] for target in store.targets[record.start : record.stop]]
    kinds = store.kinds[record.start : record.stop]
    is_kept = [not store.type_of_kind(kind).is_late for kind in kinds]
    if late.targets == [target for target, kept in zip(targets, is_kept, strict=True) if not kept]:
        return None
    old, new, columns = details.Details(record.details), details.Details(late.details), {}
    for name in {**old.names, **new.names}:
        if name.startswith(details.OWN):
            columns[name] = old[name]
        else:
            padded = (old[name] or []) + [None] * len(kinds)
            columns[name] = [*compress(padded, is_kept), *(new[name] or ())]
    offset = 2 * len(store.relation_names)
    return Reading(
        [*compress(targets, is_kept), *late.targets],
        bytes([*compress(kinds, is_kept), *(offset + kind for kind in late.kinds)]),
        (*store.relation_names, *late.types),
        details.pack(columns, compress=False),
        record.facts,
        record.has_fragments,
        record.problems,
        record.digest,
        store.bulky.get(asset),
    )
