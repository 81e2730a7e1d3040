"""The tokenizer's kernel."""

from typing import NamedTuple

import numpy as np

from streamtm.compiled.arrays import Int64s, UInt32s, UInt64s
from streamtm.compiled.hashing import find_cell, hash_word
from streamtm.compiled.jit import hot_kernel, inlined, kernel
from streamtm.text.characters import (
    BREAK,
    DIGIT,
    EMOJI,
    FLAG,
    HAN,
    HIRAGANA,
    KATAKANA,
    LETTER,
    ROLE_BITS,
    ROLE_MASK,
    SILENT,
)
from streamtm.text.words import END, MAX_WORD_LETTERS, MAX_WORDS

MAX_LETTERS_OUT = 5  # for each one in: a Han character is written alone and in a pair, each with an END

_SPACE, _HASH, _APOSTROPHE, _PLUS, _HYPHEN, _DOT, _SLASH, _COLON, _AT, _UNDERSCORE = map(ord, " #'+-./:@_")
_T, _W, _DELETE, _CURLY_APOSTROPHE = map(ord, "tw\x7f’")


class Scan(NamedTuple):
    text: UInt32s  # the posts, each followed by END
    traits: UInt32s
    stop_hashes: UInt64s
    letters: UInt32s  # the output
    written: Int64s  # letters so far, and words of the current post


@kernel
def insert_words(hashes: UInt64s, letters: UInt32s) -> None:
    start = 0
    while start < len(letters):
        key, start = hash_word(letters, start)
        hashes[find_cell(hashes, key)] = key


@hot_kernel
def scan_posts(scan: Scan, starts: Int64s) -> None:
    _drop_silent(scan)
    position = 0
    for post in range(len(starts) - 1):
        scan.written[1] = 0
        while _at(scan, position) != END:
            role = _role(scan, position)
            if role == BREAK:
                position = _after_handle(scan, position) if _at(scan, position) == _AT else position + 1
            elif role <= DIGIT:
                position = _scan_word(scan, position)
            else:
                position = _scan_run(scan, position, role)
        position += 1
        starts[post + 1] = starts[post] + scan.written[1]


@inlined
def _at(scan: Scan, position: int) -> int:
    letter: int = scan.text[np.uint64(position)]  # unsigned: no test for a negative index
    return letter


@inlined
def _role(scan: Scan, position: int) -> int:
    role: int = scan.traits[_at(scan, position)] & ROLE_MASK
    return role


@inlined
def _lower(scan: Scan, position: int) -> int:
    letter: int = scan.traits[_at(scan, position)] >> ROLE_BITS
    return letter


@inlined
def _drop_silent(scan: Scan) -> None:
    kept = np.uint64(0)
    for letter in scan.text:
        scan.text[kept] = letter
        kept += np.uint64(scan.traits[letter] & ROLE_MASK != SILENT)


@inlined
def _scan_word(scan: Scan, start: int) -> int:
    stop, has_letter = start, False
    while LETTER <= _role(scan, stop) <= DIGIT:
        has_letter |= _role(scan, stop) == LETTER
        stop += 1
    after = _at(scan, stop)
    if after > _SPACE:
        if _starts_link(scan, start, stop):
            while _SPACE < _at(scan, stop) < _DELETE:
                stop += 1
            return stop
        apostrophe = after == _APOSTROPHE or after == _CURLY_APOSTROPHE
        if apostrophe and _lower(scan, stop + 1) == _T and _role(scan, stop + 2) == BREAK:
            return stop + 2  # "won't" must not leave "won"
        if stop - start == 1 and has_letter:  # c#, c++
            if after == _HASH and _role(scan, stop + 1) == BREAK:
                stop += 1
            elif after == _PLUS and _at(scan, stop + 1) == _PLUS:
                stop += 2
    if stop - start >= (2 if has_letter else 3):
        _emit(scan, start, stop)
        if start > 0 and _at(scan, start - 1) == _HASH:
            _emit_parts(scan, start, stop)
    return stop


@inlined
def _emit_parts(scan: Scan, start: int, stop: int) -> None:
    """Add the words of a tag such as #NYCFerry2027, which tie it to posts that spell them out."""
    part = start
    for position in range(start + 1, stop + 1):
        if (position == stop and part > start) or (position < stop and _starts_part(scan, position)):
            if position - part >= (3 if _role(scan, part) == DIGIT else 2):
                _emit(scan, part, position)
            part = position


@inlined
def _starts_part(scan: Scan, position: int) -> bool:
    if _role(scan, position) != _role(scan, position - 1):
        return True
    before_small = _role(scan, position + 1) == LETTER and not _is_capital(scan, position + 1)
    return _is_capital(scan, position) and (before_small or not _is_capital(scan, position - 1))


@inlined
def _is_capital(scan: Scan, position: int) -> bool:
    return _lower(scan, position) != _at(scan, position)


@inlined
def _starts_link(scan: Scan, start: int, stop: int) -> bool:
    """Whether the word text[start:stop] begins "scheme:/", "www." or "some.host/"."""
    if _at(scan, stop) == _COLON:
        return _at(scan, stop + 1) == _SLASH
    three_before_dot = _at(scan, stop) == _DOT and stop - start == 3
    if three_before_dot and _lower(scan, start) == _lower(scan, start + 1) == _lower(scan, start + 2) == _W:
        return True
    last_dot, position = -1, stop
    while position - start < 64 and _in_host(scan, position):
        if _at(scan, position) == _DOT:
            last_dot = position
        position += 1
    has_ending = last_dot >= 0 and position - last_dot > 2 and _role(scan, last_dot + 1) == LETTER
    return has_ending and _at(scan, position) == _SLASH


@inlined
def _in_host(scan: Scan, position: int) -> bool:
    if _at(scan, position) == _DOT or _at(scan, position) == _HYPHEN:
        position += 1
    return _at(scan, position) < _DELETE and _role(scan, position) != BREAK


@inlined
def _after_handle(scan: Scan, position: int) -> int:
    """Skip "@name", "@name.host" or the host of an e-mail address."""
    position += 1
    while _at(scan, position) == _UNDERSCORE or _in_host(scan, position):
        position += 1
    return position


@inlined
def _scan_run(scan: Scan, start: int, role: int) -> int:
    """Cut a run of emoji, or of a script that has no spaces, into pieces."""
    stop = start
    while _role(scan, stop) == role:
        stop += 1
    narrowest, widest, step = 3, 3, 1
    if role == EMOJI:
        narrowest, widest = 1, 1
    elif role == HAN:
        narrowest, widest = 1, 2
    elif role == FLAG:
        narrowest, widest, step = 2, 2, 2
    elif role == KATAKANA:  # a run is a loan word
        narrowest = widest = max(2, stop - start)
    elif role == HIRAGANA and (scan.written[1] > 0 or _role(scan, stop) != BREAK):
        return stop  # grammar, unless it is all there is
    for piece in range(start, stop, step):
        for width in range(narrowest, min(widest, stop - piece) + 1):
            _emit(scan, piece, piece + width)
    return stop


@inlined
def _emit(scan: Scan, start: int, stop: int) -> None:
    length = stop - start
    if length > MAX_WORD_LETTERS or scan.written[1] == MAX_WORDS:
        return
    out = scan.letters[scan.written[0] :]
    for index in range(length):
        out[index] = _lower(scan, start + index)
    out[length] = END
    is_kept = scan.stop_hashes[find_cell(scan.stop_hashes, hash_word(out, 0)[0])] == 0
    scan.written[0] += is_kept * (length + 1)
    scan.written[1] += is_kept
