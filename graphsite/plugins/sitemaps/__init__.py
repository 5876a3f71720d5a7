"""robots.txt and sitemaps, and the checks on them."""

from typing import TYPE_CHECKING

from graphsite.plugins.sitemaps import checks, protocol, relations
from graphsite.plugins.sitemaps.text import Robots, TextSitemap
from graphsite.plugins.sitemaps.xml import XmlSitemap, XmlSitemapIndex

if TYPE_CHECKING:
    from graphsite.graph import AssetGraph

# Later types are asked first, so what a file holds outranks what names it.
PLUGINS = (
    *relations.PLUGINS,
    *(TextSitemap, Robots, XmlSitemap, XmlSitemapIndex),
    *(protocol.SitemapInvalid, *checks.PLUGINS),
)


def extend_with_sitemaps(graph: "AssetGraph") -> "AssetGraph":
    """Teach one graph about robots.txt and sitemaps, and return it."""
    return graph.register(*PLUGINS)
