import pytest

import graphsite
from tests.support import Reply, page, redirect, urlset

REFRESH = '<meta http-equiv="refresh" content="{}">'
NOFOLLOW = '<meta name="robots" content="nofollow">'


def orphans(serve, routes, **options):
    """/x is listed, and is a page unless the routes say otherwise."""
    server = serve({"/sitemap.xml": urlset("/x"), "/x": page()} | routes)
    found = graphsite.find_orphans(graphsite.crawl(server.origin, **options))
    return dict(zip(server.paths(found), found, strict=True))


@pytest.mark.parametrize(
    "routes",
    [
        {"/": page("/x")},
        {"/": page(body='<map><area href="/x"></map>')},
        {"/": page(body='<iframe src="/x"></iframe>')},
        {"/": page("/old"), "/old": redirect("/x", 302)},
        {"/": page("/old"), "/old": page(head='<meta http-equiv="refresh" content="0; url=/x">')},
        {"/": page("/x?utm_source=home&gclid=1"), "/x?utm_source=home&gclid=1": page()},
        {"/": page("/d/index.html"), "/sitemap.xml": urlset("/d/"), "/d/": page(), "/d/index.html": page()},
        {"/": page("/d/"), "/sitemap.xml": urlset("/d/index.html"), "/d/": page(), "/d/index.html": page()},
        {"/": page(), "/x": 404},
        {"/": page(), "/x": Reply("%PDF", headers={"Content-Type": "application/pdf"})},
    ],
)
def test_no_orphan(serve, routes):
    assert orphans(serve, routes) == {}


@pytest.mark.parametrize(
    ("routes", "reason"),
    [
        ({"/": page()}, "unlinked"),
        ({"/": page(), "/x": page("/x")}, "unlinked"),
        ({"/": page("/X", "/x/", "/x?page=2")}, "unlinked"),
        ({"/": page(body='<a href="/x" rel="NoFollow">x</a>')}, "nofollow-only"),
        ({"/": page("/x", head=NOFOLLOW)}, "nofollow-only"),
        ({"/": Reply(page("/x"), headers={"X-Robots-Tag": "none"})}, "nofollow-only"),
        ({"/": page(head='<link rel="alternate" hreflang="de" href="/x">')}, "annotation-only"),
        ({"/": page(), "/x": page("/y"), "/y": page("/x")}, "island"),
        ({"/": page(), "/sitemap.xml": urlset("/x", "/y"), "/y": page(head=REFRESH.format("0;url=/x"))}, "unlinked"),
        ({"/": page(), "/x": page(head=REFRESH.format("1800;url=/"))}, "unlinked"),
    ],
)
def test_reasons(serve, routes, reason):
    orphan = orphans(serve, routes)["/x"]
    assert (orphan.reason, orphan.confirmed, orphan.severity) == (reason, True, "warning")
    assert ("XmlSitemapUrl", 2) in [(source.type, source.line) for source in orphan.sources]


@pytest.mark.parametrize("head", ['<meta name="robots" content="noindex">', '<link rel="canonical" href="/">'])
def test_an_orphan_that_does_not_ask_to_be_indexed_is_info(serve, head):
    assert orphans(serve, {"/": page(), "/x": page(head=head)})["/x"].severity == "info"


@pytest.mark.parametrize(
    ("routes", "options"),
    [
        ({"/": page("/hub"), "/robots.txt": "User-agent: *\nDisallow: /hub"}, {}),
        ({"/": page("/hub"), "/hub": page("/x")}, {"exclude_regex": "hub"}),
        ({"/": page("/a/b/hub"), "/a/b/hub": page("/x")}, {"max_depth": 2}),
        ({"/": page("/hub"), "/hub": 501}, {}),
        ({"/": page("/hub"), "/hub": 300}, {}),
        ({"/": page("/hub"), "/hub": 403}, {}),
        ({"/": page("/privacy.pdf", body="<script>start()</script>")}, {}),
        ({"/": page(head=REFRESH.format("0;url=/app")), "/app": page(body="<script>start()</script>")}, {}),
        ({"/": page(body='<script src="/app.js"></script>')}, {}),
    ],
)
def test_an_orphan_is_unconfirmed_if_an_unread_page_may_link_to_it(serve, routes, options):
    assert orphans(serve, routes, **options)["/x"].confirmed is False


def test_entry_pages_take_the_place_of_the_root(serve):
    routes = {"/": page(), "/start": page("/x", "/")}
    assert orphans(serve, routes, entry="/start") == {}


def test_in_a_folder_every_file_is_known_but_the_404_page(folder):
    site = folder({"index.html": page("/a"), "a.html": page(), "b/index.html": page(), "404.html": page()})
    (orphan,) = graphsite.find_orphans(graphsite.crawl(site, base_url="https://example.com"))
    assert (orphan.url, orphan.sources[0].file) == ("https://example.com/b/", str(site / "b/index.html"))


def test_known_pages_are_found_and_ranked_by_their_visits(serve, tmp_path):
    server = serve({"/": page("/linked"), "/linked": page(), "/a": page(), "/b": page(), "/c": page()})
    rows = "".join(f"{server.origin}{path},{n},900,1%,2\n" for path, n in [("/a", 3), ("/b", 70), ("/linked", 99)])
    (tmp_path / "Pages.csv").write_text("Top pages,Clicks,Impressions,CTR,Position\n" + rows)
    (tmp_path / "list.txt").write_text("/c\n/gone\n")
    graph = graphsite.crawl(server.origin, known=[tmp_path / "Pages.csv", tmp_path / "list.txt"])
    found = graphsite.find_orphans(graph)
    assert [(orphan.url[-2:], orphan.visits) for orphan in found] == [("/b", 70), ("/a", 3), ("/c", None)]
    assert (found[0].sources[0].file, found[0].sources[0].line) == (str(tmp_path / "Pages.csv"), 3)


def test_parents_are_suggested_from_links_title_and_path(folder):
    files = {
        "index.html": page("/teas/", "/mugs.html", "/oolong.html", "/other.html"),
        "teas/index.html": page(),
        "mugs.html": page(),
        "oolong.html": page(title="Oolong basics"),
        "other.html": page(),
        "teas/milk.html": page("/mugs.html", title="Milk oolong"),
    }
    (orphan,) = graphsite.find_orphans(graphsite.crawl(folder(files), base_url="https://example.com"))
    assert [url[19:] for url in orphan.link_from] == ["/teas/", "/mugs.html", "/oolong.html"]


def test_a_logged_query_that_changes_nothing_is_info(serve, tmp_path):
    (tmp_path / "list.txt").write_text("/?ref=news\n/?p=7\n")
    routes = {"/": page("/x"), "/?ref=news": page("/x"), "/?p=7": page(title="Seven")}
    found = orphans(serve, routes, known=tmp_path / "list.txt")
    assert {path: orphan.severity for path, orphan in found.items()} == {"/?ref=news": "info", "/?p=7": "warning"}


def test_files_for_the_host_are_info(folder):
    site = folder(dict.fromkeys(["index.html", "500.html", "google0123456789abcdef.html", "posts/500.html"], page()))
    assert [orphan.severity for orphan in graphsite.find_orphans(graphsite.crawl(site))] == ["info", "info", "warning"]
