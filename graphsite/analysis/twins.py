"""URLs that are one page to a visitor."""

from array import array
from collections.abc import Sequence

from graphsite.base import urls
from graphsite.store.store import Store


def twin_groups(store: Store) -> dict[int, list[int]]:
    """Map each asset that has twins to its whole group, the main one first.

    Twins differ only by tracking parameters, a final index.html or the case of an escape. In a folder, all the URLs
    that one file answers for are twins, whatever their query, unless its scripts show them different things.
    """
    by_key: dict[str, set[int]] = {}
    in_folder = store.site.folder is not None
    for asset, url in enumerate(store.urls):
        if (in_folder or "?" in url or "%" in url or url.endswith("/index.html")) and store.site.contains(url):
            key = urls.twin_key(url)
            plain = store.ids.get(key, asset)
            if file := store.records[asset].file or store.records[plain].file:
                view = store.asset_fact(asset, "view_digest") or store.asset_fact(plain, "view_digest")
                by_key.setdefault(f"/{file}#{view}", set()).update((asset, plain))
            elif key != url:
                by_key.setdefault(key, set()).update((asset, plain))

    listed = store.listed

    def rank(asset: int) -> tuple[bool, bool, bool, int, str]:
        url = store.urls[asset]
        is_copy = store.asset_fact(asset, "canonical") not in (None, url)
        return not store.type_of(asset).is_page, is_copy, asset not in listed, len(url), url

    groups: dict[int, list[int]] = {}
    for members in by_key.values():
        working = [asset for asset in members if not store.failure(asset)] if len(members) > 1 else []
        if len(working) > 1:
            groups |= dict.fromkeys(working, sorted(working, key=rank))
    return groups


def main_pages(store: Store) -> Sequence[int]:
    """Return the site's pages by URL, with one standing for each group of twins."""
    groups = store.derived(twin_groups)
    return array("I", (page for page in store.pages if page not in groups or groups[page][0] == page))
