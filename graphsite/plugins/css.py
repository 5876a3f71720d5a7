"""Stylesheets, and the CSS inside pages."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from graphsite.plugin import Asset, Link, Part, Relation, Response

_MAY_REFER = re.compile(r"url\(|@import|image-set\(", re.I)
# CSS turns an escaped surrogate into U+FFFD; tinycss2 keeps it.
_SURROGATE = re.compile("[\ud800-\udfff]")
# Python refuses to make an int of it, and tinycss2 would pass that error on.
_ENDLESS_NUMBER = re.compile(r"(?<![0-9])[0-9]{4000,}")
_SMALL = 256 * 1024


class CssImport(Relation):
    """An @import."""

    embeds = True


class CssUrl(Relation):
    """A url() or an image-set() candidate: an image, a font or a cursor."""

    embeds = True


class Css(Asset):
    @classmethod
    def accepts(cls, response: Response) -> bool:
        return response.content_type == "text/css"

    @classmethod
    def read(cls, response: Response) -> Iterator[Part]:
        from tinycss2.bytes import decode_stylesheet_bytes

        for is_import, href, line in references(decode_stylesheet_bytes(response.body, response.charset)[0]):
            yield Link(CssImport if is_import else CssUrl, href, line=line)


def references(css: str) -> list[tuple[bool, str, int]]:
    """Return whether it is an import, the href and the line, for each reference in some CSS."""
    if not _MAY_REFER.search(css):
        return []
    # Many sites put the same styles into every page.
    return _remembered(css) if len(css) < _SMALL else _references(css)


def _references(css: str) -> list[tuple[bool, str, int]]:
    import tinycss2

    css, found = _ENDLESS_NUMBER.sub("0", css), []
    pending: list[tuple[Any, bool]] = [(tinycss2.parse_component_value_list(css, skip_comments=True), False)]
    while pending:  # not recursive, since blocks may nest without bound
        tokens, strings_are_urls = pending.pop()
        at_rule = None
        for token in tokens:
            href = None
            if token.type == "at-keyword":
                at_rule = token.lower_value
            elif token.type == "url" or (token.type == "string" and (strings_are_urls or at_rule == "import")):
                href = token.value
            elif token.type == "function" and token.lower_name == "url":
                href = next((argument.value for argument in token.arguments if argument.type == "string"), None)
            elif token.type == "function" and not at_rule:
                pending.append((token.arguments, token.lower_name.endswith("image-set")))
            elif token.type == "{} block":
                pending.append((token.content, False))
                at_rule = None
            elif token.type == "literal" and token.value == ";":
                at_rule = None
            # url(#id) is in the same document, and a URL in @namespace or @supports is only a name.
            if href and href.strip()[:1] not in ("", "#") and at_rule in (None, "import"):
                found.append(
                    (token.source_line, token.source_column, at_rule == "import", _SURROGATE.sub("\ufffd", href))
                )
    return [(is_import, href, line) for line, _, is_import, href in sorted(found)]


_remembered = lru_cache(maxsize=64)(_references)

PLUGINS = (Css, CssImport, CssUrl)
