"""The host that answers when none is named, and GitHub Pages. Other hosts build on the first."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple
from urllib.parse import unquote

from graphsite.base import limits, urls
from graphsite.fetch.files import Folder, url_path_of
from graphsite.fetch.hosts import rule_files
from graphsite.fetch.hosts.rules import Rule, RuleSet, fill


class Verdict(NamedTuple):
    """What a host answers: a file, a redirect, or a bare status."""

    #: None if a function or another server answers, of which the folder knows nothing.
    status: int | None
    file: str | None = None
    location: str | None = None
    #: The rule that decided it.
    rule: Rule | None = None


NOT_FOUND, ELSEWHERE = Verdict(404), Verdict(None)


class StaticHost:
    """Paths start at the origin's root, and are escaped as in a URL."""

    #: The paths that the host answers by itself.
    own_paths: ClassVar[tuple[str, ...]] = ()
    index_names: ClassVar[tuple[str, ...]] = ("index.html", "index.htm")
    ignores_case: ClassVar[bool] = False

    def __init__(self, folder: Folder, address: str, settings_file: str | None = None) -> None:
        """`settings_file` is the path from the folder to the host's own file, such as netlify.toml."""
        self.folder, self.settings_file = folder, settings_file
        self.origin, self.base = urls.origin(address), urls.path(address)
        self.redirects, self.header_rules = self.read_rules()

    def read_rules(self) -> tuple[RuleSet, RuleSet]:
        redirects = rule_files.netlify_redirects(self.folder.settings_text(rule_files.REDIRECTS), self.origin)
        headers = rule_files.header_rules(self.folder.settings_text(rule_files.HEADERS), self.origin)
        return RuleSet(redirects, ignore_final_slash=True), RuleSet(headers)

    def answer(self, path: str, query: str) -> Verdict:
        if path.startswith(self.own_paths):
            return ELSEWHERE
        from_files = self.from_files(path, query)
        rule, values = self.redirects.first(unquote(path), query) or (None, {})
        if rule is None or (from_files.status != 404 and not rule.forced):
            return from_files
        if rule.status == 200:
            return self._rewritten(path, fill(rule.destination, values))._replace(rule=rule)
        location = rule.location(values, query) if 300 <= rule.status < 400 else None
        return Verdict(rule.status, None, location, rule)

    def from_files(self, path: str, query: str) -> Verdict:
        if path.endswith("/"):
            return serving(self.index(path))
        if file := self.file(path) or self.file(path + ".html"):
            return serving(file)
        return moved(301, path + "/", query) if self.index(path + "/") else NOT_FOUND

    def _rewritten(self, path: str, destination: str) -> Verdict:
        url = urls.resolve(self.origin + path, destination)
        if not url.startswith(self.origin + self.base) or self.runs_code(path := urls.path(url)):
            return ELSEWHERE
        bare = path.rstrip("/")
        return serving(self.file(path) or self.file(bare + ".html") or self.index(bare + "/"))

    def runs_code(self, path: str) -> bool:
        return path.startswith(self.own_paths)

    def file(self, path: str) -> str | None:
        """Return the file that has exactly this path."""
        return self.folder.file(path[len(self.base) :], self.ignores_case) if path.startswith(self.base) else None

    def index(self, directory: str) -> str | None:
        for name in self.index_names:
            if file := self.file(directory + name):
                return file
        return None

    def headers(self, path: str, query: str) -> dict[str, str]:
        """Return the headers that rules add, as `Response` has them."""
        headers: dict[str, str] = {}
        for rule, values in self.header_rules.matches(unquote(path), query):
            for name, value in rule.headers:
                name = name.lower()
                if value is None:
                    headers.pop(name, None)
                else:
                    value = fill(value, values).encode(errors="replace").decode("latin-1")
                    headers[name] = f"{headers[name]}\n{value}" if name in headers else value
        return headers

    def path_of(self, file: str) -> str:
        """Return the path at which a file is served, where the host has several and redirects to one."""
        path = self.base + url_path_of(file)
        if path.endswith("/index.html"):
            path = path.removesuffix("index.html")
        location = self.answer(path, "").location
        is_respelled = location and location.startswith("/") and self.answer(location, "").file == file
        return location if location and is_respelled else path

    def dead_rules(self) -> Iterator[Rule]:
        """Yield the plain rules that are in force, and lead to nothing or round in a circle."""
        for rule in self.redirects.rules:
            if rule.regex is None and not rule.parameters and rule.status < 400:
                path = url_path_of(rule.source.encode(errors="replace"))
                if self.answer(path, "").rule is rule and self._is_dead_end(self.origin + path):
                    yield rule

    def _is_dead_end(self, url: str) -> bool:
        for _ in range(limits.REDIRECTS):
            if not (url + "/").startswith(self.origin + self.base):
                return False
            verdict = self.answer(urls.path(url), url.partition("?")[2])
            if verdict.location is None:
                return verdict.status == 404
            url = urls.resolve(url, verdict.location)
        return True


class GitHubPages(StaticHost):
    def read_rules(self) -> tuple[RuleSet, RuleSet]:
        return RuleSet([]), RuleSet([])


def serving(file: str | None) -> Verdict:
    return Verdict(200, file) if file else NOT_FOUND


def moved(status: int, path: str, query: str) -> Verdict:
    path = "/" + path.lstrip("/")  # two slashes would name a host
    return Verdict(status, None, f"{path}?{query}" if query else path)
