import pytest

from tests.plugins.reading import ORIGIN, read

REFERENCES = {
    "<a href=x>": "HtmlAnchor",
    "<svg><a xlink:href=x></a></svg>": "HtmlAnchor",
    "<noscript><a href=x></a></noscript>": "HtmlAnchor",
    "<div><template shadowrootmode=open><a href=x></a></template></div>": "HtmlAnchor",
    "<map><area href=x></map>": "HtmlArea",
    "<iframe src=x></iframe>": "HtmlFrame",
    "<frameset><frame src=x></frameset>": "HtmlFrame",
    "<object data=x></object>": "HtmlObject",
    "<embed src=x>": "HtmlObject",
    "<meta http-equiv=Refresh content='0; url=x'>": "HtmlMetaRefresh",
    "<noscript><meta http-equiv=refresh content='0; url=x'></noscript>": "HtmlNoscriptRefresh",
    "<iframe src=no srcdoc='<link rel=canonical href=no><a href=x>'></iframe>": "HtmlAnchor",
    "<svg><script href=x /></svg>": "HtmlScript",
    "<table background=x></table>": "HtmlImage",
    "<IMG SRC=x>": "HtmlImage",
    "<img srcset='x 2x'>": "HtmlImage",
    "<picture><source srcset=x></picture>": "HtmlImage",
    "<video poster=x></video>": "HtmlImage",
    "<input type=IMAGE src=x>": "HtmlImage",
    "<body background=x>": "HtmlImage",
    "<svg><image href=x /></svg>": "HtmlImage",
    "<svg><use xlink:href=x#icon /></svg>": "HtmlSvgUse",
    "<table><tr><td background=x></table>": "HtmlImage",
    "<img data-src=/dir/x>": "HtmlImage",
    "<picture><source data-srcset='./x 2x'></picture>": "HtmlImage",
    "<img src=./x data-src=./x>": "HtmlImage",
    "<meta property=og:image content=x>": "HtmlSocialImage",
    "<meta name=image property=og:image content=x>": "HtmlSocialImage",
    "<meta name=twitter:image content=x>": "HtmlSocialImage",
    "<p style='--a: url(x); background: var(--a)'>": "HtmlInlineStyle",
    "<p style='--a: url(/dir/x)'>": "HtmlInlineStyle",
    "<p><link rel=canonical href=x>": "HtmlLink",
    "<link rel=canonical media=print href=x>": "HtmlLink",
    "<p><link rel=alternate hreflang=de href=x>": "HtmlLink",
    "<p><link rel=alternate type=application/atom+xml href=x>": "HtmlFeed",
    "<noscript><img></noscript><link rel=canonical href=x>": "HtmlCanonical",
    "<noscript><img></noscript><p><link rel=canonical href=x>": "HtmlLink",
    "<link rel=preload as=image imagesrcset='x 1x'>": "HtmlImage",
    "<script src=x></script>": "HtmlScript",
    "<video src=x></video>": "HtmlMedia",
    "<audio src=x></audio>": "HtmlMedia",
    "<video><source src=x></video>": "HtmlMedia",
    "<video><track src=x></video>": "HtmlMedia",
    "<link rel=StyleSheet href=x>": "HtmlStylesheet",
    "<link rel='alternate stylesheet' href=x>": "HtmlStylesheet",
    "<style>@import 'x';</style>": "HtmlInlineStyle",
    "<p style='background: URL(x)'>": "HtmlInlineStyle",
    "<link rel='shortcut icon' href=x>": "HtmlIcon",
    "<link rel=manifest href=x>": "HtmlManifest",
    "<link rel=preload href=x>": "HtmlPreload",
    "<link rel=canonical href=x>": "HtmlCanonical",
    "<link rel=alternate hreflang=de href=x>": "HtmlAlternate",
    "<link rel=alternate type=application/rss+xml href=x>": "HtmlFeed",
    "<link rel=next href=x>": "HtmlLink",
}


@pytest.mark.parametrize(("markup", "kind"), REFERENCES.items())
def test_each_kind_of_reference(markup, kind):
    result = read(f"<!doctype html>\n\n{markup}")
    assert result.rows("type", "line") == [(kind, 3)]
    assert result.targets == ["/dir/x"]


