"""A site's sitemap, from a crawl of it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Unpack

import graphsite
from graphsite import urls
from graphsite.errors import PublishError, UsageError
from graphsite.options import CrawlOptions, FilePath, Options, Pattern, compile_patterns
from graphsite.publish.entries import SitemapEntry, spell_changefreq, spell_hreflang, spell_lastmod
from graphsite.publish.writer import WrittenSitemaps, outputs_named, write_sitemaps

if TYPE_CHECKING:
    from graphsite.graph import AssetGraph
    from graphsite.model.asset import Asset
    from graphsite.model.relation import Relation

_BASE_LEVEL = 3


class IncompleteCrawlError(PublishError):
    """The crawl did not cover the site, so a sitemap made from it would drop pages."""


def publish_crawl(
    target: "FilePath | AssetGraph",
    *,
    xml_file: FilePath | None = None,
    txt_file: FilePath | None = None,
    include_regex: Pattern | Iterable[Pattern] | None = None,
    base_priority: float = 0.5,
    priority_increase: float = 0.1,
    **options: Unpack[CrawlOptions],
) -> WrittenSitemaps:
    """Crawl a target, or take a graph, and publish the pages that belong in a search index."""
    from graphsite.model.site import NO_ADDRESS

    # Whatever can be wrong with the call is found before the crawl.
    outputs_named(xml_file, txt_file, gzip=False)
    included, settings = compile_patterns("--include-regex", include_regex), Options(options)
    if not (0 <= base_priority <= 1 and 0 <= priority_increase <= 1):
        raise UsageError("--base-priority and --priority-increase must be from 0.0 to 1.0")
    graph = target if isinstance(target, graphsite.AssetGraph) else graphsite.crawl(target, **options)
    if graph.site.prefix == NO_ADDRESS:
        raise UsageError("a sitemap needs the folder's public address: give it with --base-url")
    if reasons := graph.incomplete_because:
        raise IncompleteCrawlError(f"nothing was published, as the crawl is incomplete: {'; '.join(reasons)}")

    def is_wanted(url: str) -> bool:
        is_included = not included or any(pattern.search(url) for pattern in included)
        is_shallow = settings.max_depth is None or _level(url) <= settings.max_depth
        return is_included and is_shallow and not any(pattern.search(url) for pattern in settings.excluded)

    def priority(url: str) -> float:
        return round(min(1, max(0.1, base_priority + priority_increase * (_BASE_LEVEL - _level(url)))), 2)

    pages = {url: page for url, page in _indexable_pages(graph) if is_wanted(url)}
    old = {entry.target.final: entry for entry in reversed(graphsite.sitemap_entries(graph))}
    in_order = sorted(pages, key=lambda url: (_level(url), url))
    entries = (_entry(url, pages[url], old, priority(url)) for url in in_order)
    return write_sitemaps(entries, xml_file=xml_file, txt_file=txt_file, base_url=graph.site.prefix)


def _level(url: str) -> int:
    return len(urls.segments(url))


def _indexable_pages(graph: "AssetGraph") -> Iterator[tuple[str, "Asset"]]:
    """Yield each page that is reached, listed, or a reached page's canonical or alternate, with its address."""
    landings = {asset.final for asset in graph.find_assets(status=range(300, 400), listed=True)}
    for page in graph.pages:
        is_public = page.depth is not None or any(twin.listed or twin in landings for twin in page.twins)
        is_public = is_public or any(way.annotates and way.source.depth is not None for way in page.incoming)
        if not is_public or not page.indexable or page.raw("canonical") not in (None, page.url):
            continue
        # A page that is only ever linked with tracking parameters is listed without them.
        plain = urls.without_tracking(page.url)
        if plain not in graph or graph[plain] == page:
            yield plain, page


def _entry(url: str, page: "Asset", old: dict["Asset", "Relation"], priority: float) -> SitemapEntry:
    listed = next((old[twin] for twin in page.twins if twin in old), None)
    if listed is None:
        return SitemapEntry(url, page.last_modified, priority=priority)
    alternates = {
        language: address
        for language, href in (listed.raw("alternates") or {}).items()
        if _if_valid(spell_hreflang, language) and (address := urls.normalise(urls.resolve(listed.source.url, href)))
    }
    lastmod = _if_valid(spell_lastmod, listed.raw("lastmod")) or page.last_modified
    return SitemapEntry(url, lastmod, _if_valid(spell_changefreq, listed.raw("changefreq")), priority, alternates)


def _if_valid(spell: Callable[[str], object], value: Any) -> Any:
    """A bad value in the old sitemap is one of the things that a new one is there to mend."""
    with suppress(ValueError):
        return value if value and spell(value) else None
    return None
