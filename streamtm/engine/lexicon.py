"""Keeps a model told of the words: their rows, stems and vectors."""

import numpy as np

from streamtm.compiled.arrays import Int32s, Ragged, grown
from streamtm.compiled.jit import kernel
from streamtm.models.base import Model, NewStems, NewWords
from streamtm.text.embedding import Embedding
from streamtm.text.stems import stem_lengths, stems_of
from streamtm.text.vocabulary import UNKNOWN, Vocabulary
from streamtm.text.words import Words, spell


class Lexicon:
    def __init__(self, model: Model, embedding: Embedding | None) -> None:
        self.vocabulary = Vocabulary()
        self._model = model
        self._embedding = embedding
        self._stems = Vocabulary(spells=False)
        self._stem_rows = np.zeros(0, np.int32)  # by word row
        self._reclaim_at = 0

    def intern(self, words: Words) -> Ragged:
        rows, added = self.vocabulary.intern(words)
        if spellings := added.spellings:
            vectors = self._embedding.embed(spellings) if self._embedding else np.zeros((len(spellings), 0), np.float32)
            stems = self._intern_stems(spellings) if self._model.uses_stems else None
            if stems:
                self._stem_rows = grown(self._stem_rows, self.vocabulary.row_count)
                self._stem_rows[added.rows] = stems.of_words
            self._model.introduce(NewWords(added.rows, added.hashes, vectors, stems), self.vocabulary.row_count)
        return rows

    def look_up(self, words: Words) -> Ragged:
        """Return the rows of the words that the window holds. The others are negative, as `Model.infer` has them."""
        rows = self.vocabulary.look_up(words)
        unknown = (rows.values == UNKNOWN).nonzero()[0]
        self.only_used(rows)
        if self._model.uses_stems and len(unknown):
            spellings = spell(words.letters).split("\0")
            stems = Words.from_lists([stems_of([spellings[place] for place in unknown.tolist()])])
            rows.values[unknown] = -2 - self._stems.look_up(stems).values
        return rows

    def only_used(self, rows: Ragged) -> Ragged:
        """Overwrite the rows that no post of the window names."""
        _overwrite_unused(rows.values, self._model.word_uses(), self._stem_rows)
        return rows

    def reclaim(self) -> None:
        """Free the rows of words that have left, once enough may have gathered to be worth a pass."""
        if len(self.vocabulary) > self._reclaim_at:
            used = self._model.word_uses() > 0
            self.vocabulary.keep_only(used)
            self._reclaim_at = len(self.vocabulary) * 5 // 4 + 1024
            if self._model.uses_stems:
                used_stems = np.zeros(self._stems.row_count, bool)
                used_stems[self._stem_rows[np.flatnonzero(used)]] = True
                self._stems.keep_only(used_stems)

    def _intern_stems(self, spellings: list[str]) -> NewStems:
        rows, added = self._stems.intern(Words.from_lists([stems_of(spellings)]))
        return NewStems(rows.values, added.rows, stem_lengths(added.spellings))


@kernel
def _overwrite_unused(rows: Int32s, uses: Int32s, stem_rows: Int32s) -> None:
    """`stem_rows` is empty for a model that uses no stems."""
    for place in range(len(rows)):
        if rows[place] != UNKNOWN and uses[rows[place]] == 0:
            rows[place] = -2 - stem_rows[rows[place]] if len(stem_rows) else UNKNOWN
