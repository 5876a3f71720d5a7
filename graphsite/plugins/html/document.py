"""Reads a page as a browser would."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

import turbohtml
import webencodings
from turbohtml import Element, Namespace

from graphsite.plugin import Base, Facts, Links, Part, Relation, Response, urls
from graphsite.plugins import css
from graphsite.plugins.html import ids, indexing, opt_out, syntax
from graphsite.plugins.html import relations as types
from graphsite.plugins.html.anchors import anchors_of, is_nofollow
from graphsite.plugins.html.images import image_references
from graphsite.plugins.html.parsing import is_in_head, parse
from graphsite.plugins.html.text import text_facts

# Left out on purpose: preconnect and dns-prefetch name origins, and pingback and the like take only POST.
_LINK_TYPES: dict[str, type[Relation]] = {
    "stylesheet": types.HtmlStylesheet,
    "canonical": types.HtmlCanonical,
    **dict.fromkeys(["icon", "apple-touch-icon", "apple-touch-icon-precomposed", "mask-icon"], types.HtmlIcon),
    **dict.fromkeys(["preload", "modulepreload", "prefetch"], types.HtmlPreload),
    "manifest": types.HtmlManifest,
    **dict.fromkeys(["alternate", "amphtml"], types.HtmlAlternate),
    "feed": types.HtmlFeed,
    **dict.fromkeys(["next", "prev", "previous", "first", "last", "up", "index", "contents"], types.HtmlLink),
    **dict.fromkeys(["search", "help", "author", "license", "copyright", "sitemap"], types.HtmlLink),
}
_ATTRIBUTES: dict[str, tuple[tuple[str, type[Relation]], ...]] = {
    "area": (("href", types.HtmlArea),),
    "iframe": (("src", types.HtmlFrame),),
    "frame": (("src", types.HtmlFrame),),
    "object": (("data", types.HtmlObject),),
    "embed": (("src", types.HtmlObject),),
    "video": (("src", types.HtmlMedia), ("poster", types.HtmlImage)),
    "audio": (("src", types.HtmlMedia),),
    "track": (("src", types.HtmlMedia),),
}
_STYLED = '[style]:is([style*="url(" i], [style*="image-set(" i])'
_TAKES_BACKGROUND = ("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "col", "colgroup")
_SOCIAL_IMAGES = ("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
#: Google disregards a canonical that has one of these.
_NOT_ON_CANONICALS = ("hreflang", "lang", "media", "type")
_PROMPT_SECONDS = 15
_KEPT_META = ("description", "dc.", "dcterms.", "og:")


class PageReader:
    def __init__(self, response: Response, is_framed: bool = False) -> None:
        self._response, self._is_framed = response, is_framed
        self._links: dict[type[Relation], list[tuple[Any, ...]]] = {}
        self._facts: dict[str, Any] = {}
        self._meta: dict[str, list[str]] = {}
        self._robots = indexing.RobotsDirectives(response)
        self._own_uses: list[tuple[str, Element]] = []
        self._base: str | None = None

    def parts(self) -> Iterator[Part]:
        document = self._response.parsed(parse)
        for element in document.iter_elements(_HANDLERS):
            _HANDLERS[element.tag](self, element)
        for element in document.select(_STYLED):
            self._add_css(element.attr("style") or "", element)
        for element in document.select("[background]"):
            if element.tag in _TAKES_BACKGROUND:
                self._add(types.HtmlImage, element.attr("background"), element.source_line)
        self._read_headers()
        base = self._base_of(document)
        yield base
        yield text_facts(document, self._response)  # first: on a huge page, its memory is then free for the anchors
        groups = [*self._grouped_links(), anchors_of(document)]
        yield from groups
        if canonicals := self._links.get(types.HtmlCanonical):
            hrefs = [href if href.isascii() else urls.encode_query(href, base.codec) for href, *_ in canonicals]
            yield indexing.canonical_part(url for url in urls.resolve_all(base.url, hrefs) if url.startswith("http"))
        yield self._robots.facts()
        yield Facts(meta=self._meta or None, **self._facts)
        if types.HtmlMetaRefresh in self._links:
            yield ids.stub_facts(document)
        else:
            yield Facts(fragments=ids.ids_of(document) or None)
        if self._own_uses:
            yield from ids.missing_symbols(document, self._own_uses, "has_scripts" in self._facts)
        yield opt_out.ignored_links(document, base, groups)

    def _grouped_links(self) -> Iterator[Links]:
        for kind, rows in self._links.items():
            hrefs, lines, texts, nofollow, extra = zip(*rows, strict=True)
            own = {"hreflang": extra} if kind is types.HtmlAlternate else {"rel": extra} if any(extra) else {}
            yield Links(kind, hrefs, nofollow=nofollow if any(nofollow) else None, line=lines, text=texts, **own)

    def _base_of(self, document: turbohtml.Document) -> Base:
        url = self._response.url
        if self._base is not None:
            url = urls.normalise(urls.resolve(url, self._base)) or url
        return Base(url, _query_codec(document.encoding or "utf-8"))

    def _add(
        self,
        kind: type[Relation],
        href: str | None,
        line: int | None,
        text: str = "",
        nofollow: bool = False,
        extra: str | None = None,
    ) -> None:
        if href and not href.isspace():  # a browser loads nothing for an empty src
            self._links.setdefault(kind, []).append((href, line, text, nofollow, extra))

    def _add_css(self, styles: str, element: Element) -> None:
        for reference in css.references(styles):
            line = (element.source_line or 1) + reference.line - 1
            if reference.variable:
                self._facts.setdefault("variable_urls", []).append((reference.variable, reference.href, line))
                self._facts["has_late_links"] = True
            if not reference.variable or reference.variable in self._response.parsed(_variables_used):
                self._add(types.HtmlInlineStyle, reference.href, line)

    def _add_link(
        self, href: str | None, attribute: Callable[[str], str | None], line: int | None, element: Element | None = None
    ) -> None:
        """Add a link element, or a link of the Link header."""
        rel = (attribute("rel") or "").lower().split()
        kinds = [_LINK_TYPES[word] for word in rel if word in _LINK_TYPES]
        if not kinds:
            return
        kind, extra = types.HtmlStylesheet if "stylesheet" in rel else kinds[-1], None
        if kind is types.HtmlAlternate:
            media_type, extra = (attribute("type") or "").lower(), attribute("hreflang")
            if "rss" in media_type or "atom" in media_type:
                kind, extra = types.HtmlFeed, None
            elif media_type == "application/json" or "oembed" in media_type:
                return  # an API's address, which often asks for a login
        if kind is types.HtmlCanonical and element and any(map(attribute, _NOT_ON_CANONICALS)):
            kind = types.HtmlLink
        if (kind is types.HtmlCanonical or extra) and element and not is_in_head(element, self._response):
            kind = types.HtmlLink
        if kind is types.HtmlLink:
            extra = " ".join(rel)
        self._add(kind, href, line, attribute("title") or "", "nofollow" in rel, extra)

    def _read_headers(self) -> None:
        response = self._response
        if (header := response.headers.get("refresh")) and (href := syntax.refresh_url(header)):
            self._add(_refresh_type(header), indexing.header_target(response, href), None)
        for url, parameters in indexing.header_annotations(response):
            self._add_link(url, parameters.get, None)

    def _on_plain(self, element: Element) -> None:
        text, nofollow = element.attr("alt") or element.attr("title") or "", is_nofollow(element)
        for attribute, kind in _ATTRIBUTES[element.tag]:
            self._add(kind, element.attr(attribute), element.source_line, text, nofollow)

    def _on_iframe(self, element: Element) -> None:
        markup = element.attr("srcdoc")
        if markup is None:
            self._on_plain(element)
        elif not self._is_framed:  # or they could nest without bound
            framed = Response(self._response.url, markup.encode(), {"content-type": "text/html; charset=utf-8"})
            for links in PageReader(framed, is_framed=True).parts():
                if isinstance(links, Links) and (links.type.followable or links.type.embeds):
                    for href, text, nofollow in zip_longest(links.hrefs, links.columns["text"], links.nofollow or ()):
                        self._add(links.type, href, element.source_line, text, bool(nofollow))

    def _on_image(self, element: Element) -> None:
        line, text = element.source_line, element.attr("alt") or ""
        for kind, href in image_references(element):
            self._add(kind, href, line, text)

    def _on_input(self, element: Element) -> None:
        kind = (element.attr("type") or "").lower()
        if kind == "image":
            self._on_image(element)
        elif kind == "password":
            self._facts["asks_for_password"] = True

    def _on_svg_reference(self, element: Element) -> None:
        href = (_svg_href(element) or "").strip()
        if not href.startswith("#"):
            self._add(types.HtmlSvgUse if element.tag == "use" else types.HtmlImage, href, element.source_line)
        elif element.tag == "use" and href != "#":
            self._own_uses.append((href, element))

    def _on_script(self, element: Element) -> None:
        if "json" not in (element.attr("type") or ""):
            self._facts["has_scripts"] = True
        href = _svg_href(element) if element.namespace is Namespace.SVG else element.attr("src")
        self._add(types.HtmlScript, href, element.source_line)

    def _on_link(self, element: Element) -> None:
        self._add_link(element.attr("href"), element.attr, element.source_line, element)
        if element.attr("imagesrcset"):
            self._on_image(element)

    def _on_style(self, element: Element) -> None:
        # Its own text only: in SVG, styles can nest, and each would be read again for all those around it.
        self._add_css("".join(child.text for child in element.children if not isinstance(child, Element)), element)

    def _on_base(self, element: Element) -> None:
        if self._base is None:
            self._base = element.attr("href")

    def _on_title(self, element: Element) -> None:
        if element.namespace is Namespace.HTML:
            self._facts.setdefault("title", " ".join(element.text.split()))

    def _on_meta(self, element: Element) -> None:
        content = element.attr("content")
        if not content:
            return
        name = (element.attr("name") or element.attr("property") or "").strip().lower()
        if name in _SOCIAL_IMAGES or element.attr("property") in _SOCIAL_IMAGES:
            self._add(types.HtmlSocialImage, content, element.source_line)
        if name in self._robots.names:
            self._robots.add(content)
        elif name.startswith(_KEPT_META):
            self._meta.setdefault(name, []).append(" ".join(content.split()))
        elif (element.attr("http-equiv") or "").lower() == "refresh":
            is_fallback = element.closest("noscript") is not None
            kind = types.HtmlNoscriptRefresh if is_fallback else _refresh_type(content)
            self._add(kind, syntax.refresh_url(content), element.source_line)


_HANDLERS: dict[str, Callable[[PageReader, Element], None]] = {
    **dict.fromkeys(_ATTRIBUTES, PageReader._on_plain),
    **dict.fromkeys(["img", "source"], PageReader._on_image),
    **dict.fromkeys(["image", "use"], PageReader._on_svg_reference),
    "iframe": PageReader._on_iframe,
    "input": PageReader._on_input,
    "script": PageReader._on_script,
    "link": PageReader._on_link,
    "style": PageReader._on_style,
    "base": PageReader._on_base,
    "title": PageReader._on_title,
    "meta": PageReader._on_meta,
}


@cache
def _query_codec(label: str) -> str:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name.startswith(("utf", "replacement", "x-user")):
        return "utf-8"
    codec: str = encoding.codec_info.name
    return codec


def _variables_used(response: Response) -> set[str]:
    return css.variables_used(response.text)


def _refresh_type(content: str) -> type[Relation]:
    return types.HtmlDelayedRefresh if syntax.refresh_seconds(content) > _PROMPT_SECONDS else types.HtmlMetaRefresh


def _svg_href(element: Element) -> str | None:
    return element.attr("href") or element.attr("xlink:href")
