"""Content pages, and the kinds of page that are something else: repeats, listings and shells."""

import re
from collections import defaultdict
from typing import Any

from graphsite.analysis.indexing import noindex_throughout
from graphsite.analysis.reach import Reach
from graphsite.base import patterns, urls
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: A shell has less text than this, in letters without spaces: room for "Loading..." or a plea to turn scripts on.
SHELL_TEXT = 100
#: Less text than this, as on a page that is all pictures, says nothing of what it repeats.
LEAST_TEXT = 20
_WORD = re.compile(r"[^\W\d]+")


def asks_to_be_indexed(url: str, facts: dict[str, Any], heed_noindex: bool) -> bool:
    """Judge a page by its own facts alone, as can be done while a crawl is under way."""
    canonical = facts.get("canonical")
    if heed_noindex and facts.get("noindex"):
        return False
    return canonical is None or canonical == url or _loosely(canonical) == _loosely(url)


def _loosely(url: str) -> str:
    """A canonical that differs only in its origin or a final slash is a wrong setting, and names no other page."""
    path, _, query = urls.twin_key(url)[url.index("/", 8) :].partition("?")
    return f"{path.rstrip('/').removesuffix('.html')}?{query}"


def repeating_pages(store: Store) -> set[int]:
    """Return the unlisted pages that repeat another. Of each set, the one that best stands for it is left out.

    A page with a title of its own may differ only in numbers and still be content, as a shop's items do,
    unless the crawl found its pattern to be a trap.
    """
    dropped = (url for url, record in zip(store.urls, store.records, strict=True) if record.trouble == Trouble.TRAP)
    traps, heed_noindex = set(map(store.site.pattern_of, dropped)), not store.derived(noindex_throughout)
    families = set(map(store.site.family_of, traps))
    repeats: set[int] = set()
    first: dict[int, int] = {}
    alike: dict[int, list[int]] = {}
    for page in store.pages:
        facts = store.plain_facts(page)
        url = store.urls[page]
        if traps and "?" in url and _is_view_in_a_trap(store, page, families):
            repeats.add(page)
        is_comparable = facts.get("text_length", 0) >= LEAST_TEXT or (
            traps and "text_digest" in facts and store.site.family_of(store.site.pattern_of(url)) in families
        )
        if is_comparable and asks_to_be_indexed(url, facts, heed_noindex):
            other = first.setdefault(facts["text_digest"], page)
            if other != page:
                alike.setdefault(other, [other]).append(page)
    for pages in alike.values():
        by_title = defaultdict(list)
        for page in pages:
            is_in_trap = traps and store.site.pattern_of(store.urls[page]) in traps
            by_title[None if is_in_trap else store.asset_fact(page, "title")].append(page)
        for same in by_title.values():
            if len(same) > 1:
                repeats.update(sorted(same, key=lambda page: _rank(store, page))[1:])
    return repeats.difference(store.listed)


def keeps_title_without_query(store: Store, url: str, title: str | None) -> bool:
    """Tell a filtered view that does not say it is one. On the home page, a query may well name another page."""
    location = url.partition("?")[0]
    plain = store.ids.get(location)
    return plain is not None and store.asset_fact(plain, "title") == title and not store.site.is_home(location)


def _is_view_in_a_trap(store: Store, page: int, families: set[str]) -> bool:
    site, url = store.site, store.urls[page]
    is_view = keeps_title_without_query(store, url, store.asset_fact(page, "title"))
    return is_view and site.family_of(site.pattern_of(url)) in families


def _rank(store: Store, page: int) -> tuple[bool, bool, bool, int, str]:
    url, is_main_twin = store.urls[page], store.analysis.twins(page)[0] == page
    return not is_main_twin, page not in store.listed, page not in store.derived(Reach).reached, len(url), url


def is_listing(store: Store, page: int) -> bool:
    """A URL may only look like a list's, as ?page=12 does where that is an id, so its links and title must agree."""
    url = store.urls[page]
    numbered, dated = patterns.page_number(url), patterns.archive_date(url)
    if not numbered and not dated:
        return False
    title = store.asset_fact(page, "title") or ""
    if numbered:
        first_url, number = numbered
        spellings = (first_url, first_url.removesuffix("/"), first_url + "index.html")
        firsts = [store.chain(store.ids[spelling])[-1] for spelling in spellings if spelling in store.ids]
        if not _lists_more(store, page, firsts):
            return False
        first_words = {word for first in firsts for word in _WORD.findall(store.asset_fact(first, "title") or "")}
        own_words = set(_WORD.findall(title)) - first_words
        return len(own_words) <= 1 or number in re.findall(r"\d+", title) or str(int(number) + 1) in title
    assert dated is not None
    year, has_month = dated
    is_parent = has_month or url.removesuffix("index.html").rstrip("/") in store.derived(_years_with_months)
    return is_parent and (year in title or not title)


def _lists_more(store: Store, page: int, firsts: list[int]) -> bool:
    """Tell whether a page links to something that its list's first page does not, other than more such pages."""
    table = store.trait_table("followable")
    own = set(store.targets_from(page, table)).difference(
        firsts, *(store.targets_from(first, table) for first in firsts)
    )
    return any(store.site.contains(url) and not patterns.page_number(url) for url in map(store.urls.__getitem__, own))


def _years_with_months(store: Store) -> set[str]:
    found = (re.match(r".*/(?:19|20)\d\d(?=/[01]?\d(?:/|$))", store.urls[page]) for page in store.pages)
    return {year[0] for year in found if year}


def awaits_scripts(facts: dict[str, Any]) -> bool:
    """Tell whether a page has scripts that were not run, and next to no text."""
    is_unrendered = facts.get("has_scripts") and not facts.get("rendered")
    return bool(is_unrendered and facts.get("text_length", SHELL_TEXT) < SHELL_TEXT)


def is_shell(store: Store, page: int) -> bool:
    facts = store.plain_facts(page)
    if not awaits_scripts(facts) or facts.get("asks_for_password"):
        return False
    return not leads_on(store, page, past=facts["text_digest"])


def shells(store: Store) -> list[int]:
    return [page for page in store.pages if is_shell(store, page)]


def leads_on(store: Store, page: int, past: int | None = None) -> bool:
    """Tell whether a page links or refreshes to another page of the site, other than those with the text `past`."""
    own, site = urls.twin_key(store.urls[page]), store.site
    for trait in ("followable", "redirects"):
        for url in map(store.urls.__getitem__, store.targets_from(page, store.trait_table(trait))):
            is_elsewhere = trait == "redirects" or (site.contains(url) and urls.may_be_page(url))
            is_other = past is None or store.asset_fact(store.ids[url], "text_digest") != past
            if is_elsewhere and is_other and urls.twin_key(url) != own:
                return True
    return False
