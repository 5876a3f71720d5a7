from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsite.base import urls

BASE = "https://example.com/dir/page?q"
PIECES = [
    *"/\\.?#@:%[]|^' \t\n\0\x7faAé",
    *("..", "%2e", "%2E", "//", "http:", "https:", "https://example.com", "https://example.com/", "xn--", ":443"),
]
hrefs = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=8).map("".join)


@pytest.mark.parametrize(
    ("href", "url"),
    [
        ("", BASE),
        ("#part", BASE),
        ("?", "https://example.com/dir/page?"),
        (" ../a/./b\n ", "https://example.com/a/b"),
        ("/A//%7e?b=1&a=2", "https://example.com/A//%7e?b=1&a=2"),
        ("/é ?é", "https://example.com/%C3%A9%20?%C3%A9"),
        ("\\\\other.test\\a", "https://other.test/a"),
        ("HTTP://me:p@ss@BÜCHER.test:80/@a", "http://xn--bcher-kva.test/@a"),
        ("//0x7f.1:8080", "https://127.0.0.1:8080/"),
        *((href, urls.OTHER_SCHEME) for href in ("mailto:a@b", "ftp://[bad", " TEL:1")),
        ("file:///etc/hosts", urls.INVALID),
        *((href, urls.INVALID) for href in ("http://", "//a b/", "http://a:99999/", "/\ud800")),
    ],
)
def test_resolve(href, url):
    assert urls.resolve(BASE, href) == url


@pytest.mark.parametrize("text", ["/a", "example.com", "#a", "mailto:a@b", ""])
def test_only_absolute_web_addresses_normalise(text):
    assert urls.normalise(text) is None


@settings(max_examples=500)
@given(hrefs)
def test_normalisation_is_idempotent(href):
    url = urls.resolve(BASE, href)
    assert urls.normalise(url) == (None if url in (urls.INVALID, urls.OTHER_SCHEME) else url)


@settings(max_examples=400)
@given(st.lists(hrefs, max_size=6))
def test_resolve_all_agrees_with_resolve_whatever_it_remembers(written):
    for base in (BASE, "https://example.com/dir/", "https://example.com/?a/b", "http://example.com/dir/page"):
        assert urls.resolve_all(base, written) == [urls.resolve(base, href) for href in written]


@pytest.mark.parametrize("base", ["/", "/a/b/c.html", "/a//b/", "/a/b?c/d/e"])
def test_resolve_all_agrees_with_resolve_on_every_short_relative_path(base):
    pieces = ("", "../", "./", "/", "x", ".", "y.html", " ", "#f", "?q", "%2e", "http:")
    written, base = list(map("".join, product(pieces, repeat=4))), "https://example.com:81" + base
    for start in range(0, len(written), 5000):  # short lists, whose answers are remembered
        some = written[start : start + 5000]
        assert urls.resolve_all(base, some) == [urls.resolve(base, href) for href in some]


@pytest.mark.parametrize(
    ("path", "text", "left"),
    [
        ("/tea/earl-grey", "No earl grey at /tea/earl-grey here", "No  at  here"),
        ("/tea/earl-grey/", "earl-grey and grey", " and grey"),
        ("/tea/earl-grey", "Earl Grey", "Earl Grey"),
        ("/caf%C3%A9-noir", "café noir", ""),
        ("/find?q=sencha", "Nothing for sencha in /find", "Nothing for  in "),
        ("/", "See https://example.com/ or /", "See  or /"),
    ],
)
def test_own_addresses(path, text, left):
    for spelling in urls.own_addresses("https://example.com" + path, text):
        text = text.replace(spelling, "")
    assert text == left


def test_parts():
    url = "http://[::1]:81/a//b%20c?d/e"
    assert (urls.origin(url), urls.host(url), urls.path(url)) == ("http://[::1]:81", "::1", "/a//b%20c")
    assert (urls.directory(url), urls.segments(url)) == ("http://[::1]:81/a//", ["a", "b%20c"])
    assert urls.readable(url) == "/a//b c?d/e"


@pytest.mark.parametrize(("href", "fragment"), [("a", None), ("a#", ""), ("#é b#c ", "%C3%A9%20b#c"), ("#%41", "%41")])
def test_fragment(href, fragment):
    assert urls.fragment_of(href) == fragment


def test_only_the_query_takes_a_legacy_encoding():
    assert urls.encode_query("é?é日#é", "cp1252") == "é?%E9%26%2326085%3B#é"


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("/a/index.html?utm_source=x&id=1&gclid", "/a/?id=1"),
        ("/a?UTM_medium=x", "/a"),
        ("/a?gclidx=1", "/a?gclidx=1"),
        ("/myindex.html", "/myindex.html"),
    ],
)
def test_twins_differ_by_tracking_or_index_html(path, key):
    assert urls.twin_key("https://a.test" + path) == "https://a.test" + key


def test_a_name_hints_whether_a_url_is_a_page():
    paths = ["/a", "/a.php?f=b.pdf", "/a.PDF?v=1", "/a.tar.gz"]
    assert [urls.may_be_page("https://a.zip" + path) for path in paths] == [True, True, False, False]


@pytest.mark.parametrize("odd", ["https://a.test/x", "https://a.test/x/../y#z", "https://b.test", "c d"])
def test_a_sitemaps_worth_of_urls_resolves_as_each_would(odd):
    base, hrefs = "https://a.test/s.xml", [*(f"https://a.test/{number}" for number in range(10_000)), odd]
    assert urls.resolve_all(base, hrefs) == [urls.resolve(base, href) for href in hrefs]


@pytest.mark.parametrize(
    "start",
    [f"{scheme}://" for scheme in ("hhttps", "ttps", "htps", "htp", "httpss", "htttp", "hptts", "httos")]
    + ["https//", "http;//", "https://https://"],
)
def test_a_near_miss_of_https_is_invalid(start):
    assert urls.resolve("https://example.com/", start + "example.org/") == urls.INVALID


@pytest.mark.parametrize("scheme", ["ftp", "ftps", "sftp", "tftp", "smtp", "rtsp", "ssh", "git+https", "shttp", "sips"])
def test_other_schemes_are_no_near_misses(scheme):
    assert urls.resolve("https://example.com/", scheme + "://example.org/") == urls.OTHER_SCHEME
