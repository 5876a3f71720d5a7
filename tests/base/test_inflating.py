import gzip
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsite.base import limits
from graphsite.base.inflating import GZIP_OR_ZLIB, RAW_DEFLATE, inflate


def in_chunks(data, size):
    return [data[start : start + size] for start in range(0, len(data), size)]


def gzipped(data, name):
    """With a name, its header has a comment too."""
    packed = gzip.compress(data)
    return packed[:3] + b"\x18" + packed[4:10] + name + b"\0a comment\0" + packed[10:] if name else packed


texts = st.builds(bytes.__mul__, st.binary(max_size=40), st.sampled_from([1, 50]))
sizes = st.integers(1, 70)


@given(st.lists(texts, min_size=1, max_size=3), st.sampled_from([b"", b"sitemap.xml"]), st.integers(0, 9), sizes)
def test_gzip_members_unpack_wherever_the_chunks_end(members, name, padding, size):
    data = b"".join(gzipped(member, name) for member in members) + bytes(padding)
    assert b"".join(inflate(in_chunks(data, size))) == b"".join(members)


@given(texts, st.sampled_from([31, 15, -15]), sizes, st.integers(1, 9))
def test_each_format_unpacks_and_a_missing_end_is_noticed(text, bits, size, missing):
    data, format = zlib.compress(text, wbits=bits), RAW_DEFLATE if bits < 0 else GZIP_OR_ZLIB
    assert b"".join(inflate(in_chunks(data, size), format)) == text
    with pytest.raises(EOFError):
        list(inflate(in_chunks(data[:-missing], size), format))


def test_a_wrong_checksum_is_damage():
    data = gzip.compress(b"tea" * 100)
    with pytest.raises(zlib.error):
        list(inflate([data[:-8] + bytes(4) + data[-4:]]))


def test_no_step_is_large():
    steps = list(map(len, inflate([gzip.compress(bytes(5 * limits.MIB + 7)) * 2])))
    assert (sum(steps), max(steps)) == (10 * limits.MIB + 14, limits.MIB)
