"""Fragments, matched as a browser matches them.

A manual has hundreds of thousands of such links, so this reads the store's columns rather than views.
"""

import re
from collections import defaultdict
from functools import lru_cache
from urllib.parse import unquote

from graphsite.base import urls
from graphsite.store.details import OWN
from graphsite.store.store import Store

#: The script of a source listing shows #85-91 or #L85-L91 as a range of numbered lines.
_LINE_RANGE = re.compile(r"(L?)([0-9]+)-L?([0-9]+)")
_IDS = OWN + "fragments"


def missing_fragments(store: Store) -> dict[str, list[int]]:
    """Each page's ids are unpacked twice at most, however the links to it are scattered."""
    wanted: dict[int, set[str]] = defaultdict(set)
    missing: dict[int, set[str]] = defaultdict(set)

    def look_up(target: int, fragments: set[str]) -> None:
        # Nearly all name an id of the very page that they link to.
        fragments.difference_update(store.unpack(store.records[target].details)[_IDS] or (), [""])
        if fragments and (absent := _absent(store, target, fragments)):
            missing[target] |= absent

    for asset, record in enumerate(store.records):
        if not (record.has_fragments and record.stop):
            continue
        hrefs = store.unpack(record.details)["href"]
        for row, href in enumerate(hrefs, record.start):
            if "#" in href:
                wanted[store.targets[row]].add(href.partition("#")[2])
        if own := wanted.pop(asset, None):  # most are to the page itself, and need not be kept
            look_up(asset, own)
    for target, fragments in wanted.items():
        look_up(target, fragments)
    return _links_to_missing(store, missing)


def _links_to_missing(store: Store, missing: dict[int, set[str]]) -> dict[str, list[int]]:
    navigates = store.kind_table(lambda kind, _: kind.followable or kind.redirects or kind.__name__ == "HtmlSvgUse")
    broken: dict[str, list[int]] = defaultdict(list)
    for row in sorted(row for target in missing for row in store.where(store.rows_into(target), navigates)):
        target, fragment = store.targets[row], store.relation_fact(row, "href").partition("#")[2]
        if fragment in missing[target]:
            broken[f"{store.urls[target]}#{urls.fragment_of('#' + fragment)}"].append(row)
    return broken


def _absent(store: Store, asset: int, fragments: set[str]) -> set[str]:
    """Return the fragments that are known to lead nowhere, on links to this asset."""
    passed = set()
    while fragments and asset not in passed:
        passed.add(asset)
        *hops, final = store.chain(asset)
        # A Location's own fragment replaces the link's.
        if any(store.records[hop].has_fragments for hop in hops) or not _ids_are_known(store, final):
            break
        ids = frozenset(["", *(store.asset_fact(final, "fragments") or ())])
        has_scripts = bool(store.asset_fact(final, "has_scripts"))
        fragments = {fragment for fragment in fragments - ids if not _matches(fragment, ids, has_scripts)}
        refresh = _refresh_of(store, final)
        if refresh is None:
            return set() if fragments and getattr(store.asset(final), "is_shell", False) else fragments
        if store.relation(refresh).fragment:  # the stub names the place itself
            break
        if not has_scripts or store.asset_fact(final, "drops_fragment"):
            return fragments
        asset = store.targets[refresh]
    return set()


def _ids_are_known(store: Store, asset: int) -> bool:
    record = store.records[asset]
    if record.trouble or not hasattr(store.type_of(asset), "fragments"):
        return False
    return not record.only_checked or store.asset_fact(asset, "fragments") is not None


def _refresh_of(store: Store, page: int) -> int | None:
    """Return the row by which a page sends a browser on to another."""
    rows = store.where(store.records[page].rows, store.trait_table("redirects"))
    return next((row for row in rows if store.targets[row] != page), None)


@lru_cache(maxsize=1024)
def _spellings(written: str) -> tuple[str, str]:
    """Return the two ids that a browser looks for."""
    fragment = (urls.fragment_of("#" + written) or "").partition(":~:")[0]
    return fragment, unquote(fragment)


def _matches(written: str, ids: frozenset[str], has_scripts: bool) -> bool:
    fragment, decoded = _spellings(written)
    if fragment in ids or decoded in ids or decoded.lower() == "top" or decoded.startswith("svgView("):
        return True
    if not has_scripts:
        return False
    if lines := _LINE_RANGE.fullmatch(fragment):
        return lines[1] + lines[2] in ids and lines[1] + lines[3] in ids
    return fragment[0] in "/!"  # a route, which the page's script reads
