import json

import pytest

import graphsite
from tests.support import page, redirect, urlset


@pytest.fixture
def edit(serve, tmp_path):
    """Crawl a site, change some routes, crawl it again and compare."""
    routes = {
        "/sitemap.xml": urlset("/", "/hub", "/a", "/b", "/c"),
        "/": page("/hub", "/c", "/broken"),
        "/hub": page("/", "/a"),
        "/a": page("/b"),
        "/b": page("/", title="B"),
        "/c": page("/", title="C"),
    }
    server = serve(routes)
    graphsite.crawl(server.origin, save=tmp_path / "old.db")

    def compare(changes, **options):
        routes.update(changes)
        graphsite.crawl(server.origin, save=tmp_path / "new.db", **options)
        return graphsite.diff(tmp_path / "old.db", tmp_path / "new.db")

    return compare


def path(url):
    return "/" + url.split("/", 3)[3]


def changes(diff):
    return [(change.kind, path(change.url)) for change in diff.changes]


def named(findings):
    return [(finding.code, path(finding.url)) for finding in findings]


def test_nothing_changed(edit):
    diff = edit({})
    assert (diff.changes, diff.new_findings, diff.fixed_findings, diff.exit_status()) == ([], [], [], 0)


def test_pages_added_and_gone_with_findings_new_and_fixed(edit):
    diff = edit({"/c": 404, "/broken": page("/", title="Mended")})
    assert changes(diff) == [("added", "/broken"), ("gone", "/c"), ("status", "/broken"), ("status", "/c")]
    assert ("broken-link", "/c") in named(diff.new_findings)
    assert named(diff.fixed_findings) == [("broken-link", "/broken")]
    assert (diff.exit_status(), diff.exit_status("never")) == (1, 0)


def test_canonical_indexability_and_depth(edit):
    diff = edit({"/c": page("/b", head='<link rel="canonical" href="/">')})
    assert changes(diff) == [("canonical", "/c"), ("indexable", "/c"), ("depth", "/b")]
    assert [(change.old, change.new) for change in diff.changes[1:]] == [(True, False), (3, 2)]


def test_a_new_orphan_comes_with_the_link_that_was_removed(edit):
    orphaned = [change for change in edit({"/hub": page("/")}).changes if change.kind == "orphaned"]
    assert [path(change.url) for change in orphaned] == ["/a", "/b"]
    for change in orphaned:
        assert [(path(link.url), link.line) for link in change.removed_links] == [("/hub", 3)]


def test_a_page_that_now_redirects_is_gone(edit):
    assert ("gone", "/c") in changes(edit({"/c": redirect("/")}))


@pytest.mark.parametrize(
    ("routes", "options"), [({}, {"max_pages": 2}), ({"/hub": 501, "/sitemap.xml": 501}, {}), ({"/b": 501}, {})]
)
def test_what_an_incomplete_crawl_missed_is_not_gone(edit, routes, options):
    diff = edit(routes, **options)
    assert (diff.gone, diff.complete) == ([], False)
    assert diff.exit_status("never") == 3


def test_the_command(edit, cli, tmp_path):
    edit({"/hub": page("/", "/typo")})
    done = cli("diff", tmp_path / "old.db", tmp_path / "new.db")
    assert done.returncode == 1
    assert "became orphans: 2" in done.stdout
    assert "/hub, line 3" in done.stdout
    report = json.loads(cli("diff", tmp_path / "old.db", tmp_path / "new.db", "--format", "json").stdout)
    assert [found["code"] for found in report["new_findings"]] == ["broken-link", "orphan", "orphan"]
    assert cli("diff", tmp_path / "new.db", tmp_path / "new.db").returncode == 0


def test_a_preview_with_productions_canonicals_is_no_change(serve):
    routes = {}
    production, preview = serve(routes), serve(routes)
    routes["/"] = page(head=f'<link rel="canonical" href="{production.origin}/">')
    assert graphsite.diff(graphsite.crawl(production.origin), graphsite.crawl(preview.origin)).changes == []


@pytest.mark.parametrize(("old", "new"), [("/a?utm_campaign=1", "/a?utm_campaign=2"), ("/d/", "/d/index.html")])
def test_a_twin_is_the_same_page(serve, old, new):
    server = serve({"/": page(old), old: page("/"), new: page("/")})
    before = graphsite.crawl(server.origin)
    server.routes["/"] = page(new)
    assert graphsite.diff(before, graphsite.crawl(server.origin)).changes == []


def test_what_lies_behind_a_failing_orphan_is_not_gone(serve):
    server = serve({"/": page(), "/sitemap.xml": urlset("/", "/o"), "/o": page("/p"), "/p": page("/q"), "/q": page()})
    before = graphsite.crawl(server.origin)
    server.routes["/o"] = 501
    diff = graphsite.diff(before, graphsite.crawl(server.origin))
    assert (diff.gone, diff.fixed_findings) == ([], [])