@pytest.mark.parametrize(
    "markup",
    [
        "<!-- <a href=x> -->",
        "<script>'<a href=x>'</script>",
        "<textarea><a href=x></textarea>",
        "<template><a href=x></a><img src=x></template>",
        "<a name=x>",
        "<a href='mailto:a@b.test'></a><a href=' JavaScript:go()'></a><img src='data:image/png,x'>",
        "<img src=''><script src=' '></script>",
        "<input src=x><form action=x></form>",
        "<link rel=preconnect href=//cdn.test><link rel=pingback href=x><link href=x>",
        "<meta http-equiv=refresh content=30>",
        "<svg><use href=#icon /><path id=icon style='fill:url(#shade)'/></svg>",
        "<svg><use href=#added-later /></svg><script></script>",
        "<img data-src='holder.js/100x50'><img data-src='/a_{width}.jpg'><img data-src=17><div data-src=x.png>",
        "<div background=x><p style='--a: url(x); behavior: url(y.htc)'>",
    ],
)
def test_what_a_browser_would_not_load_is_no_link(markup):
    result = read(markup)
    assert result.targets == result.problems == []


def test_anchors_have_their_text_line_and_nofollow():
    result = read(
        "<a href=a> Green <b>tea</b></a>\n"
        "<a rel='ugc NoFollow' href=b><img alt=Logo></a>\n"
        "<a\nhref=c rel=nofollowing aria-label=Close></a>\n"
        "<area href=d alt=North rel=nofollow>"
    )
    assert sorted(result.rows("href", "text", "line", "nofollow")) == [
        ("a", "Green tea", 1, False),
        ("b", "Logo", 2, True),
        ("c", "Close", 3, False),
        ("d", "North", 5, True),
    ]


def test_references_in_a_style_element_have_their_own_lines():
    assert read("\n<style>\na {}\nb { cursor: url(x) }</style>").rows("line") == [(4,)]


def test_an_unclosed_anchor_that_the_parser_reopens_still_has_a_line():
    assert read("<p><a href=x>one\n<p>two").rows("line") == [(1,), (1,)]


def test_an_href_that_is_no_url_is_a_problem():
    result = read("<a href=ok></a>\n<a href='http://[bad/'></a>")
    assert result.targets == ["/dir/ok"]
    assert result.problems == [("invalid-url", "http://[bad/", 2, "HtmlAnchor")]


@pytest.mark.parametrize(
    ("srcset", "hrefs"),
    [("a 1x,b 2x", "a b"), ("w_1,h_2/a 100w,\n b", "w_1,h_2/a b"), (",a, b,", "a b"), ("a (x, y) 1x, b", "a b")],
)
def test_srcset(srcset, hrefs):
    assert [link.href for link in read(f"<img srcset='{srcset}'>").links] == hrefs.split()


@pytest.mark.parametrize("content", ["0;url=x", "5 , URL = 'x' ", "0.5 x", "0;x", "0; url=&quot;x&quot;junk"])
def test_spellings_of_a_refresh(content):
    assert read(f'<meta http-equiv=refresh content="{content}">').targets == ["/dir/x"]


@pytest.mark.parametrize(
    ("base", "targets"),
    [
        ("<base href=/other/>", ["/other/x", "/other/"]),
        ("<base target=_top><base href='../up?q#f'><base href=/late/>", ["/x", "/up?q"]),
        ("<base href=//cdn.test>", ["https://cdn.test/x", "https://cdn.test/"]),
        ("<base href='http://[bad'>", ["/dir/x", "/dir/file"]),
        ("<template><base href=/other/></template>", ["/dir/x", "/dir/file"]),
    ],
)
def test_the_first_base_applies_to_the_whole_page(base, targets):
    assert read(f"<a href=x></a>{base}<a href=#part></a>").targets == targets


def test_page_facts():
    facts = read(
        "<base href=/b/><link rel=canonical href=c#part><svg><title>Icon</title></svg><title> Green\n tea </title>"
        "<meta name=Description content='A  tea'><h1 id=top></h1><a name=old></a><input name=field><script></script>"
    ).facts
    assert (facts["title"], facts["canonical"]) == ("Green tea", ORIGIN + "/b/c")
    assert (facts["fragments"], facts["meta"], facts["has_scripts"]) == (
        ["top", "old"],
        {"description": ["A tea"]},
        True,
    )


