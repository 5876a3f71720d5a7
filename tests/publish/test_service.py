import traceback

import pytest

from graphsite.errors import UsageError
from graphsite.publish import ServiceCollector, ServiceError, SitemapGenerator, SitemapServiceClient
from tests.publish.reading import SITE, listed, snapshot, values

KEY, TOKEN = "key-s3cret", "token-s3cret"


@pytest.fixture
def client(service):
    with SitemapServiceClient(service.url, api_key=KEY, token=TOKEN) as client:
        yield client


def test_the_three_calls(service):
    client = SitemapServiceClient(service.url + "/")
    assert client.health() == {"status": "ok"}
    assert client.count_urls("group") == 5
    assert client.list_urls("job", limit=1, cursor="2", page=3) == {
        "results": service.entries[2:3],
        "nextCursor": "3",
    }
    _, query, headers = service.requests[-1]
    assert query == {"type": "job", "limit": "1", "cursor": "2", "page": "3"}
    assert "Authorization" not in headers and "X-API-Key" not in headers


def test_credentials_are_sent_whatever_netrc_says(service, client, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password else\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    client.health()
    headers = service.requests[0][2]
    assert (headers["X-API-Key"], headers["Authorization"]) == (KEY, f"Bearer {TOKEN}")


def test_an_unknown_type_raises_before_any_request(service, client):
    for call in (
        client.count_urls,
        client.list_urls,
        client.iter_urls,
        lambda type: ServiceCollector(client, type),
    ):
        with pytest.raises(UsageError, match="job, company, institute, group"):
            call("jobs")
    assert service.requests == []
    assert SitemapServiceClient(service.url, types=["jobs"]).count_urls("jobs") == 5


def test_neither_a_short_page_nor_an_empty_one_ends_the_walk(service, client, caplog):
    empty = 200, {"results": [], "nextCursor": 0}
    service.override = lambda path, query: empty if path == "/sitemap/urls" and "cursor" not in query else None
    assert list(client.iter_urls("job")) == service.entries
    assert caplog.text == ""


@pytest.mark.parametrize("reply", [7, {"count": 7}, {"total": "7"}, {"job": 7}])
def test_a_count_that_differs_is_logged(service, client, caplog, reply):
    service.override = lambda path, _: (200, reply) if path == "/sitemap/count" else None
    assert len(list(client.iter_urls("job"))) == 5
    assert "counts 7 job entries, but listed 5" in caplog.text


def test_an_unreadable_count_does_not_spoil_the_walk(service, client, caplog):
    service.override = lambda path, _: (200, {"size": 5}) if path == "/sitemap/count" else None
    assert len(list(client.iter_urls("job"))) == 5
    assert "could not be checked" in caplog.text


def test_dates_are_milliseconds_and_may_be_absent(client, tmp_path):
    SitemapGenerator(SITE, tmp_path, collectors=[ServiceCollector(client, "job")]).generate()
    file = tmp_path / "sitemap-job.xml"
    assert listed(file) == [f"{SITE}/jobs/{number}" for number in range(5)]
    assert values(file, "lastmod") == [
        "2026-03-14T10:30:00+00:00",
        "2026-01-01T00:00:00+00:00",
        None,
        None,
        None,
    ]


def test_the_caller_maps_entries_to_paths(service, client):
    service.entries = [{"id": 1}, {"id": 0}]
    collector = ServiceCollector(client, "job", lambda job: f"/j/{job['id']}" if job["id"] else None)
    assert [entry.path for entry in collector.collect()] == ["/j/1"]
    with pytest.raises(ServiceError, match="path= function"):
        list(ServiceCollector(client, "job").collect())


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        ((500, {"error": f"bad key {KEY}"}), "status 500"),
        ((None, None), "cannot read"),
        ((200, b'{"results": [{"u'), "JSON"),
        ((200, {"results": []}), "nextCursor"),
        ((200, {"results": [], "nextCursor": "2"}), "repeated a cursor"),
        ((200, {"results": [{"url": "/a", "updatedAt": 1e30}], "nextCursor": None}), "'/a'.*milliseconds"),
        ((302, "/sitemap/urls?cursor=4"), "more than 5 times"),
    ],
)
def test_a_failure_in_mid_walk_leaves_the_previous_set(service, client, tmp_path, answer, reason):
    generator = SitemapGenerator(SITE, tmp_path, collectors=[ServiceCollector(client, "job")], max_urls=2)
    generator.generate()
    before = snapshot(tmp_path)
    service.entries.reverse()
    service.override = lambda _, query: answer if query.get("cursor") == "4" else None
    with pytest.raises(ServiceError, match=reason) as raised:
        generator.generate()
    assert snapshot(tmp_path) == before
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + str(before)


def test_redirects_are_followed_only_within_the_origin(service, client):
    moves = {"/health": (302, "/sitemap/count")}
    service.override = lambda path, _: moves.get(path)
    assert client.health() == {"count": 5}
    moves["/health"] = 302, f"http://localhost:{service.server_port}/elsewhere"
    with pytest.raises(ServiceError, match="another origin"):
        client.health()
    assert "/elsewhere" not in [path for path, *_ in service.requests]


@pytest.mark.parametrize("options", [{"token": "s3cret\nmore"}, {"base_url": "http://me:s3cret@127.0.0.1/"}])
def test_misplaced_secrets_are_refused_and_not_repeated(service, options):
    with pytest.raises(UsageError) as raised:
        SitemapServiceClient(**{"base_url": service.url} | options)
    assert "s3cret" not in str(raised.value)
