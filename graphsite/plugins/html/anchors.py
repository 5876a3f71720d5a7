"""A page's anchors."""

from itertools import repeat
from operator import attrgetter
from typing import Any

import turbohtml
from turbohtml import Element

from graphsite.plugin import Links, Region
from graphsite.plugins.html import relations as types
from graphsite.plugins.html.landmarks import main_of, navigation_in

#: Search engines treat all three alike.
_NOFOLLOW = frozenset({"nofollow", "ugc", "sponsored"})
_MAY_BE_NOFOLLOW = 'a[rel]:is([rel*="nofollow" i], [rel*="ugc" i], [rel*="sponsored" i])'
_METHOD_ATTRIBUTES = tuple(
    f"data-{name}method" for name in ("", "turbo-", "ajax-", "http-", "request-", "link-", "action-")
)
_HAS_METHOD = ", ".join(f"a[{name}]" for name in _METHOD_ATTRIBUTES)
#: Links to the next page, or to a translation, lead somewhere else on every page, so no repetition gives them away.
_STEPS = "a:is([accesskey], [rel=prev], [rel=next], [rel=up], [hreflang][rel=alternate])"
_LEADS_AWAY = 'a[href]:not([href^="#"])'

_text_of, _line_of = attrgetter("text"), attrgetter("source_line")


def anchors_of(document: turbohtml.Document) -> Links:
    """Anchors are most of any page's links, so they are gathered a column at a time."""
    anchors = document.select("a")
    hrefs: list[Any] = list(map(Element.attr, anchors, repeat("href")))
    if None in hrefs:
        pairs = [(a, a.attr("xlink:href") if href is None else href) for a, href in zip(anchors, hrefs, strict=True)]
        anchors = [anchor for anchor, href in pairs if href is not None]
        hrefs = [href for _, href in pairs if href is not None]
    texts = list(map(str.strip, map(_text_of, anchors)))
    if not all(texts):
        texts = [text or _label(anchor) for text, anchor in zip(texts, anchors, strict=True)]
    lines = list(map(_line_of, anchors))
    if not all(lines):  # the parser reopens an unclosed anchor in each following block, and gives the copies no line
        lines = [anchor.source_line or _line_near(anchor) for anchor in anchors]
    unfollowed = set(filter(is_nofollow, document.select(_MAY_BE_NOFOLLOW)))
    nofollow = list(map(unfollowed.__contains__, anchors)) if unfollowed else None
    columns = {"text": texts, "line": lines, "region": _regions(document, anchors), **_methods(document, anchors)}
    return Links(types.HtmlAnchor, hrefs, nofollow=nofollow, **columns)


def _regions(document: turbohtml.Document, anchors: list[Element]) -> list[int]:
    """Later marks override earlier ones. Where a page marks its main content, the rest is taken for layout."""
    main = main_of(document)
    # Plain numbers, which are turned into JSON several times as fast as an enum's members.
    regions = dict.fromkeys(anchors, int(Region.NAVIGATION if main else Region.UNMARKED))

    def mark(elements: list[Element], region: int) -> None:
        if elements:
            regions.update(zip(elements, repeat(int(region))))

    if main:
        mark(main.select("a"), Region.MAIN)
    else:
        mark(document.select("p a"), Region.PARAGRAPH)
    for tag in ("h2", "h3"):
        links = [link for heading in document.select(tag) for link in heading.select(_LEADS_AWAY)]
        mark([link for link in links if regions.get(link) != Region.NAVIGATION], Region.HEADLINE)
    mark(document.select(_STEPS), Region.NAVIGATION)
    for block in navigation_in(document):  # only the whole document has an index of its tags
        if not main or main in block.ancestors:
            mark(block.select("a"), Region.NAVIGATION)
    return list(regions.values())[: len(anchors)]  # anchors without an href were added at the end


def _methods(document: turbohtml.Document, anchors: list[Element]) -> dict[str, Any]:
    """Frameworks mark a link that their script sends as a POST or DELETE with data-method, or a name like it."""
    if not document.select_one(_HAS_METHOD):
        return {}
    return {"method": [next(filter(None, map(anchor.attr, _METHOD_ATTRIBUTES)), None) for anchor in anchors]}


def _label(anchor: Element) -> str:
    image = anchor.select_one("img[alt]")
    return (image and image.attr("alt")) or anchor.attr("aria-label") or anchor.attr("title") or ""


def _line_near(element: Element) -> int | None:
    return next((ancestor.source_line for ancestor in element.ancestors if ancestor.source_line), None)


def is_nofollow(element: Element) -> bool:
    rel = element.attr("rel")
    return rel is not None and not _NOFOLLOW.isdisjoint(rel.lower().replace(",", " ").split())
