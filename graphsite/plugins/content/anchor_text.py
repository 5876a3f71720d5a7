"""Chooses the words in a page that could become a link, and the sentence to show them in."""

import heapq
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np

from graphsite.plugins.content.lengths import UNSPACED
from graphsite.plugins.content.matching import PageTopic
from graphsite.plugins.content.terms import Phrase, as_terms
from graphsite.plugins.content.texts import PageText

_SENTENCE_END = re.compile(r"[.!?…؟।][\"'”’)]*(?=\s)|[。！？]|\n")
#: Hiragana mostly spells particles and endings, and a Korean character is a whole syllable.
_HIRAGANA, _HANGUL = re.compile("[\u3040-\u309f]"), re.compile("[\uac00-\ud7a3]")
_THAI_OR_LIKE = re.compile("[\u0e01-\u17ff]")
#: Between two katakana, or before a Thai vowel sign or tone mark.
_INSIDE_A_WORD = re.compile("(?<=[\u30a1-\u30fa\u30fc])[\u30a1-\u30fa\u30fc]|[\u0e30-\u0e3a\u0e47-\u0e4e]")
#: How much of a long sentence is shown on each side of the words.
_CONTEXT = 250
#: Shorter words are mostly articles and prepositions, in any language that has spaces.
_SHORTEST_WORD = 4
#: A word on more than this share of a site's pages, if that is more than a few, says nothing about one of them.
_COMMON_SHARE, _FEW_PAGES = 0.5, 10
#: A term that is not in a page's title stands for it only if the page has this share of the site's uses of it.
_OWN_TERM = 0.15
_OUTSIDE_PROSE = 0.3
_MOST_TRIED = 100


class _Candidate(NamedTuple):
    worth: float
    #: The first of its words, and the one after its last.
    first: int
    stop: int


def anchor_in(text: PageText, topic: PageTopic) -> tuple[str, str] | None:
    """Return the best words for a link to a topic's page, and their sentence. They are in no link and no heading."""
    headings = {heading for _, heading in text.pages[0].raw("headings") or ()}
    candidates = [*_from_subjects(text, topic), *_from_key_terms(text, topic)]
    candidates.sort(key=lambda it: (-it.worth * (1 if text.is_prose[it.first] else _OUTSIDE_PROSE), it.first))
    for candidate in candidates[:_MOST_TRIED]:
        start, end = _span(text, candidate)
        anchor = " ".join(text.text[start:end].split())
        line = text.text[text.text.rfind("\n", 0, start) + 1 : _line_end(text.text, end)]
        is_heading = not text.is_prose[candidate.first] and line.strip().startswith(tuple(headings))
        if not is_heading:
            return anchor, _sentence(text.text, start, end)
    return None


def _from_subjects(text: PageText, topic: PageTopic) -> Iterator[_Candidate]:
    """Yield the runs of words that also stand together in a subject: all of it, or a telling part."""
    for subject, phrase in topic.subjects.items():
        page_counts = topic.index.page_counts(as_terms(phrase.hashes))
        rarity = topic.index.rarity(page_counts)
        is_common = page_counts > max(_COMMON_SHARE * topic.index.size, _FEW_PAGES)
        whole_worth = 3 if topic.is_own_name(subject) else 1
        for first, place, length in _shared_runs(text, phrase):
            if length == len(phrase.hashes):
                yield _Candidate(whole_worth + rarity.sum(), first, first + length)
                continue
            telling = [at for at in range(length) if not is_common[place + at] and _is_long(text, first + at)]
            if telling and place + length == len(phrase.hashes) and not _HIRAGANA.match(subject[-1]):
                telling.append(length - 1)  # a title's last word is seldom an article, however short
            if telling and _reads_as_words(text, first + telling[0], first + telling[-1] + 1):
                share = rarity[place + telling[0] : place + telling[-1] + 1].sum() / rarity.sum()
                yield _Candidate(share + 0.3 * rarity[place + telling[0]], first + telling[0], first + telling[-1] + 1)


