"""Lengths that are fair to every writing system."""

import re
import unicodedata

#: Chinese and Japanese, in which a word averages about two characters.
_IDEOGRAPHIC = "\u3005\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f"
#: Thai, Lao, Myanmar and Khmer, in which it averages about four.
_UNSPACED_ALPHABETS = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"

# Not compiled here: that is slow, and every audit imports this.
UNSPACED = f"[{_IDEOGRAPHIC}{_UNSPACED_ALPHABETS}]"
_LETTERS_IN_A_WORD = ((f"[{_IDEOGRAPHIC}]+", 2), (f"[{_UNSPACED_ALPHABETS}]+", 4))
#: In UTF-8, every character of those scripts starts with one of these bytes, which are quick to look for.
_UNSPACED_LEAD_BYTES = b"\xe0\xe1\xe3\xe4\xe5\xe6\xe7\xe8\xe9\xef"
#: Counting where a space meets a letter is several times quicker than splitting.
_SPACE_OR_LETTER = bytes(ord(" ") if byte <= ord(" ") else ord("a") for byte in range(256))


def count_words(text: str) -> int:
    """Count the words between spaces, and estimate those of scripts that have none."""
    words, data = 0, text.replace("\xa0", " ").encode(errors="replace")
    if any(byte in data for byte in _UNSPACED_LEAD_BYTES):
        for pattern, letters in _LETTERS_IN_A_WORD:
            words += sum(-(-len(run) // letters) for run in re.findall(pattern, text))
            text = re.sub(pattern, " ", text)
        return words + sum(any(map(str.isalnum, word)) for word in text.split())
    return (b" " + data).translate(_SPACE_OR_LETTER).count(b" a")


def display_width(text: str) -> int:
    """Count the room that a text takes in a search result: a wide character as two, and a combining mark as none."""
    if text.isascii():
        return len(text)
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)
