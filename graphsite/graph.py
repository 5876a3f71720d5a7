"""The graph that users hold."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack

from graphsite import checks, query, tables, urls
from graphsite.analysis.coverage import Coverage
from graphsite.analysis.twins import main_pages
from graphsite.errors import UnknownAssetError, UsageError
from graphsite.model.asset import Asset
from graphsite.model.registry import SITEMAP, Plugin, Registry, reads_body
from graphsite.model.relation import Relation
from graphsite.model.selection import Assets, Relations, Tabular
from graphsite.model.site import Site
from graphsite.options import CrawlOptions, FilePath, Options
from graphsite.plugins import basic, css, feeds, html
from graphsite.store.store import Store
from graphsite.targets import site_for

if TYPE_CHECKING:
    import networkx as nx

    from graphsite.crawler.crawler import Crawler
    from graphsite.reports.drawing import Drawing

BUILT_IN = (*basic.PLUGINS, *css.PLUGINS, *html.PLUGINS, *feeds.PLUGINS, *checks.PLUGINS)


class AssetGraph(Tabular):
    """A website, or a built site's folder, as typed assets joined by typed relations.

    Making one requests nothing: `load_assets` and `populate` do. `graphsite.crawl` is the short way.
    """

    def __init__(self, target: FilePath, **options: Unpack[CrawlOptions]) -> None:
        self._options = Options(options)
        self._store = Store(site_for(target, self._options), Registry())
        self.register(*BUILT_IN)

    @classmethod
    def _of(cls, store: Store, options: Options) -> Self:
        graph = cls.__new__(cls)
        graph._store, graph._options = store, options
        return graph

    @cached_property
    def _crawler(self) -> "Crawler":
        from graphsite.crawler.crawler import Crawler

        return Crawler(self._store, self._options)

    @contextmanager
    def _crawling(self) -> Iterator["Crawler"]:
        from graphsite.reports.progress import progress

        with progress(self._options.progress) as watcher, self._crawler.session(watcher):
            yield self._crawler

    def register(self, *plugins: Plugin) -> Self:
        """Add asset types, relation types and checks to this graph, each in place of any of the same name.

        The next load reads again those loaded assets that a new asset type might claim.
        """
        store = self._store
        for plugin in plugins:
            store.registry.add(plugin)
        if store.records and (added := [plugin for plugin in plugins if issubclass(plugin, Asset)]):
            related = {base.__name__ for plugin in added for base in plugin.__mro__}
            related |= {name for name, kind in store.registry.asset_types.items() if not reads_body(kind)}
            loaded = (item for item in enumerate(store.records) if item[1].succeeded)
            self._crawler.stale.update(asset for asset, record in loaded if record.type in related)
        store.forget_derived()
        return self

    def load_assets(self, *references: str, as_sitemap: bool = False) -> Assets:
        """Load these URLs or paths, through their redirects. What they refer to appears, unloaded."""
        addresses = [urls.resolve(self.site.prefix, reference) for reference in references]
        for reference, url in zip(references, addresses, strict=True):
            if url in (urls.INVALID, urls.OTHER_SCHEME):
                raise UsageError(f"{reference!r} is not an http(s) URL or a path")
        with self._crawling() as crawler:
            crawler.load(addresses, SITEMAP if as_sitemap else frozenset())
        return Assets(self._store, [self._store.ids[url] for url in addresses])

    def populate(self, follow_relations: query.Query | Callable[[Relation], bool] | None = None) -> Self:
        """Follow relations from the seeds and from all that is loaded, until nothing is left to load.

        `follow_relations` narrows which. Other origins are requested only with `external=True`, or if a
        query asks about `crossorigin`. After Ctrl-C the graph is usable, and another call carries on.
        """
        follow, external = follow_relations, False
        if follow is not None and not callable(follow):
            external, follow = "crossorigin" in follow, query.view_test(self._store, Relation, follow)
        with self._crawling() as crawler:
            crawler.populate(follow, follow is None or follow(self._link_to_root()), external)
        return self

    def _link_to_root(self) -> Relation:
        """The root is a seed if a link to it would be followed; a query for sitemaps alone loads no page."""
        from graphsite.store.details import pack
        from graphsite.store.record import Record

        store = Store(self.site, self._store.registry)
        kinds = bytes([store.kind_of("HtmlAnchor")])
        record = Record(200, "Html", details=pack({"href": [self.root], "line": [1]}, compress=False))
        store.put(store.intern(self.root), record, store.intern_all([self.root]), kinds)
        return store.relation(0)

    def find_assets(self, where: query.Query | None = None, /, **fields: Any) -> Assets:
        """Return the assets whose fields match, by URL.

        A value is plain, a list or set (any of), a compiled regex or a callable.
        """
        return Assets(self._store, query.find_assets(self._store, {**(where or {}), **fields}))

    def find_relations(self, where: query.Query | None = None, /, **fields: Any) -> Relations:
        """As `find_assets`. `source` and `target` also take an asset, a URL or a nested query."""
        return Relations(self._store, query.find_relations(self._store, {**(where or {}), **fields}))

    def __getitem__(self, reference: str) -> Asset:
        asset = self.get(reference)
        if asset is None:
            raise UnknownAssetError(f"the graph has no asset at {reference!r}")
        return asset

    def get(self, reference: str) -> Asset | None:
        number = self._store.ids.get(query.absolute(self._store, reference))
        return None if number is None else self._store.asset(number)

    def __contains__(self, reference: object) -> bool:
        url = reference.url if isinstance(reference, Asset) else reference
        return isinstance(url, str) and self.get(url) is not None

    def __iter__(self) -> Iterator[Asset]:
        return iter(self.find_assets())

    def __len__(self) -> int:
        return len(self._store.urls)

    @property
    def site(self) -> Site:
        return self._store.site

    @property
    def root(self) -> str:
        """The URL that the crawl starts from, after its own redirects."""
        return self.site.root

    @property
    def pages(self) -> Assets:
        """The site's pages that answer 200, with one standing for each group of twins."""
        return Assets(self._store, self._store.derived(main_pages))

    @property
    def complete(self) -> bool:
        return not self.incomplete_because

    @property
    def incomplete_because(self) -> list[str]:
        return list(self._store.derived(Coverage).incomplete_because)

    @property
    def unread_sitemaps(self) -> dict[Asset, str]:
        """Each sitemap that could not be read whole, with the reason."""
        unread = self._store.derived(Coverage).unread_sitemaps
        return {self._store.asset(sitemap): reason for sitemap, reason in unread.items()}

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """Return a copy as a MultiDiGraph keyed by URL, with `type` and the other plain fields as attributes."""
        import networkx as nx

        store, names = self._store, [name for name in tables.ASSET_COLUMNS if name != "pagerank"]
        network: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        # Without None, which networkx cannot write to a file.
        for url, *values in tables.asset_rows(store, store.in_url_order, names):
            network.add_node(url, **{k: v for k, v in zip(names[1:], values, strict=True) if v is not None})
        for source, target, kind, href, fragment, text, line, nofollow, _ in tables.relation_rows(
            store, query.find_relations(store, {})
        ):
            data = {"type": kind, "href": href, "text": text, "nofollow": nofollow}
            if line is not None:
                data["line"] = line
            if fragment is not None:
                data["fragment"] = fragment
            network.add_edge(source, target, **data)
        return network

    def draw(self, *, around: str | Asset | None = None, section: str = "", fold: bool | None = None) -> "Drawing":
        """Return a picture of the site, of the `section` under a path, or of the links `around` one page.

        A large site is folded into counts for each section and click depth; `fold` overrides that choice.
        """
        from graphsite.reports.drawing import draw

        return draw(self, around, section, fold)

    def export(self, path: FilePath, format: str | None = None) -> list[str]:
        """Write graphml, gexf, csv or parquet; by default, as the name's extension says. Return the files written."""
        from graphsite.reports.export import export

        return export(self, path, format)

    def save(self, path: FilePath) -> None:
        """Write the graph to a crawl file, which `graphsite.open` reads."""
        from graphsite.store.crawl_file import CrawlFile

        with CrawlFile.for_writing(path, self.site) as file:
            file.replace_with(self._store)

    def __repr__(self) -> str:
        store = self._store
        return f"<AssetGraph {self.root}: {len(store.urls):,} assets, {store.relation_count:,} relations>"
