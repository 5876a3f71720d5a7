"""Fragments, matched as a browser matches them.

A manual has hundreds of thousands of such links, so this check reads the store's columns rather than views.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from graphsite import urls
from graphsite.model.finding import Check, Finding
from graphsite.store.store import Store

if TYPE_CHECKING:
    from graphsite.graph import AssetGraph

_REMEMBERED = 20_000


class BrokenFragment(Check):
    code, severity = "broken-fragment", "error"

    def run(self, graph: "AssetGraph") -> Iterator[Finding]:
        store = graph._store
        for url, rows in _broken(store).items():
            message = f"The page has no element with the id {unquote(url.partition('#')[2])!r}. Correct the link."
            yield self.finding(url, message, map(store.relation, rows))


def _broken(store: Store) -> dict[str, list[int]]:
    navigates = store.kind_table(lambda kind, _: kind.followable or kind.redirects)
    ids_at = lru_cache(maxsize=_REMEMBERED)(partial(_ids_at, store))
    broken: dict[str, list[int]] = defaultdict(list)
    for record in store.records:
        if not record.has_fragments or not record.stop:
            continue
        hrefs = store.unpack(record.details)["href"]
        for row, target, href in zip(record.rows, store.targets[record.start : record.stop], hrefs, strict=True):
            if "#" not in href or (ids := ids_at(target)) is None or href.partition("#")[2] in ids:
                continue
            if navigates[store.kinds[row]] and not _matches(store, target, href, ids):
                broken[f"{store.urls[target]}#{urls.fragment_of(href)}"].append(row)
    return broken


def _ids_at(store: Store, asset: int) -> frozenset[str] | None:
    """Return the ids that a fragment on a link to this asset is looked up in, or None if it is not."""
    *hops, final = store.chain(asset)
    record = store.records[final]
    if any(store.records[hop].has_fragments for hop in hops):  # a Location's own fragment replaces the link's
        return None
    if not store.type_of(final).is_page or record.only_checked or record.trouble:
        return None
    if getattr(store.asset(final), "refreshes_to", None):
        return None
    return frozenset(["", *(store.asset_fact(final, "fragments") or ())])


def _matches(store: Store, target: int, href: str, ids: frozenset[str]) -> bool:
    fragment = (urls.fragment_of(href) or "").partition(":~:")[0]
    decoded = unquote(fragment)
    if fragment in ids or decoded in ids or decoded.lower() == "top":
        return True
    # #/path and #!path are routes, which the page's script reads.
    return fragment[0] in "/!" and bool(store.asset_fact(store.chain(target)[-1], "has_scripts"))
