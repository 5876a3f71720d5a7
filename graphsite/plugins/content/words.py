"""A text's words as arrays of hashes, in any script. Strings for each word would take several times as long."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from graphsite.plugins.content.lengths import UNSPACED

Hashes = NDArray[np.uint32]

#: Set in the value of a character that is taken as a word by itself, as its script has no spaces.
_STANDS_ALONE = np.uint32(1 << 31)
_MIX = np.uint32(0x9E3779B1)
_SHORTEST_PLURAL = 4


class Words(NamedTuple):
    """Words that differ only in case, accents or a final s have the same hash."""

    hashes: Hashes
    #: Where each lies in the text.
    starts: NDArray[np.intp]
    ends: NDArray[np.intp]
    #: Whether each is one character of a script without spaces; None if none is.
    is_character: NDArray[np.bool_] | None


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


def hashes_of(text: str) -> Hashes:
    return words_of(code_points(text)).hashes


def words_of(codes: NDArray[np.uint32]) -> Words:
    values = _values(codes)
    is_alone = values >= _STANDS_ALONE if values.max() >= _STANDS_ALONE else None
    letters = values if is_alone is None else np.where(is_alone, np.uint32(0), values)
    is_letter = letters > 0
    edges = np.flatnonzero(is_letter[2:] != is_letter[1:-1])
    starts, ends = edges[::2], edges[1::2]
    # Each letter adds a product of itself and the two before it, so that their order counts.
    shares = letters[1:] * (letters[:-1] >> 7 | 1)
    shares = letters[2:] * (shares[:-1] >> 7 | 1)
    hashes = np.add.reduceat(shares, starts, dtype=np.uint32)
    is_plural = (letters[ends + 1] == _value_of("s")) & (ends - starts >= _SHORTEST_PLURAL)
    hashes -= shares[ends - 1] * is_plural
    if is_alone is None:
        return Words(hashes, starts, ends, None)
    alone = np.flatnonzero(is_alone[2:])
    order = np.argsort(np.append(starts, alone), kind="stable")
    return Words(
        np.append(hashes, values[alone + 2])[order],
        np.append(starts, alone)[order],
        np.append(ends, alone + 1)[order],
        is_character=order >= len(starts),
    )


def extended(runs: Hashes, next_words: Hashes) -> Hashes:
    """Return the hashes of runs of words, each made one word longer."""
    mixed: Hashes = (runs ^ (runs >> 15)) * _MIX + next_words
    return mixed


def runs_of(hashes: Hashes) -> tuple[Hashes, Hashes]:
    """Return the hashes of the two and of the three words that start at each word."""
    pairs = extended(hashes[:-1], hashes[1:])
    return pairs, extended(pairs[:-1], hashes[2:])


_UNKNOWN = 2
#: The value of each code point, filled in as texts need it: 0 outside words, and otherwise odd.
_table = np.full(0x10000, _UNKNOWN, np.uint32)


def _values(codes: NDArray[np.uint32]) -> Hashes:
    """Return the characters' values, with two zeros before and one after so that each can look at its neighbours."""
    values = np.zeros(len(codes) + 3, np.uint32)
    inner = values[2:-1]
    _table.take(codes, mode="clip", out=inner)  # past the table lie emoji, and letters too rare to matter
    is_unknown = inner == _UNKNOWN
    if is_unknown.any():
        for code in set(np.minimum(codes[is_unknown], len(_table) - 1).tolist()):
            _table[code] = _value_of(chr(code))
        _table.take(codes, mode="clip", out=inner)
    return values


@cache
def _value_of(character: str) -> int:
    if unicodedata.category(character)[0] not in "LMN" and character != "_":
        return 0
    if re.match(UNSPACED, character):
        return _scrambled(character) | int(_STANDS_ALONE)
    plain = unicodedata.normalize("NFKD", character.casefold())
    return _scrambled(plain[0] if plain[0].isascii() else character.casefold())


def _scrambled(character: str) -> int:
    return (crc32(character.encode()) * int(_MIX) >> 16) % int(_STANDS_ALONE) | 1
