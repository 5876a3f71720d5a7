"""What the site's URLs have answered with, so that those with one and the same answer can be found."""

from collections import defaultdict, deque
from collections.abc import Hashable
from enum import Enum
from typing import Any

from graphsite.analysis.indexing import MOST_INDEXABLE_SHARE
from graphsite.analysis.page_kinds import asks_to_be_indexed, keeps_title_without_query
from graphsite.base import actions, limits, urls
from graphsite.model.record import Record
from graphsite.model.trouble import Trouble
from graphsite.store.store import Store

#: The statuses with which a site turns a visitor away, whatever the page.
TURNED_AWAY = frozenset({401, 402, 403, 405, 406, 418, 429, 451, 503, 511})


class PageKind(Enum):
    CONTENT = "content"
    #: Noindex, or with another page as its canonical.
    UNINDEXED = "unindexed"
    REPEAT = "repeat"
    #: It repeats another page but for numbers.
    NUMBERED = "numbered"


def answer_key(url: str, record: Record, facts: dict[str, Any], location: str | None) -> int | None:
    """Return a number that is the same for URLs with the same answer, or None for an answer that no wall gives."""
    key: Hashable
    location = location or facts.get("script_redirect")
    if record.trouble == Trouble.WALL:
        key = record.error
    elif location is not None:
        key = location.partition("?")[0]
    elif record.status in TURNED_AWAY:
        key = record.status
    elif "text_digest" in facts:
        key = facts["text_digest"], title_of(url, facts)
    else:
        return None
    return hash(key)


def title_of(url: str, facts: dict[str, Any]) -> str:
    """Return a page's title, less its own address, unless that is all of it."""
    title: str = facts.get("title", "")
    if "/" in title or "=" in url or "-" in url:
        for spelling in urls.own_addresses(url, title):
            if title == spelling and "/" in spelling:
                break
            title = title.replace(spelling, "")
    return title


