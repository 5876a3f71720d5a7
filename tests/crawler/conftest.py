import socket

import pytest


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setattr("graphsite.crawler.frontier._FIRST_BACKOFF", 0.01)


class Internet:
    """Made-up names and addresses. Every connection ends at one of the test's loopback servers, or is refused."""

    def __init__(self):
        self.names, self._ports = {}, {}
        #: Each address that a connection was asked for.
        self.dialled = []

    def add(self, name, server, address=None, port=80):
        address = address or f"93.184.216.{len(self.names) + 1}"
        self.names[name], self._ports[address, port] = [address], server.server_port
        return server

    def look_up(self, host, port, *_, **__):
        addresses = [host] if host == "127.0.0.1" else self.names.get(host)
        addresses = addresses() if callable(addresses) else addresses
        if not addresses:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, port)) for address in addresses]

    def connect(self, place, seconds, **_):
        self.dialled.append(place[0])
        if place not in self._ports:
            raise ConnectionRefusedError(111, "Connection refused")
        return socket.create_connection(("127.0.0.1", self._ports[place]), seconds)


@pytest.fixture
def internet(monkeypatch):
    fake = Internet()
    monkeypatch.setattr(socket, "getaddrinfo", fake.look_up)
    monkeypatch.setattr("graphsite.fetch.adapter.create_connection", fake.connect)
    return fake
