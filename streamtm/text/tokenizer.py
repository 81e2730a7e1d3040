"""Raw social text to words.

Python normalises each text, with calls that run in C; one kernel then scans the whole batch.
docs/text.md lists the rules.
"""

import html
import re
import string
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int64s, UInt32s, UInt64s
from streamtm.compiled.hashing import find_cell, hash_letters
from streamtm.compiled.jit import inlined, kernel
from streamtm.text.characters import (
    BREAK,
    DIGIT,
    EMOJI,
    FLAG,
    HAN,
    HIRAGANA,
    KATAKANA,
    LETTER,
    SILENT,
    roles_covering,
)
from streamtm.text.stop_words import STOP_WORDS
from streamtm.text.words import END, Words, code_points

MAX_WORDS = 200
MAX_WORD_LETTERS = 40

# html.unescape alone would read "&notes" as "¬es", and leave "amp" of a text that was escaped twice.
_ENTITY = re.compile(r"&(?:amp;)*(#?\w{1,10};|(?:amp|lt|gt)\b)")
_SPACE, _HASH, _APOSTROPHE, _PLUS, _HYPHEN, _DOT, _SLASH, _COLON, _AT, _UNDERSCORE = map(ord, " #'+-./:@_")
_A, _T, _W, _Z, _DELETE, _CURLY_APOSTROPHE = map(ord, "atwz\x7f’")


class _Scan(NamedTuple):
    text: UInt32s  # the posts, each followed by END
    roles: NDArray[np.uint8]
    stop_hashes: UInt64s
    letters: UInt32s
    written: Int64s  # letters so far, and words of the current post


class Tokenizer:
    def __init__(self, stop_words: Iterable[str] = STOP_WORDS) -> None:
        spellings = [_normalise(word) for word in stop_words]
        roles_covering(code_points(string.ascii_lowercase))  # the kernel makes these from capitals
        self._stop_hashes = np.zeros(8 << len(spellings).bit_length(), np.uint64)
        _insert_words(self._stop_hashes, Words.from_lists([spellings]).letters)

    def __call__(self, texts: Sequence[str]) -> Words:
        # Most texts need nothing but the kernel's own lower-casing.
        normal = [t if t.isascii() and "&" not in t and "\0" not in t else _normalise(t) for t in texts]
        text = code_points("\0".join([*normal, ""]))
        # A letter can stand in three trigrams, which with its END makes four.
        letters = np.empty(4 * len(text), np.uint32)
        scan = _Scan(text, roles_covering(text), self._stop_hashes, letters, np.zeros(2, np.int64))
        starts = np.zeros(len(texts) + 1, np.int64)
        _scan_posts(scan, starts)
        return Words(letters[: scan.written[0]], starts)


def _normalise(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(f"&{match[1]}"), text)
    # NFKC would glue "tm" to the name before it.
    return unicodedata.normalize("NFKC", text.replace("\0", " ").replace("™", " ")).casefold()


@kernel
def _insert_words(hashes: UInt64s, letters: UInt32s) -> None:
    start = 0
    for position in range(len(letters)):
        if letters[position] == END:
            key = hash_letters(letters[start:position])
            hashes[find_cell(hashes, key)] = key
            start = position + 1


@kernel
def _scan_posts(scan: _Scan, starts: Int64s) -> None:
    text = scan.text
    _simplify(scan)
    position = 0
    for post in range(len(starts) - 1):
        scan.written[1] = 0
        while text[position] != END:
            role = scan.roles[text[position]]
            if role == BREAK:
                position = _after_handle(scan, position) if text[position] == _AT else position + 1
            elif role == LETTER or role == DIGIT:
                position = _scan_word(scan, position)
            elif role == EMOJI:
                _emit(scan, position, position + 1)
                position += 1
            else:
                position = _scan_run(scan, position, role)
        position += 1
        starts[post + 1] = starts[post] + scan.written[1]


