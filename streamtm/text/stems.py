"""A rough key under which the forms of a word meet, whatever its language.

A stem is never shown, so it need not be a word. It errs towards joining: the other words of a post tell
apart what it confuses, while nothing else could tie "ferry" to "ferries".
"""

import re
import unicodedata

import numpy as np

from streamtm.compiled.arrays import Int64s

# The rules read each word backwards, so that they can start at the U+0000 that ends it.
_ENGLISH_AND_ROMANCE = r"(?:s(?=[^s\0][^\0]{2}))?+(?:(?:gni|de|ei|[aeioy])(?=[^\0]{4}))?"
_SLAVIC = r"[аеиоуыьэюяіє]{1,2}(?=[^\0]{3})"
_KOREAN_PARTICLES = r"(?:서에|로으|[은는이가을를의에도와과로])(?=[가-힣]{2})"
_ENDING = re.compile(rf"\0(?:{_SLAVIC}|{_KOREAN_PARTICLES}|{_ENGLISH_AND_ROMANCE})")
_ARABIC_ARTICLE = re.compile(r"(?<![^\0])(?:[وبفك]?ال|لل)(?=[^\0]{3})")
_ACCENT = re.compile(r"[\u0300-\u036f]")
# A long word's tail is mostly grammar, and more of it in the languages of these scripts.
_LETTERS = 8
_GREEK_OR_CYRILLIC_TAIL = re.compile(r"(?<=[\u0370-\u052f]{5})[^\0]+")


def stems_of(words: list[str]) -> list[str]:
    text = "\0".join([*words, ""])
    if not text.isascii():
        bare = _ACCENT.sub("", unicodedata.normalize("NFD", text.casefold().replace("ı", "i")))
        text = _ARABIC_ARTICLE.sub("", _GREEK_OR_CYRILLIC_TAIL.sub("", unicodedata.normalize("NFC", bare)))
    stems = _ENDING.sub("\0", text[::-1])[::-1].split("\0")
    return [stem[:_LETTERS] for stem in stems[:-1]]


def stem_lengths(stems: list[str]) -> Int64s:
    """In letters, as a hint of function words. 0 stands for a lone Han character, which is often half a word."""
    return np.array([len(stem) if stem < "\u0e00" else _unspaced_length(stem) for stem in stems], np.int64)


def _unspaced_length(stem: str) -> int:
    if "\u1e00" <= stem < "\u2000":  # more Latin and Greek
        return len(stem)
    return 0 if len(stem) == 1 and "\u3400" <= stem < "\ua000" else _LETTERS
