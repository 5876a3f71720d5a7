"""The built-in checks on links and pages. Those on sitemaps come with the sitemap plugin."""

from graphsite.analysis.orphans import Orphans
from graphsite.checks import fragments, links, pages

PLUGINS = (Orphans, fragments.BrokenFragment, *links.PLUGINS, *pages.PLUGINS)
