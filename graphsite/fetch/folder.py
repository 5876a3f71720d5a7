"""A built site's folder, answering as a static host would."""

import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from urllib.parse import unquote_to_bytes

import orjson

from graphsite.base import urls
from graphsite.fetch.fetcher import Attempt, Fetcher, Request
from graphsite.fetch.files import Folder, content_type_of
from graphsite.fetch.hosts.choice import host_for
from graphsite.fetch.hosts.rules import Rule
from graphsite.model.response import Response
from graphsite.model.site import NO_ADDRESS, Site, spellings
from graphsite.model.trouble import FetchError, Trouble

#: The type of the list of destinations that stands for a file of redirect rules.
_RULES_TYPE = "application/x-redirect-destinations"


class FolderFetcher:
    def __init__(self, site: Site, network: Fetcher | None) -> None:
        named_file = os.fsdecode(unquote_to_bytes(site.sitemap.removeprefix(site.prefix))) if site.sitemap else None
        self._folder, self._network = Folder(site.folder or ".", named_file), network
        self._address, self._origin = site.prefix, site.origin
        self._addresses = tuple(origin + urls.path(site.prefix) for origin in spellings(site.origin))
        self._host = host_for(self._folder, site.prefix, site.host)
        #: The file and source of each rule that a request has met.
        self._used_rules: set[tuple[str, str]] = set()
        #: The rules that lead nowhere, by the URL that stands for their file.
        self._dead_rules: dict[str, list[Rule]] = {}

    def reaches(self, url: str) -> bool:
        return self._holds(url) or (self._network is not None and not url.startswith(NO_ADDRESS))

    def _holds(self, url: str) -> bool:
        """Tell whether the folder answers for a URL, so that the network is not needed."""
        return (url.partition("?")[0] + "/").startswith(self._addresses) or url == self._origin + "/robots.txt"

    def other_pages(self, served: Iterable[str | None]) -> list[str]:
        pages = sorted(self._origin + self._host.path_of(file) for file in set(self._folder.pages()).difference(served))
        self._dead_rules = {}
        for rule in self._host.dead_rules():
            if (rule.file, rule.source) not in self._used_rules:  # or the link that met it is reported already
                self._dead_rules.setdefault(self._address + os.path.basename(rule.file), []).append(rule)
        return pages + list(self._dead_rules)

    def fetch(self, request: Request, attempt: Attempt) -> AbstractContextManager[Response]:
        if self._network and not self._holds(request.url):
            return self._network.fetch(request, attempt)
        attempt.stop_clock()
        return nullcontext(self._answer(request.url, request.conditions))

    def _answer(self, url: str, conditions: Mapping[str, str]) -> Response:
        path, (_, mark, query) = urls.path(url), url.partition("?")
        if urls.origin(url) != self._origin:
            return _redirect(url, 301, self._origin + path + mark + query)
        if url in self._dead_rules:
            return _list_destinations(url, self._dead_rules[url])
        status, file, location, rule = self._host.answer(path, query)
        if rule:
            self._used_rules.add((rule.file, rule.source))
        if status is None:
            raise FetchError(Trouble.OFFLINE, "the host answers it with a function, or from another server")
        if location is not None:
            return _redirect(url, status, location)
        if file is None:
            return Response(url, status=status)
        return self._serve(url, file, self._host.headers(path, query), conditions)

    def _serve(self, url: str, file: str, from_rules: dict[str, str], conditions: Mapping[str, str]) -> Response:
        try:
            facts = self._folder.stat(file)
        except OSError:
            return Response(url, status=404)
        # No Last-Modified: a built file's time is that of the build, not of its content.
        etag = f'"{facts.st_ino:x}-{facts.st_ctime_ns:x}-{facts.st_mtime_ns:x}-{facts.st_size:x}"'
        headers = {
            "content-type": content_type_of(file),
            **from_rules,
            "content-length": str(facts.st_size),
            "etag": etag,
        }
        status = 304 if conditions.get("If-None-Match") == etag and "content-type" not in from_rules else 200
        return self._folder.response(url, file, headers, status)

    def close(self) -> None:
        self._folder.forget()
        if self._network:
            self._network.close()


def _redirect(url: str, status: int, location: str) -> Response:
    return Response(url, headers={"location": location.encode(errors="replace").decode("latin-1")}, status=status)


def _list_destinations(url: str, rules: list[Rule]) -> Response:
    """Answer for a file of rules with a row for each: its line, its source and its destination."""
    rows = [(rule.line, rule.source, rule.destination) for rule in rules]
    response = Response(url, orjson.dumps(rows), {"content-type": _RULES_TYPE})
    response.file = rules[0].file
    return response
