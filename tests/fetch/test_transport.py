"""Proxies, certificates and a user's own session."""

import gzip
import select
import socket
import ssl
import threading

import pytest
import requests
import requests_cache
import trustme
from requests.adapters import HTTPAdapter

import graphsite
from graphsite.errors import TargetError
from tests.crawler.support import found, head, raw
from tests.fetch.canned import Canned
from tests.support import Reply, Server, page, redirect, snapshot, urlset

SITE = {"/": page("/old", "/gone", "/a.png"), "/old": redirect("/new"), "/new": page(), "/a.png": b"png"}


class SecureServer(Server):
    def __init__(self, routes, context):
        self._context = context
        super().__init__(routes)
        self.origin = self.origin.replace("http:", "https:")

    def finish_request(self, request, client_address):
        with self._context.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def handle_error(self, request, client_address):
        """Clients hang up on a certificate that they do not trust."""


@pytest.fixture
def secure(tmp_path, monkeypatch):
    """An https server, whose authority's certificate is in the file `bundle`."""
    for name in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "shop.test").configure_cert(context)
    server = SecureServer(dict(SITE), context)
    server.bundle = str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(server.bundle)
    yield server
    server.stop()


def test_an_unknown_authority_is_refused(secure):
    with pytest.raises(TargetError, match="Bad TLS certificate"):
        graphsite.crawl(secure.origin)


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_the_environment_names_the_authorities(secure, monkeypatch, variable):
    monkeypatch.setenv(variable, secure.bundle)
    assert found(graphsite.crawl(secure.origin), "broken-link") == ["/gone"]


def test_a_sessions_authorities_outrank_the_environments(secure, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "/no/such/bundle")
    with pytest.raises(TargetError, match="/no/such/bundle"):
        graphsite.crawl(secure.origin)
    session = requests.Session()
    session.verify = secure.bundle
    assert graphsite.crawl(secure.origin, session=session).complete


def test_the_certificate_must_be_for_the_name(secure, internet, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    for name in ("shop.test", "other.test"):
        internet.add(name, secure, port=443)
    assert graphsite.crawl("shop.test").complete
    with pytest.raises(TargetError, match="Bad TLS certificate"):
        graphsite.crawl("other.test")


def test_credentials_do_not_follow_a_root_from_https_down_to_http(secure, serve, internet, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    secure.routes["/"] = redirect("http://shop.test/")
    internet.add("shop.test", secure, "93.184.216.1", 443)
    plain = internet.add("shop.test", serve(SITE), "93.184.216.1")
    graphsite.crawl("https://shop.test", header="X-Key: s3cret")
    assert {headers["X-Key"] for _, headers in plain.requests} == {None}


def test_the_timeout_bounds_a_request_over_tls(secure, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    secure.routes["/new"] = raw(head(), b"x", 500, 0.02)
    assert graphsite.crawl(secure.origin, timeout=0.5)["/new"].trouble == "timeout"


def test_http_goes_through_the_proxy_unless_no_proxy_names_the_host(serve, internet, monkeypatch):
    proxy = serve({"http://shop.test/": page("/%7ea|b", "http://direct.test/")})
    direct = internet.add("direct.test", serve({"/": page()}))
    monkeypatch.setenv("http_proxy", proxy.origin.replace("//", "//me:pw@"))
    monkeypatch.setenv("no_proxy", "direct.test")
    assert found(graphsite.crawl("http://shop.test", external=True), "broken-link") == ["/%7ea|b"]
    assert "http://shop.test/%7ea|b" in proxy.requested
    assert {headers["Proxy-Authorization"] for _, headers in proxy.requests} == {"Basic bWU6cHc="}
    assert [headers["Proxy-Authorization"] for _, headers in direct.requests] == [None]


def test_https_is_tunnelled_through_the_proxy(secure, serve, internet, monkeypatch):
    proxy = serve({})

    class Tunnel(proxy.RequestHandlerClass):
        def do_CONNECT(self):
            proxy.requests.append((self.path, self.headers))
            self.close_connection = True
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            with socket.create_connection(secure.server_address) as onward:
                peers = {onward: self.connection, self.connection: onward}
                while data := (ready := select.select(peers, [], [])[0][0]).recv(65536):
                    peers[ready].sendall(data)

    proxy.RequestHandlerClass = Tunnel
    monkeypatch.setenv("https_proxy", proxy.origin)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", secure.bundle)
    assert found(graphsite.crawl("https://shop.test", header="X-Key: s3cret"), "broken-link") == ["/gone"]
    assert {(target, headers["X-Key"]) for target, headers in proxy.requests} == {("shop.test:443", None)}


def test_a_proxy_that_is_down_is_blamed_without_its_password(internet, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://me:s3cret@proxy.test:3128")
    with pytest.raises(TargetError, match="through the proxy") as caught:
        graphsite.crawl("http://shop.test")
    assert "s3cret" not in str(caught.value)


def test_a_sessions_proxies_outrank_the_environments(serve, internet, monkeypatch):
    monkeypatch.setenv("http_proxy", "http://proxy.test:3128")
    session = requests.Session()
    session.proxies = {"http": serve({"http://shop.test/": page()}).origin}
    assert graphsite.crawl("http://shop.test", session=session).complete


def test_a_sessions_own_transport_is_used(internet):
    transport = Canned({"http://shop.test/": page("/a", "/gone"), "http://shop.test/a": page()})
    assert found(graphsite.crawl("http://shop.test", session=transport.session()), "broken-link") == ["/gone"]
    assert internet.dialled == []


def test_a_transport_that_hangs_is_left_behind(internet):
    released = threading.Event()
    transport = Canned({"http://shop.test/": page("/a"), "http://shop.test/a": lambda: released.wait(30) and page()})
    graph = graphsite.crawl("http://shop.test", session=transport.session(), timeout=0.2)
    released.set()
    assert graph["/a"].trouble == "timeout"


def test_a_sessions_subclassed_adapter_and_hooks_run_and_it_is_left_as_it_was(serve):
    class Marking(HTTPAdapter):
        def add_headers(self, request, **_):
            request.headers["X-Mark"] = "1"

    site, session, seen = serve(SITE | {"/new": Reply(headers={"Set-Cookie": "a=1"})}), requests.Session(), []
    session.mount("http://", Marking())
    session.hooks["response"].append(lambda answer, **_: seen.append(answer.url))
    before = dict(vars(session)), dict(session.adapters)
    assert found(graphsite.crawl(site.origin, session=session), "broken-link") == ["/gone"]
    assert {headers["X-Mark"] for _, headers in site.requests} == {"1"}
    assert sorted(site.paths(seen)) == sorted(site.requested)
    assert (vars(session), session.adapters, len(session.cookies)) == (*before, 0)


@pytest.mark.parametrize("backend", ["memory", "sqlite"])
def test_requests_cache_answers_a_second_crawl(serve, tmp_path, backend):
    other = serve({"/": page()})
    packed = Reply(gzip.compress(page(other.origin, "/gone").encode()), headers={"Content-Encoding": "gzip"})
    site = serve(SITE | {"/new": packed, "/sitemap.xml": urlset("/new")})
    with requests_cache.CachedSession(tmp_path / "cache", backend, allowable_codes=(200, 301, 404)) as session:
        first = graphsite.crawl(site.origin, session=session, external=True)
        count = len(site.requested + other.requested)
        second = graphsite.crawl(site.origin, session=session, external=True)
    assert len(site.requested + other.requested) == count
    assert snapshot(first) == snapshot(second) == snapshot(graphsite.crawl(site.origin, external=True))
