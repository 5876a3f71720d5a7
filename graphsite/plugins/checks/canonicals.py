"""Checks on the other versions that a page names: its canonical and its translations."""

from collections import defaultdict
from collections.abc import Iterator

from graphsite.plugin import Asset, Check, Finding, Graph, Relation, hreflang, urls
from graphsite.plugins.checks.outside import why_unverified
from graphsite.plugins.html.indexing import CONFLICTING_CANONICALS
from graphsite.plugins.html.relations import HtmlAlternate, HtmlCanonical
from graphsite.plugins.html.resources import Document


def _names_other_canonical(asset: Asset) -> bool:
    """An address that differs only in the case of an escape is the asset's own."""
    canonical = asset.raw("canonical")
    if not canonical or canonical == asset.url:
        return False
    return urls.with_upper_case_escapes(canonical) != urls.with_upper_case_escapes(asset.url)


def _with_differing_canonical(graph: Graph) -> list[Asset]:
    return [asset for asset in graph if (canonical := asset.raw("canonical")) and canonical != asset.url]


def copies_by_canonical(graph: Graph) -> list[Asset]:
    return list(filter(_names_other_canonical, graph.derived(_with_differing_canonical)))


class BadCanonical(Check):
    code = "bad-canonical"
    concerns_spelling = True
    title = "Bad canonicals"
    why = "Search engines disregard a canonical that cannot be indexed, and canonicals that disagree."

    def run(self, graph: Graph) -> Iterator[Finding]:
        for page in dict.fromkeys([*graph.derived(_with_differing_canonical), *graph.find_assets(problems=bool)]):
            is_judged = isinstance(page, Document) or (page.is_page and page.status == 200 and page.twins[0] == page)
            if is_judged and (message := _describe(graph, page)):
                causes = (link for link in page.outgoing if isinstance(link, HtmlCanonical))
                yield self.finding(page.url, message, causes)


def _describe(graph: Graph, page: Asset) -> str | None:
    for problem in page.problems:
        if problem.code == CONFLICTING_CANONICALS:
            return f"It names {problem.message} as its canonical, so none of them holds. Name only one."
    canonical = page.raw("canonical")
    if not canonical or canonical == page.url or canonical not in graph:
        return None
    fault = None if why_unverified(graph, graph[canonical]) else _fault(page, graph[canonical])
    return fault and f"Its canonical, {canonical}, {fault}. Name a page that is indexable and its own canonical."


def _fault(page: Asset, canonical: Asset) -> str | None:
    if canonical.broken:
        return f"is broken ({canonical.failure})"
    if onward := canonical.final if canonical.redirects else getattr(canonical, "refreshes_to", None):
        return f"redirects to {onward.url}"
    if getattr(canonical, "noindex", False) and not page.noindex:
        return "is noindex"
    return f"points on to {canonical.raw('canonical')}" if _names_other_canonical(canonical) else None


class HreflangInvalid(Check):
    code = "hreflang-invalid"
    title = "Invalid hreflang codes"
    why = "Search engines ignore a translation whose language or region code they do not know."

    def run(self, graph: Graph) -> Iterator[Finding]:
        invalid: dict[Asset, list[Relation]] = defaultdict(list)
        for link in graph.find_relations(type=HtmlAlternate, hreflang=lambda code: code and hreflang.fault(code)):
            if link.source.twins[0] == link.source:
                invalid[link.source].append(link)
        for page, links in invalid.items():
            codes = dict.fromkeys(link.raw("hreflang") for link in links)
            faults = "; ".join(f"{code!r}, as {hreflang.fault(code)}" for code in codes)
            yield self.finding(page.url, f"Search engines ignore the hreflang {faults}. Correct the code.", links)


class HreflangNotReturned(Check):
    code = "hreflang-not-returned"
    title = "One-way translations"
    why = "Search engines ignore an hreflang that is not returned."

    def run(self, graph: Graph) -> Iterator[Finding]:
        named: dict[tuple[Asset, Asset], list[Relation]] = defaultdict(list)
        for relation in graph.find_relations(hreflang=bool):
            page = relation.source
            if entry := relation.raw("page"):  # a sitemap speaks for one of its entries
                url = urls.resolve(page.url, entry)
                page = graph[url] if url.startswith("http") and url in graph else page
            named[page.final.twins[0], relation.target.final.twins[0]].append(relation)
        unreturned: dict[Asset, list[Relation]] = defaultdict(list)
        for (page, alternate), relations in named.items():
            was_read = alternate.is_page and alternate.internal and alternate.digest is not None
            if (
                was_read
                and not alternate.trouble
                and (alternate, page) not in named
                and getattr(page, "meant_for_index", False)
            ):
                unreturned[alternate] += relations
        for alternate, relations in unreturned.items():
            message = "It does not name back the pages that name it as an alternate. Add their hreflang links to it."
            yield self.finding(alternate.url, message, relations)


PLUGINS = (BadCanonical, HreflangInvalid, HreflangNotReturned)
