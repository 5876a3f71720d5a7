"""What holds for every reader, whatever the bytes."""

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.plugins.reading import ORIGIN, read
from tests.support import page, sitemapindex, urlset

#: Each type's Content-Type, path and text. All have a link to /é on line 2, and one to /b on line 3.
SAMPLES = {
    "XmlSitemap": ("text/xml", "/s", urlset("/é", "/b")),
    "XmlSitemapIndex": ("text/xml", "/s", sitemapindex("/é", "/b")),
    "TextSitemap": ("text/plain", "/s", "\n{origin}/é\n{origin}/b"),
    "Robots": ("text/plain", "/robots.txt", "User-agent: *\nSitemap: /é\nSitemap: /b"),
    "Rss": (
        "text/xml",
        "/s",
        "<rss><channel>\n<item><link>/é</link></item>\n<item><link>/b</link></item></channel></rss>",
    ),
    "Atom": ("text/xml", "/s", '<feed>\n<entry><link href="/é"/></entry>\n<entry><link href="/b"/></entry></feed>'),
    "Html": ("text/html", "/s", page("/é", "/b")),
    "Css": ("text/css", "/s", "a {}\n@import '/é';\nb { cursor: url(/b) }"),
}
PIECES = [
    *(b"<", b">", b"&", b'"', b"\0", b"\xff", b"\r", b"\xef\xbb\xbf", b"\xff\xfe", b"\x1f\x8b", b"%", b"#", b"\\"),
    *(b"<!--", b"<![CDATA[", b"<!DOCTYPE a [", b"<?xml version='1.0' encoding='utf-32'?>", b"&#xD800;", b"&#0;"),
    *(b"<url>", b"</url>", b"<loc>", b"<x:y>", b"<item>", b"<base href=//[>", b"<meta charset=iso-2022-kr>", b"url("),
]
edits = st.lists(st.tuples(st.integers(0, 200), st.integers(0, 9), st.sampled_from(PIECES) | st.binary()), max_size=6)


def read_as(name, body, headers=None):
    label, path, _ = SAMPLES[name]
    return read(body, label, path, named=name == "TextSitemap", headers=headers)


@pytest.mark.parametrize("name", SAMPLES)
@settings(max_examples=40)
@given(
    codec=st.sampled_from(["utf-8", "utf-16-le", "utf-16-be", "plain"]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    padding=st.text(" \t", max_size=3),
    blank_lines=st.sampled_from([0, 1, 2000]),
    layers=st.integers(0, 2),
)
def test_encoding_line_ends_and_spacing_change_nothing(name, codec, end, padding, blank_lines, layers):
    text = "\n" * blank_lines + SAMPLES[name][2].replace("{origin}", ORIGIN) + "\n"
    text = text.replace("\n", padding + end + padding)
    body = text.encode() if codec == "plain" else ("\ufeff" + text).encode(codec)
    for _ in range(layers):
        body = gzip.compress(body)
    result = read_as(name, body)
    assert (result.type, result.targets, result.is_whole) == (name, ["/%C3%A9", "/b"], True)
    assert result.rows("line") == [(blank_lines + 2,), (blank_lines + 3,)]


@pytest.mark.parametrize("name", SAMPLES)
@given(edits=edits)
def test_no_bytes_make_a_reader_raise(name, edits):
    body = bytearray(SAMPLES[name][2].replace("{origin}", ORIGIN).encode())
    for place, removed, added in edits:
        body[place : place + removed] = added
    result = read_as(name, bytes(body))
    assert len(result.targets) <= len(result.links)


@given(st.dictionaries(st.sampled_from(["link", "refresh", "x-robots-tag"]), st.text('<>;,="0 \xe9\nrel:url[/')))
def test_no_header_costs_a_page_its_links(headers):
    assert read_as("Html", SAMPLES["Html"][2], headers).targets[-2:] == ["/%C3%A9", "/b"]


@pytest.mark.parametrize("opener", [b"<!--", b"<?xml ", b"<!DOCTYPE", b"<!DOCTYPE[", b"<![CDATA[", b"&a", b"<url>"])
def test_a_long_run_of_unclosed_markup_ends(opener):
    """A pattern that looked for the end from each of these in turn would take minutes."""
    assert not read(b"<urlset>" + opener * (250_000 // len(opener))).is_whole
