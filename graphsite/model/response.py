"""One answer from a site, whose body is downloaded only as far as someone looks at it."""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from typing import Any, TypeVar

import webencodings

from graphsite.base import limits, urls
from graphsite.base.inflating import GZIP_MAGIC, inflate
from graphsite.model.trouble import FetchError, Trouble

T = TypeVar("T")

_GZIP_LAYERS = 2
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s;"',]+)""", re.I)
_MEDIA_TYPE = re.compile(r"[^;,\n]*")


class Response:
    """What an asset type is given to read. Gzipped files arrive unpacked.

    >>> Response("https://example.com/a.txt", b"hello", {"content-type": "text/plain"}).text
    'hello'
    """

    def __init__(
        self, url: str, body: bytes | Iterable[bytes] = b"", headers: Mapping[str, str] | None = None, status: int = 200
    ) -> None:
        self.url = url
        self.status = status
        #: Names are in lower case; the values of a repeated header are joined with a newline.
        self.headers = headers or {}
        #: The media type in lower case; and the header's charset, if it is one that browsers know.
        self.content_type, self.charset = _type_and_charset(self.headers.get("content-type", ""))
        #: The names of the incoming relation types that bear on what this asset is.
        self.incoming_types: frozenset[str] = frozenset()
        #: The crawler's robots.txt token, in lower case.
        self.agent = "graphsite"
        #: In a folder, the file that answered.
        self.file: str | None = None
        #: For the next hop of a redirect: the cookies that its chain has set so far. Only the fetcher reads them.
        self.cookies: tuple[Any, ...] = ()
        #: Set once the body turns out to be cut short or too large.
        self.failure: FetchError | None = None
        self.max_bytes = limits.BODY_BYTES
        self._chunks: Iterator[bytes] | None = iter([body] if isinstance(body, bytes) else body)
        self._data = b""
        self._opening: str | None = None
        self._parsed: dict[object, Any] = {}

    @property
    def path(self) -> str:
        return urls.path(self.url)

    def peek(self, size: int = 1024) -> bytes:
        """Return the first bytes, without downloading the rest."""
        if self._chunks and len(self._data) < size:
            self._fill(size)
        return self._data[:size]

    @property
    def body(self) -> bytes:
        if self._chunks:
            self._fill(self.max_bytes + 1)
        if len(self._data) > self.max_bytes:
            message = f"larger than the limit of {self.max_bytes // limits.MIB} MB"
            self.failure = FetchError(Trouble.TOO_LARGE, message)
            self._chunks, self._data = None, b""
        return self._data

    @property
    def text(self) -> str:
        return self.decode(self.body)

    @property
    def opening(self) -> str:
        """The first kilobyte as text, less leading white space: enough to tell most formats apart."""
        if self._opening is None:
            self._opening = self.decode(self.peek()).lstrip("\ufeff \t\r\n")
        return self._opening

    def parsed(self, parse: Callable[["Response"], T]) -> T:
        """Return `parse(self)`, worked out once however many readers ask."""
        if parse not in self._parsed:
            self._parsed[parse] = parse(self)
        result: T = self._parsed[parse]
        return result

    def decode(self, data: bytes) -> str:
        """Turn bytes of this body into text: by their BOM, else the header's charset, else as UTF-8."""
        text: str = webencodings.decode(data, self.charset or "utf-8")[0]
        return text

    @staticmethod
    def header_url(value: str) -> str:
        """Percent-encode the raw bytes of a URL in a header, which arrive decoded as Latin-1."""
        return re.sub("[\x80-\xff]", lambda byte: f"%{ord(byte[0]):02X}", value.strip(" \t"))

    def __getstate__(self) -> dict[str, object]:
        body = self.body  # first, since it may set `failure`
        return {**vars(self), "_data": body, "_chunks": None, "_parsed": {}, "cookies": ()}

    def _fill(self, size: int) -> None:
        for _ in range(0 if self._data else _GZIP_LAYERS):
            self._pull(len(GZIP_MAGIC))
            if not self._data.startswith(GZIP_MAGIC):
                break
            self._chunks, self._data = _gunzip(chain([self._data], self._chunks or ())), b""
        if len(self._data) < size:
            self._pull(size)

    def _pull(self, size: int) -> None:
        parts, length = [self._data] if self._data else [], len(self._data)
        try:
            for chunk in self._chunks or ():
                parts.append(chunk)
                if (length := length + len(chunk)) >= size:
                    break
            else:
                self._chunks = None
        except FetchError as failure:
            self._chunks, self.failure = None, self.failure or failure
        self._data = b"".join(parts)


@lru_cache(maxsize=256)
def _type_and_charset(header: str) -> tuple[str, str | None]:
    label = header.rpartition("\n")[2]
    charset = _CHARSET.search(label)
    media_type = _MEDIA_TYPE.findall(label)[0].strip().lower()
    return media_type, charset[1] if charset and webencodings.lookup(charset[1]) else None


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from inflate(chunks)
    except zlib.error:
        raise FetchError(Trouble.NETWORK, "the gzip data is damaged") from None
    except EOFError:
        raise FetchError(Trouble.NETWORK, "the gzip data is cut short") from None
