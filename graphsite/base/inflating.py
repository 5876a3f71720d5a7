"""Unpacks gzip, zlib and deflate data in bounded steps, so that a small file cannot fill the memory."""

import zlib  # isal is quicker, but fails on a gzip header whose optional fields span two chunks
from collections.abc import Iterable, Iterator

from graphsite.base import limits

GZIP_MAGIC = b"\x1f\x8b"
#: The formats, as zlib's window bits.
GZIP_OR_ZLIB, RAW_DEFLATE = 32 + zlib.MAX_WBITS, -zlib.MAX_WBITS


def inflate(chunks: Iterable[bytes], format: int = GZIP_OR_ZLIB) -> Iterator[bytes]:
    """Raise zlib.error if the data is damaged, and EOFError if it is cut short."""
    stream = zlib.decompressobj(format)
    for data in chunks:
        while data:
            if stream.eof:
                if data[0] != GZIP_MAGIC[0]:
                    return  # padding, and not another gzip member
                stream = zlib.decompressobj(format)
            yield stream.decompress(data, limits.MIB)
            data = stream.unused_data if stream.eof else stream.unconsumed_tail
    yield stream.flush()
    if not stream.eof:
        raise EOFError
