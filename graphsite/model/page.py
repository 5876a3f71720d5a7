"""The bases of asset types that visitors read and search engines index, with the facts that the analysis looks at."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from graphsite.base import urls
from graphsite.base.dates import parse_date
from graphsite.model.asset import Asset
from graphsite.model.fact import Fact
from graphsite.model.parts import Facts
from graphsite.model.response import Response
from graphsite.model.selection import Assets


class _Noindex(Fact[bool]):
    """The date may pass while a page stays the same, and so is not read again."""

    stored_names = ("noindex", "unavailable_after")

    def __get__(self, view: Any, owner: type) -> Any:
        value = super().__get__(view, owner)
        if value is False and (until := view.unavailable_after):
            return until < datetime.now(UTC)
        return value


class Indexable(Asset):
    #: The absolute URL that it names as canonical, in its head or a header. None if it names several.
    canonical = Fact[str | None]()
    #: From a robots meta tag or an X-Robots-Tag header: for all crawlers, for Googlebot or for ours.
    noindex = _Noindex(False)
    #: When it asks to leave search results. From then on it is noindex.
    unavailable_after = Fact[datetime | None](convert=parse_date, column=False)

    @property
    def indexable(self) -> bool:
        """Whether it asks to be in a search index: not noindex, not a refresh, and no other page's copy."""
        return not self.noindex and self._stands_for_itself()

    def _stands_for_itself(self) -> bool:
        canonical = self.canonical
        if canonical is None or canonical == self.url:
            return True
        if urls.with_upper_case_escapes(canonical) == urls.with_upper_case_escapes(self.url):
            return True
        # A canonical that redirects back here is a fault, but does not name another page.
        named = self._store.ids.get(canonical)
        return named is not None and self._store.asset(named).final.twins[0] == self.twins[0]


class Page(Indexable):
    is_page = True

    title = Fact[str | None]()
    nofollow = Fact(False)
    #: The ids and anchor names that a fragment can point at.
    fragments = Fact(frozenset[str](), convert=frozenset, column=False)
    #: It lies outside the site, and was read for its `fragments` alone. They are left out if they cannot be known.
    ids_requested = Fact(False, column=False)
    #: Its description, and its Dublin Core and Open Graph tags: each name, in lower case, with all its values.
    meta = Fact[dict[str, list[str]] | None]()
    has_scripts = Fact(False)
    #: A hash of what a visitor reads in it, less numbers, tokens and its own address.
    text_digest = Fact[int | None](column=False)
    #: The length of that text, without spaces.
    text_length = Fact[int | None](column=False)
    #: A hash of that text with its numbers left in, which tells a copy from a page that differs only in numbers.
    wording_digest = Fact[int | None](column=False)
    asks_for_password = Fact(False, column=False)
    #: It is served as a page, but does not start like one.
    is_mislabelled = Fact(False, column=False)
    #: Its scripts were run, and its links and facts are those of the DOM.
    rendered = Fact(False, column=False)
    #: It was not rendered, but given the links that its scripts added to other pages.
    inferred = Fact(False, column=False)
    #: A hash of what its scripts show, if they gave it its content. The routes of an app differ only in this.
    view_digest = Fact[int | None](column=False)
    #: The URL that its scripts send a browser on to.
    script_redirect = Fact[str | None](column=False)
    #: Those of `canonical`, `noindex` and `nofollow` that its scripts changed, as they were before.
    before_scripts = Fact[dict[str, Any] | None](column=False)
    #: What its scripts asked for and could not be given: each URL, with the reason.
    missed_requests = Fact[dict[str, str] | None](column=False)

    @classmethod
    def parse(cls, response: Response) -> Any:
        """Return the tree that extractors are handed, or None if this type has none."""
        return None

    @classmethod
    def read_ids(cls, response: Response) -> Iterable[Facts]:
        """Yield `fragments` for a page outside the site, if all of them can be known."""
        return ()

    def similar(self, count: int = 5) -> Assets:
        """Return the pages whose text is most like its own, nearest first. Needs a crawl with `content=True`."""
        return Assets(self._store, self._store.analysis.similar(self._id, count))

    @property
    def description(self) -> str | None:
        return (self.meta or {}).get("description", [None])[0]

    @property
    def refreshes_to(self) -> Asset | None:
        """The other page that it sends a browser on to."""
        store = self._store
        targets = store.targets_from(self._id, store.trait_table("redirects"))
        return next((store.asset(target) for target in targets if target != self._id), None)

    @property
    def meant_for_index(self) -> bool:
        """As `indexable`, but a noindex on the whole site is taken for a mistake."""
        return (not self.noindex or self._store.analysis.noindex_throughout()) and self._stands_for_itself()

    @property
    def is_content(self) -> bool:
        """Whether it is meant for a search index and repeats no other page. If not, it is a utility page."""
        return self.meant_for_index and not self._store.analysis.repeats_another(self._id)

    @property
    def is_listing(self) -> bool:
        """Whether it is a later page of a list, or a date archive."""
        return self._store.analysis.is_listing(self._id)

    @property
    def is_shell(self) -> bool:
        """Whether it has scripts that were not run, and next to no text or links of its own."""
        return self._store.analysis.is_shell(self._id)

    def _stands_for_itself(self) -> bool:
        return not self.refreshes_to and super()._stands_for_itself()
