"""One asset's named columns in one string of bytes.

Hrefs and texts are most of a crawl's size and are seldom looked at, so they stay packed until asked for.
The format is lines of JSON, the first naming the others; it may be compressed with zlib.
"""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from isal import isal_zlib as zlib  # the same format as zlib, several times sooner
from orjson import dumps, loads

#: Sets an asset's own facts apart from its relations' columns.
OWN = "."
#: Among an asset's plain facts, these stand in for a value that is kept elsewhere.
IN_DETAILS: list[Any] = []
IN_BULKY: dict[str, Any] = {}

_LARGE, _HUGE = 1 << 18, 1 << 21
_SMALL_BUDGET, _LARGE_BUDGET = 1 << 20, 1 << 28


def pack(columns: Mapping[str, Any], compress: bool) -> bytes:
    if not columns:
        return b""
    data = b"\n".join([dumps(list(columns)), *map(dumps, columns.values())])
    return zlib.compress(data, 1) if compress or len(data) > _HUGE else data


class Details(dict[str, Any]):
    """Packed columns, each decoded on first use. One that is absent is None."""

    __slots__ = ("_lines", "_packed", "names", "size")

    def __init__(self, packed: bytes) -> None:
        data = packed if packed[:1] in (b"", b"[") else zlib.decompress(packed)
        self._lines = data.split(b"\n")
        self.names = _names(self._lines[0])
        self.size = len(data)
        self._packed = packed  # it is cached by its identity, so it must outlive this

    def __missing__(self, name: str) -> Any:
        column = self[name] = loads(self._lines[self.names[name]]) if name in self.names else None
        return column


@lru_cache(maxsize=256)
def _names(line: bytes) -> Mapping[str, int]:
    """Return each column's line."""
    return {name: number for number, name in enumerate(loads(line or b"[]"), 1)}


class DetailsCache:
    """A page's details are quick to unpack again, and fresh memory is slow to get. A sitemap's are worth keeping."""

    def __init__(self) -> None:
        self._small: dict[int, Details] = {}
        self._large: dict[int, Details] = {}
        self._small_bytes = self._large_bytes = 0

    def unpack(self, packed: bytes) -> Details:
        details = self._small.get(id(packed))
        if details is None and (details := self._large.get(id(packed))) is None:
            details = Details(packed)
            if self._small_bytes > _SMALL_BUDGET:
                self._small, self._small_bytes = {}, 0
            if self._large_bytes > _LARGE_BUDGET:
                self._large, self._large_bytes = {}, 0
            if details.size < _LARGE:
                self._small[id(packed)] = details
                self._small_bytes += details.size + 1000
            else:
                self._large[id(packed)] = details
                self._large_bytes += details.size
        return details