class Answers:
    def __init__(self, store: Store) -> None:
        self._store = store
        #: The assets with each answer that more than one has.
        self.shared: dict[int, dict[int, None]] = {}
        #: Those that were requested only as samples of a pattern.
        self.sampled: set[int] = set()
        #: The last few pages that had an answer of their own.
        self.recent: deque[tuple[int, int]] = deque(maxlen=20)
        #: The pages and redirects that have not yet been judged as soft 404s.
        self.unjudged: list[int] = []
        self.last_key: int | None = None
        #: How many URLs in a row have had `last_key`, the hops of their redirects aside.
        self.streak = 0
        self.count = 0
        self.last_keys: deque[int] = deque(maxlen=limits.WALL_URLS)
        #: The latest pages, for as long as they have had one title, and the page before them.
        self.same_title: list[int] = []
        self.before_same_title: int | None = None
        self._title: str | None = None
        self._variants: set[int] = set()
        self._query_parts: dict[str, set[str]] = defaultdict(set)
        self._first: dict[int, int] = {}
        self._texts: set[int] = set()
        self._pages = self._noindex = 0

    def key_of(self, asset: int) -> int | None:
        store = self._store
        following = store.redirect_of(asset)
        location = None if following is None else store.urls[following]
        return answer_key(store.urls[asset], store.records[asset], store.plain_facts(asset), location)

    def forget(self, asset: int) -> None:
        """Take back a page's answer, before it is given another."""
        key = self.key_of(asset)
        if key is None:
            return
        self.count -= asset not in self.sampled
        if (asset, key) in self.recent:
            self.recent.remove((asset, key))
        rest = self.shared.get(key, {})
        rest.pop(asset, None)
        if rest:
            self._first[key] = next(iter(rest))
        else:
            self._first.pop(key, None)
            self._texts.discard(self._store.asset_fact(asset, "text_digest"))
        if len(rest) < 2:
            self.shared.pop(key, None)

    def note(self, asset: int, is_hop: bool, is_sampled: bool) -> tuple[PageKind | None, bool]:
        """Take in a loaded asset. Return what kind of page it is, if one, and whether to look for a wall now."""
        store, url = self._store, self._store.urls[asset]
        if not store.site.contains(url) or (asset in store.incoming_types and not store.type_of(asset).is_page):
            return None, False
        facts, following = store.plain_facts(asset), store.redirect_of(asset)
        key = answer_key(url, store.records[asset], facts, None if following is None else store.urls[following])
        is_page = store.type_of(asset).is_page and not store.records[asset].only_checked
        if key is None:
            return (PageKind.CONTENT if is_page else None), False
        self.unjudged.append(asset)
        if not is_hop:
            self.streak, self.last_key = self.streak + 1 if key == self.last_key else 1, key
            self.count += not is_sampled
            self.last_keys.append(key)
        if is_sampled:
            self.sampled.add(asset)
        first, is_suspect = self._first.setdefault(key, asset), False
        if first != asset:
            group = self.shared.setdefault(key, {first: None})
            group[asset] = None
            times, rest = divmod(len(group), limits.WALL_URLS)
            is_suspect = (not rest and times.bit_count() == 1) or self.streak == limits.SITE_FAILURES_IN_A_ROW
        elif is_page and not facts.get("asks_for_password") and (not is_hop or self.streak < 2):
            self.recent.append((asset, key))
        if is_page and not is_sampled:
            is_suspect |= self._note_title(asset, facts.get("title"))
        is_copy = first != asset and facts.get("wording_digest") == store.asset_fact(first, "wording_digest")
        return (self._kind_of(url, facts, is_copy) if is_page else None), is_suspect

    def _note_title(self, page: int, title: str | None) -> bool:
        """A challenge may vary its words, and keep only its title."""
        if title != self._title:
            self.before_same_title = self.same_title[-1] if self.same_title else None
            self.same_title, self._title = [], title
        self.same_title.append(page)
        return len(self.same_title) == limits.WALL_URLS and self.before_same_title is not None

    def as_group(self, key: int) -> dict[int, None] | None:
        """Return all that have had an answer, even if that is only one."""
        if key in self._first:
            return self.shared.setdefault(key, {self._first[key]: None})
        return None

    def _is_seen_under_another_token(self, url: str, facts: dict[str, Any]) -> bool:
        """Such a page may show a quotation or an advertisement at random, and so seem new."""
        masked = actions.masked(url)
        if masked == url:
            return False
        variant = hash((masked, facts.get("title")))
        is_seen = variant in self._variants
        self._variants.add(variant)
        return is_seen

    def _only_filters(self, url: str, facts: dict[str, Any]) -> bool:
        """Tell whether a query only combines parameters that others have had, on a page that keeps its title."""
        if not keeps_title_without_query(self._store, url, facts.get("title")):
            return False
        location, _, query = url.partition("?")
        parts, known = set(query.split("&")), self._query_parts[location]
        is_combined = len(parts) > 1 and parts <= known
        known |= parts
        return is_combined

    def _kind_of(self, url: str, facts: dict[str, Any], is_copy: bool) -> PageKind:
        self._pages += 1
        self._noindex += "noindex" in facts
        is_known_text = facts.get("text_digest") in self._texts
        self._texts.add(facts.get("text_digest", 0))
        if is_copy or ("?" in url and self._is_seen_under_another_token(url, facts)):
            return PageKind.REPEAT
        if "?" in url and self._only_filters(url, facts):
            return PageKind.UNINDEXED
        site, canonical = self._store.site, facts.get("canonical")
        if canonical and canonical != url and "?" not in url and site.is_home(canonical):
            facts = facts | {"canonical": None}  # a template that names the home page for all is at fault
        if not asks_to_be_indexed(url, facts, "noindex" in facts and not self._is_noindex_throughout()):
            return PageKind.REPEAT if is_known_text else PageKind.UNINDEXED
        return PageKind.NUMBERED if is_known_text else PageKind.CONTENT

    def _is_noindex_throughout(self) -> bool:
        store = self._store
        if self._pages - self._noindex > MOST_INDEXABLE_SHARE * self._pages or store.site.root not in store.ids:
            return False
        return bool(store.asset_fact(store.chain(store.ids[store.site.root])[-1], "noindex"))
