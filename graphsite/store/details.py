"""One asset's named columns in one string of bytes.

Hrefs and texts are most of a crawl's size and are seldom looked at, so they stay packed until asked for.
The format is lines of JSON, the first naming the others; it may be compressed with zlib.
"""

import json
import zlib
from collections.abc import Mapping
from typing import Any

#: Sets an asset's own facts apart from its relations' columns.
OWN = "."

encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def pack(columns: Mapping[str, Any], compress: bool) -> bytes:
    if not columns:
        return b""
    data = "\n".join([encode(list(columns)), *map(encode, columns.values())]).encode()
    return zlib.compress(data, 1) if compress else data


class Details(dict[str, Any]):
    """Packed columns, each decoded on first use. One that is absent is None."""

    def __init__(self, packed: bytes) -> None:
        data = packed if packed[:1] in (b"", b"[") else zlib.decompress(packed)
        names, *lines = data.decode().split("\n")
        self._lines = dict(zip(json.loads(names or "[]"), lines, strict=True))
        self.size = len(data)
        self._packed = packed  # the store caches by its identity, so it must outlive this

    def __missing__(self, name: str) -> Any:
        line = self._lines.get(name)
        column = self[name] = line and json.loads(line)
        return column
