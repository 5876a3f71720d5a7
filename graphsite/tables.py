"""Assets and relations as columns, for networkx, data frames and exports."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from graphsite import urls
from graphsite.store.store import Store

ASSET_COLUMNS = (
    *("url", "type", "status", "content_type", "internal", "error", "file", "size"),
    *("title", "canonical", "noindex", "nofollow", "listed", "depth", "pagerank"),
)
RELATION_COLUMNS = ("source", "target", "type", "href", "fragment", "text", "line", "nofollow", "crossorigin")


def asset_rows(store: Store, assets: Iterable[int], columns: Iterable[str] = ASSET_COLUMNS) -> Iterator[list[Any]]:
    """Yield each asset's values. A fact that its type lacks is None."""
    columns = list(columns)
    has = {name: [hasattr(kind, column) for column in columns] for name, kind in store.registry.asset_types.items()}
    for view in map(store.asset, assets):
        yield [getattr(view, name) if present else None for name, present in zip(columns, has[view.type], strict=True)]


def relation_rows(store: Store, rows: Iterable[int]) -> Iterator[tuple[Any, ...]]:
    """Yield each relation's RELATION_COLUMNS, as its view would give them but several times sooner."""
    for source, group in groupby(rows, store.source_of):
        record, source_url = store.records[source], store.urls[source]
        details, own = store.unpack(record.details), urls.origin(source_url) + "/"
        hrefs, padding = details["href"], [None] * len(record.rows)
        texts, lines = (details["text"] or []) + padding, (details["line"] or []) + padding
        for row in group:
            index, kind, target = row - record.start, store.kinds[row], store.urls[store.targets[row]]
            href, text = hrefs[index], texts[index]
            yield (
                source_url,
                target,
                store.relation_names[kind >> 1],
                href,
                urls.fragment_of(href) if "#" in href else None,
                " ".join(text.split()) if text else "",
                lines[index],
                bool(kind & 1),
                not target.startswith(own),
            )
