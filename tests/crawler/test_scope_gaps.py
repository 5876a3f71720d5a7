"""A crawl that the site's address has cut short must not look clean."""

import pytest

import graphsite
from tests.support import page, redirect, urlset


def test_a_site_that_answers_under_www_without_a_redirect(serve, internet):
    routes = {"/": page("http://www.shop.test/a"), "/a": page("/b"), "/b": page(), "/sitemap.xml": urlset("b")}
    for name in ("shop.test", "www.shop.test"):
        internet.add(name, serve(routes))
    graph = graphsite.crawl("http://shop.test")
    assert "served from http://www.shop.test with no redirect" in graph.incomplete_because[0]
    assert [orphan.confirmed for orphan in graphsite.find_orphans(graph)] == [False]
    routes["/"] = page("http://www.shop.test/a", "/a")
    assert graphsite.crawl("http://shop.test").complete


@pytest.mark.parametrize(
    "root", [redirect("/manual/intro/"), page(head='<meta http-equiv="refresh" content="0; url=/manual/intro/">')]
)
def test_a_root_that_redirects_to_a_dead_end(serve, root):
    server = serve({"/docs/": root, "/manual/intro/": page("../b/"), "/manual/b/": page("/gone")})
    assert "start from a URL further up" in graphsite.crawl(server.origin + "/docs/").incomplete_because[0]
    assert graphsite.crawl(server.origin + "/manual/intro/").complete


def test_a_section_that_a_redirect_chose_is_named_and_its_orphans_are_in_doubt(serve):
    routes = {"/en/": page("a", "/de/"), "/en/a": page(), "/de/": page("/en/b"), "/en/b": page()}
    new = serve(routes | {"/sitemap.xml": urlset("/en/b")})
    report = graphsite.audit(graphsite.crawl(serve({"/": redirect(new.origin + "/en/")}).origin), only="orphan")
    assert f"so the site is {new.origin}/en/." in report.notes[0]
    assert [orphan.confirmed for orphan in report.findings] == [False]
