"""RSS and Atom."""

import re
from collections.abc import Iterator
from datetime import datetime
from io import BytesIO
from typing import Any, ClassVar

from graphsite.plugin import (
    UNREADABLE,
    Fact,
    Facts,
    Link,
    Part,
    Problem,
    Relation,
    Response,
    SitemapReference,
    parse_date,
    urls,
)
from graphsite.plugins.basic import Xml, root_element

_MARKS = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<(/?)(?:[\w.-]+:)?(item|entry|rss|feed|RDF|link)(?:[\s/][^<>]*+)?>", re.S
)
# feedparser decodes links twice, so it would turn a=1&amp;b;c=3 into a=1&bc=3. This keeps its hands off.
_AMPERSAND = "\U0010fffd"


class _FeedLink(Relation):
    lists_page = True
    lastmod = Fact[datetime | None](convert=parse_date)


class RssItemLink(_FeedLink):
    """The page of an RSS item."""


class AtomEntryLink(_FeedLink):
    """The page of an Atom entry."""


class FeedEnclosure(Relation):
    """An entry's attachment, such as a podcast's audio."""


class _Feed(Xml):
    is_feed = True
    title = Fact[str | None]()
    _entry_type: ClassVar[type[Relation]]

    @classmethod
    def read(cls, response: Response) -> Iterator[Part]:
        import feedparser

        from graphsite.plugins.xml_repair import repair

        document, lines, is_whole = _whole_entries(repair(response))
        if not is_whole:
            yield Problem(UNREADABLE, "The feed is cut short")
        # A stream, since it takes bytes for a file name.
        stream = BytesIO(re.sub(rb"&amp;|&#38;", _AMPERSAND.encode(), document))
        try:
            feed = feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
        except Exception as error:  # its lenient parser raises all sorts on bad input
            yield Problem(UNREADABLE, f"The feed cannot be parsed ({type(error).__name__})")
            return
        yield Facts(title=_text(feed.feed.get("title")))
        if len(feed.entries) < len(lines):
            yield Problem(UNREADABLE, "Some of the feed's entries cannot be parsed")
        is_sitemap = SitemapReference.__name__ in response.incoming_types
        for number, entry in enumerate(feed.entries):
            line = lines[number] if number < len(lines) else None
            if href := _text(_page_of(entry, is_sitemap)):
                # Plain dict lookups: feedparser's own would warn about falling back from one date to the other.
                date = _text(dict.get(entry, "updated") or dict.get(entry, "published"))
                yield Link(cls._entry_type, href, text=_text(entry.get("title")), line=line, lastmod=date)
            for link in entry.get("links", ()):
                if link.get("rel") == "enclosure" and (href := _text(link.get("href"))):
                    yield Link(FeedEnclosure, href, line=line)


class Rss(_Feed):
    _entry_type = RssItemLink

    @classmethod
    def accepts(cls, response: Response) -> bool:
        root = root_element(response)
        return root == "rss" or (root == "rdf" and b"purl.org/rss/" in response.peek(4096))


class Atom(_Feed):
    _entry_type = AtomEntryLink

    @classmethod
    def accepts(cls, response: Response) -> bool:
        return root_element(response) == "feed"


def _text(value: Any) -> str | None:
    return value.replace(_AMPERSAND, "&").strip() or None if isinstance(value, str) else None


def _page_of(entry: Any, is_sitemap: bool) -> Any:
    """Take the first alternate link that is a page; failing that, an id that is a permalink.

    A feed that is offered as a sitemap is there to name pages, so any id that is a web address will do.
    """
    links = [link for link in entry.get("links", ()) if link.get("rel") == "alternate" and link.get("href")]
    links.sort(key=lambda link: "html" not in str(link.get("type")))
    if links:
        return links[0]["href"]
    return entry.get("id") if (entry.get("guidislink") or is_sitemap) and urls.normalise(str(entry.get("id"))) else None


def _whole_entries(document: bytes) -> tuple[bytes, list[int], bool]:
    """Return the feed up to its last whole entry, the line of each entry's link, and whether that is all."""
    lines: list[int] = []
    line, counted, entry_line, link_line, end = 1, 0, 0, 0, 0
    for mark in _MARKS.finditer(document):
        closing, name = mark.groups()
        line, counted = line + document.count(b"\n", counted, mark.start()), mark.start()
        if name in (b"item", b"entry") and closing:
            lines.append(link_line or entry_line)
            end = mark.end()
        elif name in (b"item", b"entry"):
            entry_line, link_line = line, 0
        elif name == b"link":
            if b"rel=" not in mark[0] or b"alternate" in mark[0]:
                link_line = link_line or line
        elif name and (closing or mark[0].endswith(b"/>")):
            return document[: mark.end()], lines, True
    return document[:end], lines, False


PLUGINS = (Rss, Atom, RssItemLink, AtomEntryLink, FeedEnclosure)
