"""The part that each Unicode character plays in a word."""

import numpy as np
import regex

from streamtm.compiled.arrays import UInt32s
from streamtm.compiled.jit import kernel

UNSEEN, BREAK, LETTER, DIGIT, SILENT, HAN, HIRAGANA, KATAKANA, UNSPACED, FLAG, EMOJI = range(11)

# The first match wins.
_PATTERNS = (
    # Marks that people write or omit freely: Arabic and Hebrew vowels, the dot that folding leaves on
    # a Turkish İ, joiners, variation selectors and skin tones.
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

# Filled as characters turn up: classifying all of Unicode would add a second to every start.
_ROLES = np.zeros(0x110000, np.uint8)


def roles_covering(letters: UInt32s) -> np.typing.NDArray[np.uint8]:
    """Return the table from code point to role, with all of `letters` in it."""
    position = 0
    while (position := _next_unseen(_ROLES, letters, position)) < len(letters):
        match = _CLASSIFIER.match(chr(letters[position]))
        assert match and match.lastindex
        _ROLES[letters[position]] = _PATTERNS[match.lastindex - 1][0]
    return _ROLES


@kernel
def _next_unseen(roles: np.typing.NDArray[np.uint8], letters: UInt32s, position: int) -> int:
    while position < len(letters) and roles[letters[position]] != UNSEEN:
        position += 1
    return position
