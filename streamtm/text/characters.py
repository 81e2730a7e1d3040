"""The part that each Unicode character plays in a word, and its lower case."""

import numpy as np
import regex

from streamtm.compiled.arrays import UInt32s
from streamtm.compiled.jit import kernel

UNSEEN, BREAK, LETTER, DIGIT, SILENT, HAN, HIRAGANA, KATAKANA, UNSPACED, FLAG, EMOJI = range(11)

# The first match wins.
_PATTERNS = (
    # Marks that people write or omit freely: Arabic and Hebrew vowels, a dot on an i, joiners, variation
    # selectors and skin tones.
    (SILENT, r"[\u0307\u0591-\u05bd\u05bf\u05c1\u05c2\u0640\u064b-\u065f\u0670\xad\u200c\u200d\u2060\u20e3]"),
    (SILENT, r"[\p{Variation_Selector}\p{Emoji_Modifier}]"),
    (DIGIT, r"\p{Nd}"),
    (FLAG, r"\p{Regional_Indicator}"),
    (BREAK, r"[©®‼⁉▪▫▶◀➡⬅⬆⬇]"),
    (EMOJI, r"\p{Extended_Pictographic}"),
    (BREAK, r"[^\p{L}\p{M}]"),
    (HAN, r"\p{Han}"),
    (HIRAGANA, r"\p{Hiragana}"),
    (KATAKANA, r"[\p{Katakana}ー]"),
    (UNSPACED, r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"),
    (LETTER, r"."),
)
_CLASSIFIER = regex.compile("|".join(f"({pattern})" for _, pattern in _PATTERNS))

# A character's traits are one number: its role in the low byte, and its lower case above.
ROLE_BITS = 8
ROLE_MASK = (1 << ROLE_BITS) - 1
# Filled as characters turn up: classifying all of Unicode would add a second to every start.
_TRAITS = np.zeros(0x110000, np.uint32)


def traits_covering(letters: UInt32s) -> UInt32s:
    """Return the table from code point to traits, with all of `letters` in it."""
    position = 0
    while (position := _next_unseen(_TRAITS, letters, position)) < len(letters):
        _classify(chr(letters[position]))
    return _TRAITS


def _classify(character: str) -> None:
    match = _CLASSIFIER.match(character)
    assert match and match.lastindex
    _TRAITS[ord(character)] = ord(character.lower()[0]) << ROLE_BITS | _PATTERNS[match.lastindex - 1][0]


@kernel
def _next_unseen(traits: UInt32s, letters: UInt32s, start: int) -> int:
    rest = letters[start:]
    for position in range(len(rest)):
        if traits[rest[position]] == UNSEEN:
            return start + position
    return len(letters)
