"""Undoes a Content-Encoding in bounded steps, and notices a body that stops early. libcurl does neither."""

import zlib
from collections.abc import Iterator
from itertools import chain

from graphsite.base import limits
from graphsite.base.inflating import GZIP_OR_ZLIB, RAW_DEFLATE, inflate
from graphsite.fetch import failures
from graphsite.model.trouble import FetchError, Trouble

ACCEPTED = "gzip, br"
_MOST_LAYERS = 5


def decoded(chunks: Iterator[bytes], content_encoding: str | None) -> Iterator[bytes]:
    """Names that are no coding, such as `utf-8`, are ignored, as browsers ignore them."""
    if not content_encoding:
        return chunks
    codings = content_encoding.lower().replace(",", " ").split()
    for coding in reversed(codings[-_MOST_LAYERS:]):
        chunks = _decode(filter(None, chunks), coding)
    return chunks


def _decode(chunks: Iterator[bytes], coding: str) -> Iterator[bytes]:
    first = next(chunks, None)
    if first is None:
        return
    chunks = chain([first], chunks)
    if coding in ("gzip", "x-gzip"):
        yield from _inflate(chunks, GZIP_OR_ZLIB)
    elif coding == "deflate":
        # It means the zlib format, but some servers leave out zlib's header.
        has_header = first[0] & 0x0F == zlib.DEFLATED
        yield from _inflate(chunks, GZIP_OR_ZLIB if has_header else RAW_DEFLATE)
    elif coding == "br":
        yield from _unbrotli(chunks)
    elif coding in ("zstd", "compress"):
        raise FetchError(Trouble.NETWORK, f"Sent as {coding}, which was not asked for and cannot be unpacked")
    else:
        yield from chunks


def _inflate(chunks: Iterator[bytes], format: int) -> Iterator[bytes]:
    try:
        yield from inflate(chunks, format)
    except zlib.error:
        raise failures.wrong_coding() from None
    except EOFError:
        raise failures.cut_short() from None


def _unbrotli(chunks: Iterator[bytes]) -> Iterator[bytes]:
    import brotli

    stream = brotli.Decompressor()
    try:
        for data in chunks:
            yield stream.process(data, output_buffer_limit=limits.MIB)
            while not stream.is_finished() and (more := stream.process(b"", output_buffer_limit=limits.MIB)):
                yield more
    except brotli.error:
        raise failures.wrong_coding() from None
    if not stream.is_finished():
        raise failures.cut_short()
