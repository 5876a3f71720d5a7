import json
import time

import pytest

import graphsite
from graphsite.errors import TargetError
from tests.support import page, sitemapindex, urlset

META = """<meta name="description" content="A map."><meta name="DC.creator" content="Unknown">
<meta name="dcterms.creator" content="Survey office"><meta property="og:type" content="article">"""


@pytest.fixture
def archive(serve, tmp_path):
    entries = [
        ("/dated", "<lastmod>2026-01-01</lastmod><priority>0.2</priority>"),
        ("/weekly", "<changefreq>weekly</changefreq><priority>0.9</priority>"),
        "/plain",
    ]
    routes = {"/sitemap.xml": urlset(*entries), "/dated": page("/unlisted", title="Map", head=META)}
    server = serve(routes | {"/weekly": page(), "/plain": page(), "/unlisted": page(), "/": page()}, etags=True)
    server.entries = entries
    server.harvest = lambda: graphsite.harvest(server.origin, save=tmp_path / "archive.db", concurrency=1)
    return server


def run(archive):
    archive.answers.clear()
    return [(record["change"], *archive.paths([record["url"]])) for record in archive.harvest()]


def pages_answered(archive):
    return [answer for answer in archive.answers if "." not in answer[0]]


def test_only_listed_pages_are_fetched_highest_priority_first(archive):
    assert run(archive) == [("new", "/weekly"), ("new", "/plain"), ("new", "/dated")]
    assert pages_answered(archive) == [("/weekly", 200), ("/plain", 200), ("/dated", 200)]


def test_a_record_has_the_sitemap_fields_and_the_metadata(archive):
    wanted = {
        "lastmod": "2026-01-01",
        "priority": 0.2,
        "title": "Map",
        "description": "A map.",
        "dublin_core": {"creator": ["Unknown", "Survey office"]},
        "open_graph": {"type": ["article"]},
    }
    assert list(archive.harvest())[-1].items() >= wanted.items()


def test_a_page_is_due_by_lastmod_then_changefreq_then_a_conditional_request(archive, monkeypatch):
    run(archive)
    assert (run(archive), pages_answered(archive)) == ([], [("/plain", 304)])
    archive.routes |= dict.fromkeys(["/dated", "/weekly", "/plain"], page(title="Edited"))
    assert run(archive) == [("changed", "/plain")]
    archive.routes["/sitemap.xml"] = archive.routes["/sitemap.xml"].replace("2026-01-01", "2026-02-02")
    assert run(archive) == [("changed", "/dated")]
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + 8 * 86_400)
    assert run(archive) == [("changed", "/weekly")]


def test_a_page_is_gone_once_when_it_is_unlisted_or_missing(archive):
    run(archive)
    archive.routes |= {"/sitemap.xml": urlset(*archive.entries[1:]), "/plain": 410}
    assert run(archive) == [("gone", "/plain"), ("gone", "/dated")]
    assert run(archive) == []
    archive.routes["/plain"] = page()
    assert run(archive) == [("new", "/plain")]


@pytest.mark.parametrize("sitemap", [404, 501, "", urlset(), urlset("/plain", "/x")[:-20], sitemapindex("/none.xml")])
def test_an_unreadable_sitemap_deletes_nothing(archive, sitemap):
    run(archive)
    archive.routes["/sitemap.xml"] = sitemap
    harvest = archive.harvest()
    assert (list(harvest), harvest.complete) == ([], False)
    archive.routes["/sitemap.xml"] = urlset(*archive.entries)
    assert run(archive) == []


def test_a_page_that_fails_is_neither_gone_nor_forgotten(archive):
    archive.routes["/dated"] = 501
    harvest = archive.harvest()
    assert (len(list(harvest)), harvest.complete) == (2, False)
    archive.routes["/dated"] = page()
    assert run(archive) == [("new", "/dated")]


@pytest.mark.parametrize("taken", [1, 9, 20])
def test_no_record_is_lost_across_an_interruption(archive, taken):
    paths = [f"/{number}" for number in range(30)]
    archive.routes = {"/sitemap.xml": urlset(*paths)} | dict.fromkeys(paths, page())
    records = iter(archive.harvest())
    delivered = [next(records)["url"] for _ in range(taken)][:-1]  # the last was never dealt with
    records.close()
    assert {*archive.paths(delivered), *(path for _, path in run(archive))} == set(paths)


def test_a_site_without_a_sitemap_is_an_error(archive):
    del archive.routes["/sitemap.xml"]
    with pytest.raises(TargetError, match="nothing to harvest"):
        run(archive)


def test_the_command_prints_json_lines(archive, cli, tmp_path):
    done = cli("harvest", archive.origin, "--save", tmp_path / "a.db")
    assert (done.returncode, [json.loads(line)["change"] for line in done.stdout.splitlines()]) == (0, ["new"] * 3)
    assert cli("harvest", archive.origin, "--save", tmp_path / "a.db").stdout == ""