def _shared_runs(text: PageText, subject: Phrase) -> Iterator[tuple[int, int, int]]:
    """Yield each longest run's place in the text, its place in the subject, and its length."""
    matches: list[tuple[int, int]] = []
    for place, word in enumerate(subject.hashes.tolist()):
        found = np.flatnonzero((text.words.hashes == word) & text.is_unlinked)
        matches += ((at - place, place) for at in found.tolist())
    alignments = groupby(sorted(matches), key=lambda match: match[0])
    by_offset = {offset: [place for _, place in aligned] for offset, aligned in alignments}
    for offset in heapq.nlargest(_MOST_TRIED, by_offset, key=lambda offset: len(by_offset[offset])):
        places = by_offset[offset]
        start = places[0]
        for place, following in zip(places, [*places[1:], None], strict=True):
            if following != place + 1 or _is_broken_after(text, offset + place, subject.gaps[place]):
                yield offset + start, start, place - start + 1
                start = following or 0


def _is_broken_after(text: PageText, word: int, gap_in_subject: str) -> bool:
    gap = text.text[text.words.ends[word] : text.words.starts[word + 1]]
    return gap != gap_in_subject and gap.strip(" \xa0") not in ("", "-", "'", "’")


def _written(text: PageText, first: int, stop: int) -> str:
    return text.text[text.words.starts[first] : text.words.ends[stop - 1]]


def _is_long(text: PageText, word: int) -> bool:
    written = _written(text, word, word + 1)
    if re.match(UNSPACED, written):
        return not _HIRAGANA.match(written)
    return len(written) >= _SHORTEST_WORD or (len(written) > 1 and (written.isupper() or bool(_HANGUL.match(written))))


def _reads_as_words(text: PageText, first: int, stop: int) -> bool:
    """A number makes no link text. Nor does one character, or part of a word, in a script without spaces."""
    start, end = int(text.words.starts[first]), int(text.words.ends[stop - 1])
    splits_a_word = any(_INSIDE_A_WORD.match(text.text, edge) for edge in (start, end))
    is_too_short = bool(_THAI_OR_LIKE.match(text.text, start)) and end - start < _SHORTEST_WORD
    return sum(map(str.isalpha, text.text[start:end])) > 1 and not splits_a_word and not is_too_short


def _from_key_terms(text: PageText, topic: PageTopic) -> Iterator[_Candidate]:
    is_own = (topic.ownership >= _OWN_TERM) & (topic.uses > 1)
    worth = dict(zip(topic.terms[is_own].tolist(), np.sqrt(topic.ownership[is_own]).tolist(), strict=True))
    is_free = text.is_unlinked
    if text.words.is_character is not None:
        is_free = is_free & ~text.words.is_character  # only a title tells where such a script's words end
    for length, runs, is_usable in (
        (1, text.words.hashes, is_free),
        (2, text.pairs, is_free[:-1] & is_free[1:] & text.is_joined),
    ):
        terms = as_terms(runs)
        for first in np.flatnonzero(np.isin(terms, topic.terms[is_own]) & is_usable)[:_MOST_TRIED].tolist():
            written = _written(text, first, first + length)
            if (len(written) > _SHORTEST_WORD or written.isupper()) and _reads_as_words(text, first, first + length):
                yield _Candidate(worth[int(terms[first])], first, first + length)


def _span(text: PageText, candidate: _Candidate) -> tuple[int, int]:
    """Return the offsets of a candidate, widened to the whole of a compound such as "os.path.join"."""
    first, last, words = candidate.first, candidate.stop - 1, text.words

    def continues(word: int) -> bool:
        is_compound = 0 <= word < len(text.is_joined) and text.is_joined[word]
        return bool(
            is_compound and words.ends[word] < words.starts[word + 1] and text.is_unlinked[word : word + 2].all()
        )

    while continues(first - 1) and candidate.first - first < 3:
        first -= 1
    while continues(last) and last - candidate.stop < 3:
        last += 1
    start, end = int(words.starts[first]), int(words.ends[last])
    if "(" in text.text[start:end] and text.text.startswith(")", end):
        end += 1
    return start, end


def _line_end(text: str, start: int) -> int:
    end = text.find("\n", start)
    return len(text) if end < 0 else end


def _sentence(text: str, start: int, end: int) -> str:
    """Return the sentence around a span. A long one is cut short between words."""
    before, after = text[max(start - _CONTEXT, 0) : start], text[end : end + _CONTEXT]
    if ends := list(_SENTENCE_END.finditer(before)):
        before = before[ends[-1].end() :]
    elif start > _CONTEXT:
        before = before.split(" ", 1)[-1]
    if found := _SENTENCE_END.search(after):
        after = after[: found.end()]
    elif end + _CONTEXT < len(text):
        after = after.rsplit(" ", 1)[0]
    return " ".join((before + text[start:end] + after).split())
