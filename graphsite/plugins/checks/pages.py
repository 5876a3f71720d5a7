"""Checks on pages."""

from collections.abc import Iterator
from itertools import pairwise

from graphsite.plugin import Asset, Check, Finding, Graph, Source

_MOST_CLICKS = 4


class DeepPage(Check):
    code, severity = "deep-page", "info"
    title = "Deep pages"
    why = "Few visitors, and few crawlers, click this far."
    needs_whole_site = True

    def run(self, graph: Graph) -> Iterator[Finding]:
        for page in graph.pages:
            if (page.depth or 0) > _MOST_CLICKS and page.is_content and not page.is_listing:
                message = f"It is {page.depth} clicks from the entry page. Link to it from a page nearer the top."
                yield self.finding(page.url, message, [Source.at(page)])


class DeadEnd(Check):
    code, severity = "dead-end", "info"
    title = "Dead ends"
    why = "These pages give visitors no way on."

    def run(self, graph: Graph) -> Iterator[Finding]:
        for page in graph.pages:
            if (
                page.depth is not None
                and not page.trouble
                and not _leads_on(page)
                and page.is_content
                and not page.is_shell
            ):
                message = "It links to no other page of the site. Give visitors a way on."
                yield self.finding(page.url, message, [Source.at(page)])


def _leads_on(page: Asset) -> bool:
    for link in page.outgoing:
        if link.followable and (end := link.target.final).internal and end.twins[0] != page:
            return True
    return False


class DuplicatePage(Check):
    code, severity = "duplicate-page", "info"
    title = "Duplicate pages"
    why = "Identical pages compete with each other in search results."
    needs_whole_site = True

    def run(self, graph: Graph) -> Iterator[Finding]:
        digests = sorted(page.digest or 0 for page in graph.pages)  # far smaller than a mapping of all pages
        copies: dict[int, list[Asset]] = {one: [] for one, following in pairwise(digests) if one == following}
        traps = {graph.site.family_of(trap.pattern) for trap in graph.crawl_traps}
        for page in graph.pages if copies else ():
            # crawl-trap speaks for a page in a trap.
            if (digest := page.digest or 0) in copies and not (traps and graph.site.family_of(page.pattern) in traps):
                copies[digest].append(page)
        for pages in copies.values():
            alike = [page for page in pages if page.meant_for_index and not page.trouble and not page.is_shell]
            alike = [page for page in alike if not page.asks_for_password]  # a login stands in for any page
            alike.sort(key=lambda page: (not page.listed, page.depth is None, page.depth, len(page.url)))
            for page in alike[1:]:
                message = f"It is the same as {alike[0].url}. Redirect it there, or name that as its canonical."
                yield self.finding(page.url, message, [Source.at(page)])


PLUGINS = (DeepPage, DeadEnd, DuplicatePage)
