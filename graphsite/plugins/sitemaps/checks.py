"""The sitemaps and the site, checked against each other."""

from collections.abc import Iterable, Iterator

from graphsite.plugin import UNREADABLE, Asset, Check, Finding, Graph, Relation, SitemapReference, Source
from graphsite.plugins.checks.canonicals import copies_by_canonical
from graphsite.plugins.checks.outside import why_unverified


def _entries_for(asset: Asset) -> list[Relation]:
    mentions = (relation for relation in asset.incoming if not isinstance(relation, SitemapReference))
    return [relation for relation in mentions if relation.source.serves_as_sitemap]


class SitemapUnreadable(Check):
    code, severity = "sitemap-unreadable", "error"
    title = "Unreadable sitemaps"
    why = "Search engines cannot learn of the pages that these list."

    def run(self, graph: Graph) -> Iterator[Finding]:
        for sitemap, why in graph.unread_sitemaps.items():
            final = sitemap.final
            # One that we never tried for leaves the crawl incomplete, but is no fault of the site's.
            if final.loaded or final.trouble not in (None, "offline"):
                causes: list[Relation | Source] = [r for r in sitemap.incoming if isinstance(r, SitemapReference)]
                causes += [Source.at(final, fault.line) for fault in final.problems if fault.code == UNREADABLE]
                yield self.finding(sitemap.url, f"{why[0].upper()}{why[1:]}. Repair it, or stop naming it.", causes)


class SitemapBroken(Check):
    code, severity = "sitemap-broken", "error"
    title = "Broken sitemap entries"
    why = "The sitemap sends search engines to pages that do not work."

    def run(self, graph: Graph) -> Iterator[Finding]:
        for asset in graph.find_assets(broken=True):
            if not why_unverified(graph, asset) and (causes := _entries_for(asset)):
                yield self.finding(asset.url, f"{asset.failure}. Restore it, or take it out of the sitemap.", causes)


class _ListedPage(Check):
    def run(self, graph: Graph) -> Iterator[Finding]:
        for asset in self.candidates(graph):
            if asset.listed and not asset.broken and (message := self.fault(asset)):
                yield self.finding(asset.url, message, (entry for entry in _entries_for(asset) if entry.lists_page))

    def candidates(self, graph: Graph) -> Iterable[Asset]:
        raise NotImplementedError

    def fault(self, asset: Asset) -> str | None:
        raise NotImplementedError


def _onward(asset: Asset) -> Asset | None:
    return getattr(asset, "refreshes_to", None) if asset.is_page else asset.final if asset.redirects else None


class SitemapRedirect(_ListedPage):
    code = "sitemap-redirect"
    concerns_spelling = True
    title = "Redirects in the sitemap"
    why = "A sitemap should list each page's final address."

    def candidates(self, graph: Graph) -> Iterable[Asset]:
        return dict.fromkeys(hop.source for hop in graph.find_relations(redirects=True))

    def fault(self, asset: Asset) -> str | None:
        onward = _onward(asset)
        return f"It redirects to {onward.url}. List that instead." if onward else None


class SitemapNoindex(_ListedPage):
    code = "sitemap-noindex"
    title = "Noindex pages in the sitemap"
    why = "The sitemap offers pages that ask not to be indexed."

    def candidates(self, graph: Graph) -> Iterable[Asset]:
        return graph.find_assets(noindex=True)

    def fault(self, asset: Asset) -> str | None:
        if _onward(asset) or (asset.is_page and asset.meant_for_index):
            return None
        return "It is noindex. Take it out of the sitemap, or drop the noindex."


class SitemapNonCanonical(_ListedPage):
    code = "sitemap-non-canonical"
    concerns_spelling = True
    title = "Copies in the sitemap"
    why = "The sitemap lists pages that name another as canonical."

    def candidates(self, graph: Graph) -> Iterable[Asset]:
        return graph.derived(copies_by_canonical)

    def fault(self, asset: Asset) -> str | None:
        return None if asset.noindex or _onward(asset) else f"Its canonical is {asset.canonical}. List that instead."


class SitemapBlocked(_ListedPage):
    code = "sitemap-blocked"
    title = "Blocked pages in the sitemap"
    why = "The sitemap offers pages that robots.txt forbids."

    def candidates(self, graph: Graph) -> Iterable[Asset]:
        root = graph.get(graph.root)
        if root and root.final.blocked:  # site-unindexable says so once
            return ()
        return graph.find_assets(listed=True, blocked=True, internal=True)

    def fault(self, asset: Asset) -> str | None:
        return "robots.txt forbids crawling it. Allow it, or take it out of the sitemap."


class NotInSitemap(Check):
    code, needs_whole_site = "not-in-sitemap", True
    title = "Pages missing from the sitemap"
    why = "Search engines find these late, or not at all."

    def run(self, graph: Graph) -> Iterator[Finding]:
        # A feed holds only the newest pages, so it alone does not count.
        if not graph.find_relations(lists_page=True, source={"is_sitemap": True}):
            return
        message = "It is linked and indexable, but no sitemap lists it. Add it."
        if graph.unread_sitemaps:
            message = "It is linked and indexable, but no sitemap that could be read lists it. Add it."
        # Where a listed URL redirects here, the fault is that entry's.
        listed_by_redirect = {asset.final for asset in graph.find_assets(status=range(300, 400), listed=True)}
        for page in graph.pages:
            if page.listed or page.depth is None or not page.is_content or page.is_listing or page.blocked:
                continue
            if not any(twin.listed or twin in listed_by_redirect for twin in page.twins):
                yield self.finding(page.url, message, [Source.at(page)])


PLUGINS = (
    *(SitemapUnreadable, SitemapBroken, SitemapRedirect, SitemapNoindex),
    *(SitemapNonCanonical, SitemapBlocked, NotInSitemap),
)
