"""Runs checks, and leaves out what nobody would act on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import IntEnum
from functools import cache

from graphsite.model.check import Check
from graphsite.model.finding import CrawlTrap, Finding, Orphan, Source, sorted_sources
from graphsite.model.graph import Graph

#: This many utility pages are enough to find the template that writes a link.
_UTILITY_SHOWN = 3


class _Standing(IntEnum):
    """How much a link on a page matters, most first."""

    CONTENT = 0
    #: A noindex page at a plain address: somebody wrote it, and it may have links of its own to mend.
    WRITTEN = 1
    #: A view or a copy of another page.
    COPY = 2
    #: Such a view that also tells crawlers to follow none of its links, as a CMS's tools do.
    TOOL = 3
    UNREACHED = 4


def run_checks(graph: Graph, checks: Iterable[Check]) -> list[Finding]:
    """Return one finding for each code and URL, with its visits."""
    found: dict[str, dict[str, Finding]] = defaultdict(dict)
    for check in checks:
        for finding in check.run(graph):
            by_url = found[finding.code]
            first = by_url.setdefault(finding.url, finding)
            if first is not finding:
                by_url[finding.url] = replace(first, sources=sorted_sources(first.sources + finding.sources))
    sifter = _Sifter(graph)
    kept = filter(None, (sifter.sift(finding) for by_url in found.values() for finding in by_url.values()))
    return [_with_visits(graph, finding) for finding in kept] if graph.site.known else list(kept)


def _with_visits(graph: Graph, finding: Finding) -> Finding:
    asset = graph.get(finding.url) if finding.visits is None and finding.url.startswith("http") else None
    return finding if asset is None or asset.visits is None else replace(finding, visits=asset.visits)


class _Sifter:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._standing = cache(self._standing_of)

    def sift(self, finding: Finding) -> Finding | None:
        """Drop the sources that only repeat others, and a finding that only unreached utility pages cause."""
        if isinstance(finding, Orphan | CrawlTrap):
            return finding
        by_standing = defaultdict(list)
        for source in finding.sources:
            is_link = source.type not in (None, "File", "Imported")
            by_standing[self._standing(source.url) if is_link else _Standing.CONTENT].append(source)
        best = min(by_standing, default=_Standing.CONTENT)
        if best <= _Standing.WRITTEN and len(by_standing) < 2:
            return finding
        if best == _Standing.UNREACHED or (best == _Standing.TOOL and finding.severity != "error"):
            return None
        kept = by_standing[best] if best <= _Standing.WRITTEN else _a_few(by_standing[best])
        if best == _Standing.CONTENT:
            kept += _a_few(by_standing[_Standing.WRITTEN])
        return replace(
            finding, severity="info" if best == _Standing.TOOL else finding.severity, sources=sorted_sources(kept)
        )

    def _standing_of(self, url: str) -> _Standing:
        page = self._graph.get(url)
        if page is None or not page.is_page or getattr(page, "is_content", True):
            return _Standing.CONTENT
        if page.file or page.listed or url in self._graph.site.known:
            return _Standing.CONTENT
        if page.depth is None:
            return _Standing.UNREACHED
        if page.refreshes_to or (page.noindex and "?" not in url and page.canonical in (None, url)):
            return _Standing.WRITTEN
        return _Standing.TOOL if page.nofollow else _Standing.COPY


def _a_few(sources: list[Source]) -> list[Source]:
    return sorted(sources, key=lambda source: len(source.url))[:_UTILITY_SHOWN]
