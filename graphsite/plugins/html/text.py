"""What a visitor reads in a page, reduced to a hash by which pages that repeat each other are known."""

import re
import string
from collections.abc import Iterator

from isal import isal_zlib as zlib  # the same checksum as zlib, several times sooner
from turbohtml import Document

from graphsite.plugin import Facts, Response, urls

_UNSEEN = ("script", "style", "noscript")
_INSIDE_UNSEEN = ":is(script, style, noscript) *"
_IGNORED = (string.digits + string.whitespace).encode()
#: Only a short text's length decides anything, so only its letters are counted rather than its bytes.
_SHORT = 3000
_PIECE = 100_000
_TOKEN_LENGTH = 12
_TOKEN_LETTERS = (string.ascii_letters + string.digits + "_-").encode()
#: Turns each digit into 0 and each other letter of a token into a, which makes tokens quick to look for.
_SHAPES = bytes(0x30 if chr(byte) in string.digits else 0x61 if byte in _TOKEN_LETTERS else 0x20 for byte in range(256))
#: From the first digit that follows a letter, through the next such digit, to the end of the word.
_TOKEN_END = re.compile(rb"0(?<=a0)0*+a++0[a0]*+")


def text_facts(document: Document, response: Response) -> Facts:
    text = _visible_text(document)
    for spelling in urls.own_addresses(response.url, text):
        text = text.replace(spelling, "")
    size = letters = digest = wording_digest = 0
    for piece in _pieces(text):
        with_numbers = _without_tokens(piece.encode(errors="replace"))
        data = with_numbers.translate(None, _IGNORED)
        digest, wording_digest = zlib.crc32(data, digest), zlib.crc32(with_numbers, wording_digest)
        size += len(data)
        letters = size if size > _SHORT else letters + len(data.decode(errors="replace"))
    return Facts(
        text_digest=size << 32 | digest,
        text_length=letters,
        wording_digest=wording_digest,
        is_mislabelled=None if response.opening.startswith("<") else True,
    )


def _pieces(text: str) -> Iterator[str]:
    """Cut a huge text between words, so that the copies of it stay small."""
    start = 0
    while (end := text.find(" ", start + _PIECE)) >= 0:
        yield text[start:end]
        start = end
    yield text[start:]


def _visible_text(document: Document) -> str:
    """Scripts and styles are cut out of the text, since extractors still need them in the tree."""
    body = document.select_one("body")
    if body is None:
        return ""
    text, kept, position = body.text, [], 0
    for element in body.iter_elements(_UNSEEN):
        if element.matches(_INSIDE_UNSEEN):
            continue
        unseen = element.text
        start = text.index(unseen, position)
        kept.append(text[position:start])
        position = start + len(unseen)
    return "".join(kept) + text[position:]


def _without_tokens(data: bytes) -> bytes:
    """A token is a long word in which digits follow letters more than once, such as a request's id."""
    shapes, kept, position = bytearray(data).translate(_SHAPES), [], 0  # bytes.translate is slower
    for found in _TOKEN_END.finditer(shapes):
        start = shapes.rfind(b" ", 0, found.start()) + 1
        if found.end() - start >= _TOKEN_LENGTH:
            kept.append(data[position:start])
            position = found.end()
    return b"".join(kept) + data[position:]