@pytest.mark.parametrize(
    ("markup", "header", "directives"),
    [
        ("<meta name=ROBOTS content='NoIndex,follow'>", "", ["noindex"]),
        ("<meta name=robots content=none>", "", ["noindex", "nofollow"]),
        ("<meta name=graphsite content=nofollow>", "", ["nofollow"]),
        ("<meta name=googlebot content=noindex>", "", ["noindex"]),
        ("<meta name=googlebot-news content=noindex><meta name=bingbot content=none>", "", []),
        ("<meta name=robots content='unavailable_after: 2020-09-21'>", "", ["noindex"]),
        ("<meta name=robots content='unavailable_after: soon'>", "", []),
        ("", "googlebot: unavailable_after: 25 Jun 2010 15:00:00 PST", ["noindex"]),
        ("", "unavailable_after: Friday, 25-Jun-10 15:00:00 GMT, nofollow", ["noindex", "nofollow"]),
        ("", "otherbot: unavailable_after: 2020-09-21, nofollow", []),
        ("<meta name=robots content='max-image-preview: none'>", "", []),
        ("", "noindex, nofollow", ["noindex", "nofollow"]),
        ("", "otherbot: noindex, googlebot: nofollow", ["nofollow"]),
        ("", "otherbot: nofollow\nGraphsite: noindex", ["noindex"]),
        ("", "max-snippet: 20, noindex", ["noindex"]),
        ("", "unavailable_after: Sun, 25 Jun 2997 15:00:00 GMT, nofollow", ["nofollow"]),
    ],
)
def test_robots_directives_for_all_crawlers_googlebot_and_ours(markup, header, directives):
    facts = read(markup, headers={"x-robots-tag": header}).facts
    assert [name for name in ("noindex", "nofollow") if facts[name]] == directives


def test_links_in_headers_ignore_the_base():
    link = '<a,b>; title="x, y"; rel="canonical", </api>; rel=https://api.w.org/\n<de>; rel=alternate; hreflang=de'
    result = read("<base href=/other/>", headers={"link": link, "refresh": "0; url=next"})
    assert result.targets == ["/dir/next", "/dir/a,b", "/dir/de"]
    assert result.facts["canonical"] == ORIGIN + "/dir/a,b"


@pytest.mark.parametrize(
    ("head", "label", "codec", "query"),
    [
        ("", "", "utf-8", "%C3%A9"),
        ("", "", "utf-16", "%C3%A9"),
        ("<meta charset=latin1>", "", "cp1252", "%E9"),
        ("<meta charset=utf-8>", "; charset=ISO-8859-1", "cp1252", "%E9"),
        ("<meta charset=latin1>", "; charset=nonsense", "cp1252", "%E9"),
        ("", "; charset=latin1", "utf-8-sig", "%C3%A9"),
    ],
)
def test_paths_are_utf8_and_queries_are_in_the_pages_encoding(head, label, codec, query):
    assert read(f"{head}<a href='/é?é'>".encode(codec), "text/html" + label).targets == [f"/%C3%A9?{query}"]


@pytest.mark.parametrize("label", ["application/xhtml+xml", "application/xml"])
def test_an_empty_script_element_in_xhtml_hides_nothing(label):
    markup = '<html xmlns="http://www.w3.org/1999/xhtml"><title/><script src="s"/><body><a href="x"/></body></html>'
    assert read(markup, label).targets == ["/dir/s", "/dir/x"]


@pytest.mark.parametrize(
    ("label", "kind"), [("", "Html"), ("text/plain", "Text"), ("application/json", "Asset"), ("image/svg+xml", "Image")]
)
def test_markup_is_a_page_only_where_a_browser_would_show_one(label, kind):
    assert read("\n<!DOCTYPE html><a href=x>", label).type == kind


def test_a_link_under_any_depth_of_nesting_is_found():
    assert read("<div>" * 20_000 + "<a href=x>").targets == ["/dir/x"]


def test_nested_styles_are_read_once_each():
    assert len(read("<svg>" + "<style>a{b:url(x)}" * 50).links) == 50


@pytest.mark.parametrize(
    ("second", "header", "canonical"),
    [
        ("{origin}/%C3%A9#top", "", ORIGIN + "/%C3%A9"),
        ("/other", "", None),
        ("", "</other>; rel=canonical", None),
        ("", "</%C3%A9>; rel=canonical", ORIGIN + "/%C3%A9"),
    ],
)
def test_a_canonical_holds_only_if_all_agree(second, header, canonical):
    result = read(f"<link rel=canonical href=/%c3%a9><link rel=canonical href='{second}'>", headers={"link": header})
    assert result.facts.get("canonical") == canonical


def test_huge_pages_repeat_each_other_whatever_their_numbers_and_tokens():
    def facts(number, token, last):
        page = read("<p>" + f"Order {number} of thé, request {token} " * 20_000 + last)
        return page.facts["text_digest"], page.facts["text_length"]

    assert facts(7, "a1b2c3d4e5f6", "end") == facts(12345, "ffe9d8c7b6a5f4e3", "end")
    assert facts(7, "a1b2c3d4e5f6", "end")[0] != facts(7, "a1b2c3d4e5f6", "fin")[0]
    assert facts(7, "a1b2c3d4e5f6", "end")[1] == len("Orderofthé,request".encode()) * 20_000 + 3
