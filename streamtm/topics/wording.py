"""Turns a topic's tokens into words as its posts write them, and names it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import regex

LABEL_WORDS = 3  # or one more, to finish a phrase
_READ_LETTERS = 400  # of each post

Weighted = tuple[str, float]

_NO_WORD = re.compile(r"https?://\S+|@\w+")
_CAPITAL = re.compile(r" [A-Z]")
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_RUN = regex.compile(f"[{_UNSPACED}]+")
_UNSPACED_OR_KATAKANA = regex.compile(rf"[{_UNSPACED}\p{{Katakana}}ー]+")
_HAN, _HIRAGANA, _LETTER = regex.compile(r"\p{Han}"), regex.compile(r"\p{Hiragana}"), regex.compile(r"\p{L}")


class Wording:
    def __init__(self, texts: Iterable[str]) -> None:
        """`texts` are some of a topic's posts. Copies count once."""
        joined = unicodedata.normalize("NFKC", "\n".join(text[:_READ_LETTERS].replace("\n", ". ") for text in texts))
        self._lines = list(dict.fromkeys(_NO_WORD.sub("", joined).split("\n")))
        self._text = "\n".join(self._lines)
        self._lower = self._text.replace("İ", "I").lower().replace("-", " ")  # letter for letter
        self._lower_lines = self._lower.split("\n")
        self._is_prose = [2 * len(_CAPITAL.findall(line)) <= line.count(" ") for line in self._lines]

    def words(self, tokens: Sequence[Weighted], count: int) -> list[Weighted]:
        """Return the heaviest of the words behind the tokens."""
        pieces = {token: weight for token, weight in tokens if not token.isascii() and _UNSPACED_RUN.match(token)}
        words = [token for token in tokens if token[0] not in pieces]
        if pieces:
            words += (self._whole_words(pieces) or pieces).items()
        leading = sorted(words, key=lambda word: (-word[1], word[0]))[:count]
        return [(self._usual_spelling(word), weight) for word, weight in leading]

    def label(self, words: Sequence[Weighted]) -> str:
        """The leading words that do not repeat each other, in the phrases and the order of the posts."""
        unused = [word for word, _ in words if _LETTER.search(word)] or [word for word, _ in words]
        phrases: list[list[str]] = []
        while unused and (length := sum(map(len, phrases))) < LABEL_WORDS:
            word = unused.pop(0)
            if sum(_repeats(word, other) and len(other) < len(word) for other in unused) > 1:
                continue  # a tag such as BostonMarathon gives way to its words
            phrases.append(self._phrase(word, unused, LABEL_WORDS + 1 - length))
            unused = [other for other in unused if not any(_repeats(other, used) for used in phrases[-1])]
        written = [_gap(phrase[0], phrase[-1]).join(phrase) for phrase in phrases]
        lowers = [phrase.lower() for phrase in written]
        places = [[line.find(phrase) for phrase in lowers] for line in self._lower_lines]
        lateness = [
            sum(
                (row[one] > other) - (row[one] < other)
                for row in places
                if row[one] >= 0
                for other in row
                if other >= 0
            )
            for one in range(len(written))
        ]
        return " ".join(written[one] for one in sorted(range(len(written)), key=lateness.__getitem__))

    def _phrase(self, word: str, others: list[str], most: int) -> list[str]:
        """Add the words that nearly always stand beside it."""
        phrase = [word]
        for _ in range(most - 1):
            beside = [[other, *phrase] for other in others if other not in phrase and self._cling(other, phrase[0])]
            beside += [[*phrase, other] for other in others if other not in phrase and self._cling(phrase[-1], other)]
            if not beside:
                break
            phrase = beside[0]
        return phrase

    def _cling(self, first: str, second: str) -> bool:
        first, second, count = first.lower(), second.lower(), self._lower.count
        together = count(first + _gap(first, second) + second)
        return together > 1 and together >= 0.6 * max(count(first), count(second))

    def _usual_spelling(self, word: str) -> str:
        votes = {word: 0}
        for line, lower, is_prose in zip(self._lines, self._lower_lines, self._is_prose, strict=True):
            if (start := lower.find(word)) >= 0:
                end = start + len(word)
                if not (lower[start - 1 : start] + lower[end : end + 1]).islower():  # so, not inside a word
                    # A capital says little in a headline that is full of them, or at the start of a sentence.
                    written, inside = line[start:end], line[:start].rstrip(" #")[-1:] not in ".!?:"
                    tells = (is_prose and inside) if written.istitle() else not line.isupper()
                    votes[written] = votes.get(written, 0) + (8 if tells else 1)
        return max(votes, key=votes.__getitem__)

    def _whole_words(self, pieces: dict[str, float]) -> dict[str, float]:
        """Unspaced scripts are counted in overlapping pieces. Each stands for the word that most often holds it."""
        holders: dict[str, tuple[str, int]] = {}
        for word, count in _segments(" ".join(_UNSPACED_RUN.findall(self._text))).most_common():
            for piece in filter(word.__contains__, pieces):
                holders.setdefault(piece, (word, count))
        weights: dict[str, float] = {}
        for piece, (word, count) in holders.items():
            is_doubtful = len(word) == 1 or (len(piece) == 1 and count == 1)
            weight = pieces[piece] * count / self._text.count(piece) / (6 if is_doubtful else 1)
            weights[word] = max(weight, weights.get(word, 0.0))
        return weights


def _repeats(one: str, other: str) -> bool:
    short, long = sorted((one.lower(), other.lower()), key=len)
    return short == long or (short in long and (len(short) > 2 or not short.isascii()))


def _gap(first: str, second: str) -> str:
    return " " if first.isascii() or not _UNSPACED_OR_KATAKANA.fullmatch(first + second) else ""


def _segments(text: str) -> Counter[str]:
    """Count the words that ICU's dictionaries find.

    They spell out a name that they lack letter by letter, and part Japanese words from their suffixes.
    """
    from icu4py.breakers import WordBreaker

    segments, is_japanese = list(WordBreaker(text, "und")), bool(_HIRAGANA.search(text))
    counts, pairs = Counter(segments), Counter(pairwise(segments))
    parted = {
        (first, second)
        for (first, second), count in pairs.items()
        if count > 1
        and len(second) == 1
        and count > 0.6 * (counts[first] if is_japanese else max(counts[first], counts[second]))
        and (is_japanese or len(first) == 1)
        and _HAN.match(first[-1])
        and _HAN.match(second)
    }
    words = segments[:1]
    for pair in pairwise(segments):
        if pair in parted:
            words[-1] += pair[1]
        else:
            words.append(pair[1])
    return Counter(words)
