"""URL identity: the WHATWG serialisation of an http(s) URL, without fragment or credentials."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from itertools import repeat
from urllib.parse import quote, unquote

from ada_url import join_url

OTHER_SCHEME = "<other scheme>"
INVALID = "<invalid>"

_WEB = ("http://", "https://")
_SCHEME = re.compile(r"[\x00-\x20]*([a-zA-Z][a-zA-Z0-9+.-]*):")
# A path and query that the WHATWG parser would leave as they are.
_is_plain_path = re.compile(r"(?:/(?![.%])[\w~!$&()*+,;=:@.%-]*)+(?:\?[\w~!$&()*+,;=:@.%/?-]*)?", re.A).fullmatch
# A plain relative path, after any ../ steps.
_plain_relative = re.compile(r"((?:\.\./)*+)(\w[\w.-]*+(?:/\w[\w.-]*+)*+/?)", re.A).fullmatch
_is_plain_fragment = re.compile(r"[\w.:/-]*", re.A).fullmatch
_ignores_directory = re.compile(r"/|https?://").match
_needs_only_directory = re.compile(r"[^?:\x00-\x20][^:]*").fullmatch
_TRACKING = re.compile(
    r"(?:utm_\w+|gclid|gclsrc|gad_source|gad_campaignid|gbraid|wbraid|dclid|srsltid|fbclid|msclkid|yclid|ttclid"
    r"|twclid|igshid|li_fat_id|mc_cid|mc_eid|_ga|_gl|_hsenc|_hsmi|mkt_tok|[mp]tm_\w+|pk_\w+)(?:=|$)"
    r"|(?:\w*sess(?:ion)?_?id|sid|oscsid|zenid)=[\w%-]{24,}$|s=[0-9a-f]{32}$",
    re.I,
)
_NOT_A_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|css|m?js|json|xml|txt|csv|pdf|docx?|xlsx?|pptx?|epub"
    r"|zip|gz|tgz|bz2|xz|7z|rar|tar|exe|msi|dmg|iso|mp[34]|m4[av]|og[gv]|wav|webm|mov|avi|woff2?|[ot]tf)$",
    re.I,
)
_ESCAPE = re.compile("%[0-9a-fA-F]{2}")
# https with a letter too many, too few or wrong, or with its letters in another order. shttp is a scheme of its own.
_is_mistyped_scheme = re.compile(
    r"(?!https?$|shttp$|tftp$)(?:[a-z]{1,2}https?|https?[a-z]|[a-z]?ttps?|h[a-z]?tps?|ht[a-z]?ps?|htt[a-z]?s?"
    r"|(?=.*h)(?=.*t)[htps]{3,7})",
    re.I,
).fullmatch
# As in https//example.com and https://https://example.com. No site means a path or a host of that name.
_lacks_colon = re.compile(r"\s*https?[;.]?//", re.I).match
_DOUBLED_SCHEMES = tuple(f"{scheme}{name}/" for scheme in _WEB for name in ("http", "https"))
_FILE_ADDRESS = re.compile(r"\s*(?:file:|[a-z]:[\\/])", re.I)
_LOCAL_DOMAINS = (".localhost", ".local", ".internal", ".home.arpa")
_MEMO_SIZE = 100_000


def resolve(base: str, href: str) -> str:
    """Return the identity of `href` as seen from `base`, or else OTHER_SCHEME or INVALID."""
    try:
        url = join_url(base, href)
    except ValueError:
        url = ""
    if not url.startswith(_WEB):
        return OTHER_SCHEME if _has_other_scheme(href) else INVALID
    url = url.partition("#")[0]
    if "@" in url:
        scheme_part, _, authority, rest = url.split("/", 3)
        url = f"{scheme_part}//{authority.rpartition('@')[2]}/{rest}"
    return INVALID if url.startswith(_DOUBLED_SCHEMES) or _lacks_colon(href) else url


def _has_other_scheme(href: str) -> bool:
    """Tell an href that is meant for another program, such as mailto:, from one that leads a visitor nowhere."""
    scheme = _SCHEME.match(re.sub("[\t\n\r]", "", href))
    if not scheme or scheme[1].lower() in ("http", "https"):
        return False
    return not _is_mistyped_scheme(scheme[1]) and not is_file_address(href)


def is_file_address(href: str) -> bool:
    """Tell whether an href names a file on its author's disk, as file:///a and C:\\a do."""
    return bool(_FILE_ADDRESS.match(href))


def is_local(url: str) -> bool:
    """Tell whether a normalised URL's host is one that only a single machine or a private network has."""
    return _is_local_host(host(url))


@lru_cache(maxsize=1024)
def _is_local_host(name: str) -> bool:
    with suppress(ValueError):
        return not ip_address(name).is_global
    return f".{name}".rstrip(".").endswith(_LOCAL_DOMAINS)


def normalise(url: str) -> str | None:
    """Return the identity of an absolute http(s) URL, or None for anything else."""
    identity = resolve("about:blank", url)
    return identity if identity.startswith(_WEB) else None


