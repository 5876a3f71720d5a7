"""The calls that most programs need."""

import logging
import os
from collections.abc import Iterable
from datetime import UTC, date, datetime
from itertools import chain
from typing import Unpack

from graphsite.analysis.coverage import Coverage
from graphsite.errors import CrawlFileError, CrawlInterrupted, UsageError
from graphsite.graph import BUILT_IN, AssetGraph
from graphsite.model.registry import Plugin, Registry
from graphsite.model.selection import Assets, Relations
from graphsite.options import CrawlOptions, FilePath, Options
from graphsite.plugins import sitemaps
from graphsite.store.store import Store
from graphsite.targets import sitemap_file_site

_SHAPE_A_CRAWL = ("external", "exclude_regex", "max_depth", "max_pages", "ignore_robots", "base_url")


def crawl(
    target: FilePath, *, save: FilePath | None = None, plugins: Iterable[Plugin] = (), **options: Unpack[CrawlOptions]
) -> AssetGraph:
    """Crawl a site or read a folder, with every built-in plugin; or open a saved crawl.

    With `save`, the crawl is written to that file as it goes, resumed if it was interrupted, and refreshed if
    it had finished. Ctrl-C raises `CrawlInterrupted`, a KeyboardInterrupt that holds the graph so far.
    """
    if os.path.isfile(target):
        graph = _reopen(target, plugins, options)
        if save is not None:
            graph.save(save)
        return graph
    graph = sitemaps.extend_with_sitemaps(AssetGraph(target, **options)).register(*plugins)
    try:
        if save is None:
            return graph.populate()
        from graphsite.saving import crawl_into

        crawl_into(graph, save)
    except KeyboardInterrupt:
        raise CrawlInterrupted(graph) from None
    return graph


def open(path: FilePath, *, plugins: Iterable[Plugin] = ()) -> AssetGraph:
    """Open a saved crawl: the last finished one in the file, or else as much of the first as there is."""
    from graphsite.store.crawl_file import DRAFT, FINISHED, CrawlFile

    registry = built_in_registry(plugins)
    with CrawlFile.for_reading(path) as file:
        store = file.read(FINISHED, registry) or file.read(DRAFT, registry)
    if store is None:
        raise CrawlFileError(f"{os.fspath(path)} holds no crawl yet")
    return AssetGraph._of(store, Options({}))


def built_in_registry(plugins: Iterable[Plugin] = ()) -> Registry:
    registry = Registry()
    for plugin in (*BUILT_IN, *sitemaps.PLUGINS, *plugins):
        registry.add(plugin)
    return registry


def _reopen(path: FilePath, plugins: Iterable[Plugin], given: CrawlOptions) -> AssetGraph:
    """Open a saved crawl, and apply those options that need no request."""
    from graphsite.crawler.known import import_known

    options, graph = Options(given), open(path, plugins=plugins)
    if unused := [f"--{name.replace('_', '-')}" for name in _SHAPE_A_CRAWL if given.get(name)]:
        logging.getLogger("graphsite").warning("A saved crawl is read as it is, without %s", ", ".join(unused))
    for entry in options.entries:
        if entry not in graph or not graph[entry].final.is_page:
            raise UsageError(f"--entry {entry} is not a page of the saved crawl")
    graph.site.entries, graph._options = options.entries or graph.site.entries, options
    import_known(graph.site, options.known)
    for url in graph.site.known:
        graph._store.intern(url)
    graph._store.forget_derived()
    return graph


class SitemapEntries(Relations):
    """The first entry for each page that a site's sitemaps list."""

    #: Why some may be missing.
    incomplete_because: tuple[str, ...] = ()

    @property
    def complete(self) -> bool:
        return not self.incomplete_because

    @property
    def sitemaps(self) -> Assets:
        return Assets(self._store, list(self._store.sitemaps))

    @property
    def urls(self) -> list[str]:
        return [self._store.urls[self._store.targets[row]] for row in self._numbers]


def sitemap_entries(
    target: FilePath | AssetGraph, *, since: date | None = None, **options: Unpack[CrawlOptions]
) -> SitemapEntries:
    """Return what the sitemaps list, fetching no pages. The target may also be a graph or a sitemap file.

    With `since`, only entries whose lastmod is then or later.
    """
    graph = target if isinstance(target, AssetGraph) else _read_sitemaps(target, options)
    store, settings = graph._store, Options(options)
    site, table = store.site, store.trait_table("lists_page")
    rows: Iterable[int] = chain.from_iterable(store.where(store.records[one].rows, table) for one in store.sitemaps)
    if since is not None:
        start = since if isinstance(since, datetime) else datetime(since.year, since.month, since.day)
        start = start if start.tzinfo else start.replace(tzinfo=UTC)
        rows = (row for row in rows if (lastmod := getattr(store.relation(row), "lastmod", None)) and lastmod >= start)
    # A section's list leaves out the rest of its origin; a sitemap that was asked for by name is given whole.
    is_section = not site.sitemap and site.prefix != site.origin + "/"
    if is_section or settings.excluded or settings.max_depth is not None:

        def is_wanted(url: str) -> bool:
            return (not is_section or site.contains(site.respelled(url))) and settings.admits(url)

        rows = (row for row in rows if is_wanted(store.urls[store.targets[row]]))
    entries = SitemapEntries(store, store.first_to_each_target(rows))
    entries.incomplete_because = tuple(store.derived(Coverage).sitemap_gaps)
    return entries


def _read_sitemaps(target: FilePath, given: CrawlOptions) -> AssetGraph:
    if not os.path.isfile(target):
        graph = sitemaps.extend_with_sitemaps(AssetGraph(target, **given))
    elif _is_database(target):
        return open(target)
    else:
        # The sitemaps that a local index names may well be on the web.
        options = Options(given | {"ignore_robots": True, "external": True})
        graph = AssetGraph._of(Store(sitemap_file_site(os.fspath(target), options), built_in_registry()), options)
    with graph._crawling() as crawler:
        crawler.read_sitemaps()
    return graph


def _is_database(path: FilePath) -> bool:
    from graphsite.fetch.folder import Folder
    from graphsite.model.response import Response

    return Response("", Folder("").chunks(os.fspath(path))).peek(16) == b"SQLite format 3\0"
