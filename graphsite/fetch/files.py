"""The files of a built site's folder."""

import mimetypes
import os
from collections.abc import Iterator, Mapping
from functools import cache
from urllib.parse import quote, unquote_to_bytes

from graphsite.errors import InputError, TargetError
from graphsite.model.registry import GUESS, ROBOTS, SITEMAP
from graphsite.model.response import Response
from graphsite.model.trouble import FetchError, Trouble

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
#: A larger read would have the system map and unmap memory for it, which costs more than most files do.
_CHUNK = 120 * 1024
# What a WHATWG parser leaves unescaped in a path, so that a file's URL is the one that links to it have.
_PATH_SAFE = "/!$&'()*+,;=:@[]|"
_TYPES = {
    ".xhtml": "application/xhtml+xml",
    ".webp": "image/webp",
    ".woff": "font/woff",
    ".woff2": "font/woff2",
    ".md": "text/markdown",
}
_EMBEDDED_TYPES = ("text/css", "text/javascript", "application/javascript", "image/", "font/", "audio/", "video/")


class Folder:
    """Finds files by name in directory listings. So no path leads out, and case counts on every system."""

    def __init__(self, path: str, named_file: str | None = None) -> None:
        """`named_file` is one that the user gave by name, and so is read wherever it leads."""
        self.path, self._named_file = path, named_file
        self._prefix = os.path.join(path, "")
        self._listings: dict[str, dict[str, bool]] = {}
        self._spellings: dict[str, dict[str, str]] = {}
        #: The files and directories that are symlinks, or lie under one.
        self._linked: set[str] = set()

    def _listing(self, directory: str) -> dict[str, bool]:
        """Map each name in a directory, which is "" or ends in a slash, to whether it is a directory."""
        listing = self._listings.get(directory)
        if listing is None:
            listing, is_linked = {}, directory[:-1] in self._linked
            try:
                with os.scandir(self._prefix + directory) as entries:
                    for entry in entries:
                        if (is_directory := _kind(entry)) is not None:
                            listing[entry.name] = is_directory
                        if is_linked or entry.is_symlink():
                            self._linked.add(directory + entry.name)
            except OSError as error:
                raise TargetError(f"cannot read {error.filename}: {error.strerror}") from None
            self._listings[directory] = listing
        return listing

    def has(self, name: str) -> bool:
        """Tell whether there is a file or directory of this name at the top."""
        return name in self._listing("")

    def file(self, url_path: str, ignore_case: bool = False) -> str | None:
        """Return the file that has exactly this path, which is relative to the site and escaped as in a URL."""
        names = url_path.split("/")
        if "%" in url_path:
            names = [os.fsdecode(unquote_to_bytes(name)) for name in names]
        directory, name = "", names.pop()
        for parent in filter(None, names):
            parent = self._spelling(directory, parent) if ignore_case else parent
            if not self._listing(directory).get(parent):
                return None
            directory += parent + "/"
        name = self._spelling(directory, name) if ignore_case else name
        return directory + name if self._listing(directory).get(name) is False else None

    def _spelling(self, directory: str, name: str) -> str:
        listing = self._listing(directory)
        if name in listing:
            return name
        if directory not in self._spellings:
            self._spellings[directory] = {known.lower(): known for known in sorted(listing)}
        return self._spellings[directory].get(name.lower(), name)

    def find(self, url_path: str) -> str | None:
        """Return the file that one host or another would answer a path with."""
        endings = ("", ".html", "/index.html", "/index.htm")
        return next(filter(None, (self.file(url_path + ending) for ending in endings)), None)

    def pages(self, directory: str = "", ancestors: frozenset[str] = frozenset()) -> Iterator[str]:
        """Yield every HTML file, outside hidden directories and symlink loops."""
        real = os.path.realpath(self._prefix + directory)
        if real in ancestors:
            return
        for name, is_directory in sorted(self._listing(directory).items()):
            if name.startswith("."):
                continue
            if is_directory:
                yield from self.pages(f"{directory}{name}/", ancestors | {real})
            elif name.lower().endswith(_PAGE_ENDINGS):
                yield directory + name

    def stat(self, file: str) -> os.stat_result:
        return os.stat(self._prefix + file)

    def chunks(self, file: str) -> Iterator[bytes]:
        try:
            with open(self._prefix + file, "rb", buffering=0) as stream:
                while chunk := stream.read(_CHUNK):
                    yield chunk
        except OSError as error:
            raise FetchError(Trouble.NETWORK, f"Cannot read the file: {error.strerror}") from None

    def response(self, url: str, file: str, headers: Mapping[str, str] | None = None, status: int = 200) -> Response:
        """Answer with a file that `file` or `pages` has found.

        A symlink can lead to any file of this machine, whose lines findings would then quote. So a file outside
        the folder is read only if it evidently is what the link stands for, and never as a list of URLs.
        """
        real = self._path_outside(file) if file in self._linked and file != self._named_file else None

        def guarded() -> Iterator[bytes]:
            is_sitemap = response.incoming_types & (SITEMAP | GUESS)
            is_list = is_sitemap and not Response(url, self.chunks(file)).opening.startswith("<")
            is_false_robots = response.incoming_types & ROBOTS and not file.endswith("robots.txt")
            if is_list or is_false_robots or not _stands_for(file, real or ""):
                raise FetchError(Trouble.EXCLUDED, "it is a symlink to another file outside the folder")
            yield from self.chunks(file)

        response = Response(url, guarded() if real else self.chunks(file), headers, status)
        response.file = file
        return response

    def settings_text(self, file: str) -> str:
        """Return the text of a host's file, in the folder or above it; nothing if there is none."""
        path = self._prefix + file
        if not os.path.isfile(path):
            return ""
        if (real := self._path_outside(file)) and not _stands_for(file, real):
            raise InputError(f"{path} is a symlink to another file outside the folder; put a copy in its place")
        response = Response("", self.chunks(file))
        text = response.text
        if response.failure:
            raise InputError(f"{path}: {response.failure.message}")
        return text

    def _path_outside(self, file: str) -> str | None:
        real = os.path.realpath(self._prefix + file)
        return None if real.startswith(os.path.join(os.path.realpath(self.path), "")) else real

    def forget(self) -> None:
        self._listings.clear()
        self._spellings.clear()


def _kind(entry: os.DirEntry[str]) -> bool | None:
    """True for a directory and False for a file; None for a pipe, a device or a link to nothing."""
    try:
        return False if entry.is_file() else entry.is_dir() or None
    except OSError:
        return None


def _stands_for(link: str, real: str) -> bool:
    """Package managers link to a file of the same name, or to a stylesheet, script or font of another."""
    real, kind = real.removesuffix(".gz"), content_type_of(link)
    name = os.path.basename(link).removesuffix(".gz")
    is_same_name = real.endswith((os.sep + name, "-" + name))  # Nix puts a hash before it
    return is_same_name or (kind.startswith(_EMBEDDED_TYPES) and kind == content_type_of(real))


def url_path_of(file: str | bytes) -> str:
    return quote(os.fsencode(file), _PATH_SAFE)


def content_type_of(file: str) -> str:
    return _content_types().get(os.path.splitext(file)[1].lower(), "application/octet-stream")


@cache
def _content_types() -> dict[str, str]:
    # A fresh table is Python's own. The module's takes in the system's, which differs from machine to machine.
    return mimetypes.MimeTypes().types_map[True] | _TYPES
