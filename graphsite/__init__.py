"""A website as a graph of typed assets joined by typed relations.

>>> graph = graphsite.crawl("https://example.com")  # doctest: +SKIP
>>> graphsite.find_orphans(graph)  # doctest: +SKIP
"""

from importlib import import_module

TYPE_CHECKING = False  # importing typing for this would take longer than all the rest
if TYPE_CHECKING:
    from typing import Any

    from graphsite.analysis.changes import diff as diff
    from graphsite.api import crawl as crawl
    from graphsite.api import open as open
    from graphsite.api import sitemap_entries as sitemap_entries
    from graphsite.errors import CrawlInterrupted as CrawlInterrupted
    from graphsite.errors import GraphsiteError as GraphsiteError
    from graphsite.graph import AssetGraph as AssetGraph
    from graphsite.harvesting import harvest as harvest
    from graphsite.many import crawl_many as crawl_many
    from graphsite.plugins.sitemaps import extend_with_sitemaps as extend_with_sitemaps
    from graphsite.report import audit as audit
    from graphsite.report import find_islands as find_islands
    from graphsite.report import find_orphans as find_orphans

__version__ = "0.1.0"

# Each name's module is imported on first use, so that `import graphsite` and `--help` are instant.
_HOMES = {
    "AssetGraph": "graph",
    "CrawlInterrupted": "errors",
    "GraphsiteError": "errors",
    "audit": "report",
    "crawl": "api",
    "crawl_many": "many",
    "diff": "analysis.changes",
    "extend_with_sitemaps": "plugins.sitemaps",
    "find_islands": "report",
    "find_orphans": "report",
    "harvest": "harvesting",
    "open": "api",
    "sitemap_entries": "api",
}

if not TYPE_CHECKING:
    __all__ = [name for name in _HOMES if name != "open"]  # a star import must not hide the built-in

    def __getattr__(name: str) -> "Any":
        if name in ("errors", "plugin", "publish"):
            return import_module(f"graphsite.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'graphsite' has no attribute {name!r}")
        return getattr(import_module(f"graphsite.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "errors", "plugin", "publish"]
