"""Raw social text to words.

Python normalises the texts that need it, with calls that run in C; one kernel then scans the whole batch.
docs/text.md lists the rules.
"""

import html
import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from streamtm.text.characters import traits_covering
from streamtm.text.scanner import MAX_LETTERS_OUT, Scan, insert_words, scan_posts
from streamtm.text.stop_words import STOP_WORDS
from streamtm.text.words import Words, code_points

# html.unescape alone would read "&notes" as "¬es", and leave "amp" of a text that was escaped twice.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,10};|(?:amp|lt|gt)\b)")


class Tokenizer:
    def __init__(self, extra_stop_words: Iterable[str] = ()) -> None:
        self._scratch = np.zeros(0, np.uint32)
        stop_words = _normalise(" ".join(STOP_WORDS)).lower().split()
        self._stop_at(stop_words)
        # Cut as a post's words are, or "COVID-19" and "渡轮" would never match.
        if extra := [word.lstrip("#@") for word in extra_stop_words]:
            self._stop_at([*stop_words, *chain.from_iterable(self(extra).to_lists())])

    def _stop_at(self, spellings: list[str]) -> None:
        self._stop_hashes = np.zeros(4 << len(spellings).bit_length(), np.uint64)
        insert_words(self._stop_hashes, Words.from_lists([spellings]).letters)

    def __call__(self, texts: Sequence[str]) -> Words:
        normal = [t if t.isascii() and "&" not in t and "\0" not in t else _normalise(t) for t in texts]
        text = code_points("\0".join([*normal, ""]))
        # Kept between calls: touching fresh memory costs as much as the scan.
        if len(self._scratch) < MAX_LETTERS_OUT * len(text):
            self._scratch = np.empty(2 * MAX_LETTERS_OUT * len(text), np.uint32)
        scan = Scan(text, traits_covering(text), self._stop_hashes, self._scratch, np.zeros(2, np.int64))
        starts = np.zeros(len(texts) + 1, np.int64)
        scan_posts(scan, starts)
        return Words(self._scratch[: scan.written[0]].copy(), starts)


def _normalise(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text)
    # NFKC would glue "TM" to the name before it. The other two spare most texts its slow path.
    plain = text.replace("\0", " ").replace("™", " ").replace("…", " ").replace("\xa0", " ")
    return unicodedata.normalize("NFKC", plain)