@inlined
def _simplify(scan: _Scan) -> None:
    """Lower-case ASCII and close the gaps of silent marks, in place."""
    kept = 0
    for letter in scan.text:
        scan.text[kept] = letter + 32 * (_A - 32 <= letter <= _Z - 32)
        kept += scan.roles[letter] != SILENT


@inlined
def _scan_word(scan: _Scan, start: int) -> int:
    text, stop, has_letter = scan.text, start, False
    while LETTER <= scan.roles[text[stop]] <= DIGIT:
        has_letter |= scan.roles[text[stop]] == LETTER
        stop += 1
    after = text[stop]
    if after > _SPACE:
        if _starts_link(scan, start, stop):
            while _SPACE < text[stop] < _DELETE:
                stop += 1
            return stop
        apostrophe = after == _APOSTROPHE or after == _CURLY_APOSTROPHE
        if apostrophe and text[stop + 1] == _T and scan.roles[text[stop + 2]] == BREAK:
            return stop + 2  # "won't" must not leave "won"
        if stop - start == 1 and has_letter:  # c#, c++
            if after == _HASH and scan.roles[text[stop + 1]] == BREAK:
                stop += 1
            elif after == _PLUS and text[stop + 1] == _PLUS:
                stop += 2
    if (2 if has_letter else 3) <= stop - start <= MAX_WORD_LETTERS:
        _emit(scan, start, stop)
    return stop


@inlined
def _starts_link(scan: _Scan, start: int, stop: int) -> bool:
    """Whether the word text[start:stop] begins "scheme:/", "www." or "some.host/"."""
    text = scan.text
    if text[stop] == _COLON:
        return bool(text[stop + 1] == _SLASH)
    if text[stop] == _DOT and stop - start == 3 and text[start] == text[start + 1] == text[start + 2] == _W:
        return True
    last_dot, position = -1, stop
    while position - start < 64 and _in_host(scan, position):
        if text[position] == _DOT:
            last_dot = position
        position += 1
    return bool(
        text[position] == _SLASH
        and last_dot >= 0
        and position - last_dot > 2
        and scan.roles[text[last_dot + 1]] == LETTER
    )


@inlined
def _in_host(scan: _Scan, position: int) -> bool:
    letter = scan.text[position]
    if letter == _DOT or letter == _HYPHEN:
        letter = scan.text[position + 1]
    return bool(letter < _DELETE and scan.roles[letter] != BREAK)


@inlined
def _after_handle(scan: _Scan, position: int) -> int:
    """Skip "@name", "@name.host" or the host of an e-mail address."""
    position += 1
    while scan.text[position] == _UNDERSCORE or _in_host(scan, position):
        position += 1
    return position


@inlined
def _scan_run(scan: _Scan, start: int, role: int) -> int:
    """Cut a run of a script that has no spaces into overlapping pieces."""
    stop = start
    while scan.roles[scan.text[stop]] == role:
        stop += 1
    length = stop - start
    if role == FLAG:
        width, step = 2, 2
    elif role == HAN:
        width, step = min(2, length), 1
    elif role == KATAKANA:  # a run is a loan word
        width, step = min(max(2, length), MAX_WORD_LETTERS), length
    elif role == HIRAGANA and length < 4:  # particles and endings
        return stop
    else:
        width, step = 3, 1
    for piece in range(start, stop - width + 1, step):
        _emit(scan, piece, piece + width)
    return stop


@inlined
def _emit(scan: _Scan, start: int, stop: int) -> None:
    word = scan.text[start:stop]
    is_stop_word = scan.stop_hashes[find_cell(scan.stop_hashes, hash_letters(word))] != 0
    if is_stop_word or scan.written[1] == MAX_WORDS:
        return
    out = scan.letters[scan.written[0] :]
    for index in range(len(word)):
        out[index] = word[index]
    out[len(word)] = END
    scan.written[0] += len(word) + 1
    scan.written[1] += 1