def resolve_all(base: str, hrefs: Sequence[str]) -> list[str]:
    """`resolve` each href. Most links repeat those of neighbouring pages, so answers are remembered."""
    site, folder = origin(base), directory(base)
    anywhere, nearby, folders = _memo(site), _memo(folder), folder[:-1].split("/")
    if len(anywhere) + len(nearby) > _MEMO_SIZE:
        _memo.cache_clear()
    remember = len(hrefs) < _MEMO_SIZE // 10  # a sitemap's entries do not repeat
    prefix, path_start = site + "/", len(site)
    is_absolute = not remember and all(map(str.startswith, hrefs, repeat(prefix)))
    if is_absolute and all(map(_is_plain_path, hrefs, repeat(path_start))):
        return list(hrefs)

    def first_time(head: str, href: str) -> str:
        if head.startswith(prefix) and _is_plain_path(head, path_start):
            url = head
        elif _is_plain_path(head) and not head.startswith("//"):
            url = site + head
        elif (relative := _plain_relative(head)) and (kept := len(folders) - relative.end(1) // 3) > 2:
            url = "/".join(folders[:kept]) + "/" + relative[2]
        else:
            url = resolve(base, href)
        # Only the end of a whole href is trimmed: a space before "#" is part of the URL.
        if remember and head[-1] > " ":
            if _ignores_directory(head):
                anywhere[head] = url
            elif _needs_only_directory(head):
                nearby[head] = url
        return url

    absolute, near = anywhere.get, nearby.get
    return [
        absolute(href)
        or (near(head) or absolute(head) or first_time(head, href) if (head := href.partition("#")[0]) else base)
        for href in hrefs
    ]


@lru_cache(maxsize=64)
def _memo(scope: str) -> dict[str, str]:
    return {}


def fragment_of(href: str) -> str | None:
    """Return the fragment as a browser serialises it, or None where the href has none."""
    _, mark, fragment = href.partition("#")
    if not mark or _is_plain_fragment(fragment):
        return fragment if mark else None
    return join_url("http://a/", "#" + fragment.encode(errors="replace").decode()).partition("#")[2]


def encode_query(href: str, codec: str) -> str:
    """Percent-encode the query in a page's legacy encoding, as a browser does."""
    head, mark, fragment = href.partition("#")
    path, question, query = head.partition("?")

    def escape(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe="")

    return path + question + re.sub(r"[^\x00-\x7f]+", escape, query) + mark + fragment


def origin(url: str) -> str:
    """Return `scheme://host[:port]` of a normalised URL."""
    return url[: url.index("/", 8)]


def host(url: str) -> str:
    """Return the host of a normalised URL, without port or brackets."""
    authority = url.split("/", 3)[2]
    return authority[1 : authority.index("]")] if authority[0] == "[" else authority.partition(":")[0]


def path(url: str) -> str:
    """Return the path of a normalised URL, without its query."""
    return url[url.index("/", 8) :].partition("?")[0]


def directory(url: str) -> str:
    """Return a normalised URL up to and including the last slash of its path."""
    return url[: url.partition("?")[0].rindex("/") + 1]


def segments(url: str) -> list[str]:
    """Return the non-empty segments of a normalised URL's path."""
    return [segment for segment in path(url).split("/") if segment]


def without_tracking(url: str) -> str:
    """Return the URL without the parameters that only label a visit, such as utm_source or a session id."""
    location, _, query = url.partition("?")
    if not query:
        return url
    kept = "&".join(parameter for parameter in query.split("&") if not _TRACKING.match(parameter))
    return f"{location}?{kept}" if kept else location


def with_upper_case_escapes(url: str) -> str:
    """RFC 3986 makes %c3%a9 and %C3%A9 the same."""
    return _ESCAPE.sub(lambda escape: escape[0].upper(), url) if "%" in url else url


def twin_key(url: str) -> str:
    """Return what URLs share when they differ only by tracking parameters, a final index.html or an escape's case."""
    url = with_upper_case_escapes(url)
    location, mark, query = without_tracking(url).partition("?")
    if location.endswith("/index.html"):
        return location.removesuffix("index.html") + mark + query
    return url if "?" not in url else location + mark + query


def may_be_page(url: str) -> bool:
    """Guess from its name whether a URL that could not be read is HTML."""
    return not _NOT_A_PAGE.search(path(url))


def readable(url: str) -> str:
    """Return the path and query as a person would write them."""
    return unquote(url[url.index("/", 8) :])


def own_addresses(url: str, text: str) -> list[str]:
    """Return the ways in which this text of a page may repeat the page's address, longest first."""
    target = url[url.index("/", 8) :]
    own_path = target.partition("?")[0]
    name = own_path.rstrip("/").rpartition("/")[2]
    if target == own_path and "%" not in url and "=" not in url and name.rpartition("-")[2] not in text:
        return []  # each spelling would hold that last word
    spellings = [url, target, own_path]
    if "=" in target and len(value := target.rpartition("=")[2]) > 2 and not value.isdigit():
        name = value
        spellings.append(name)
    if "-" in name or "." in name:
        spellings += name, name.replace("-", " ")
    if "%" in url:
        spellings += map(unquote, spellings[:])
    return sorted((spelling for spelling in dict.fromkeys(spellings) if spelling[1:]), key=len, reverse=True)
