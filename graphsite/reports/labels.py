"""How pages and findings are named for people who look rather than grep."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from graphsite.model.site import NO_ADDRESS, Site
from graphsite.reports.text import short

_NOT_ASCII = re.compile(r"(?:%[89A-Fa-f][0-9A-Fa-f])+")


class Topic(NamedTuple):
    title: str
    why: str


_TOPICS = {
    "broken-link": Topic("Broken links", "Visitors who follow these get an error. Correct or remove each link."),
    "broken-fragment": Topic(
        "Links to missing anchors", "The page opens, but not at the place that the link promises."
    ),
    "sitemap-unreadable": Topic("Unreadable sitemaps", "Search engines cannot learn of the pages that these list."),
    "sitemap-broken": Topic("Broken sitemap entries", "The sitemap sends search engines to pages that do not work."),
    "orphan": Topic("Orphan pages", "Nobody can click through to these. Link to them, or retire them."),
    "mixed-content": Topic("Insecure resources", "Browsers block, or warn of, http resources on an https page."),
    "invalid-url": Topic("Invalid addresses", "A browser cannot follow these links at all."),
    "bad-canonical": Topic("Bad canonicals", "These pages point search engines at a page that cannot be indexed."),
    "redirect-chain": Topic("Redirect chains", "Each hop slows visitors down. Link to the final address."),
    "not-in-sitemap": Topic("Pages missing from the sitemap", "Search engines find these late, or not at all."),
    "hreflang-not-returned": Topic("One-way translations", "Search engines ignore an hreflang that is not returned."),
    "sitemap-invalid": Topic("Invalid sitemaps", "Search engines may skip what breaks the sitemap protocol."),
    "sitemap-redirect": Topic("Redirects in the sitemap", "A sitemap should list each page's final address."),
    "sitemap-noindex": Topic("Noindex pages in the sitemap", "The sitemap offers pages that ask not to be indexed."),
    "sitemap-non-canonical": Topic("Copies in the sitemap", "The sitemap lists pages that name another as canonical."),
    "sitemap-blocked": Topic("Blocked pages in the sitemap", "The sitemap offers pages that robots.txt forbids."),
    "redirected-link": Topic("Redirected links", "These work, but a link to the new address is quicker."),
    "duplicate-page": Topic("Duplicate pages", "Identical pages compete with each other in search results."),
    "deep-page": Topic("Deep pages", "Few visitors, and few crawlers, click this far."),
    "dead-end": Topic("Dead ends", "These pages give visitors no way on."),
    "unverified-link": Topic("Unverified links", "The other site refused or did not answer. Try these in a browser."),
}


def topic(code: str) -> Topic:
    """A plugin's check goes by its code."""
    return _TOPICS.get(code) or Topic(code.replace("-", " ").capitalize(), "")


def rank(code: str) -> int:
    """Among findings of one severity, the lower is the more pressing."""
    return [*_TOPICS, code].index(code)


def site_name(site: Site) -> str:
    if site.prefix == NO_ADDRESS:
        return site.folder or "/"
    return site.prefix.partition("://")[2].removesuffix("/")


def label(url: str, origin: str) -> str:
    """Return a path for the site's own URLs, with letters outside ASCII as themselves."""
    text = url[len(origin) :] if url.startswith(origin + "/") else short(url)
    return _NOT_ASCII.sub(_letters, text) if "%" in text else text


def _letters(escapes: re.Match[str]) -> str:
    letters = unquote(escapes[0])
    return letters if letters.isprintable() and "\ufffd" not in letters else escapes[0]


def link(url: str) -> str | None:
    """Return the URL if a browser may be sent to it."""
    return url if url.startswith(("http://", "https://")) and not url.startswith(NO_ADDRESS) else None
