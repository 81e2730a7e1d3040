"""The class around `auto`'s kernels."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int32s, Int64s, Ragged, Table, grown
from streamtm.models.auto import counts, lives, merging, noise, sampler, splitting, weights
from streamtm.models.auto.state import BIRTH_BITS, NO_SLOT, State
from streamtm.models.auto.tuning import COLD_AFTER, ESTABLISHED_POSTS
from streamtm.models.base import LEADING_LANE, RETIRED, Fold, Labels, Model, NewWords, Records, Spec, TopWords

_SPARE_POSTS, _SPARE_TOKENS = 1024, 8192
# What is stored of a topic besides its posts.
_NOTES = {
    "heat": np.dtype([("number", "<i8"), ("heat", "<f8"), ("heated_at", "<i8")]),
    "established": np.dtype([("number", "<i8"), ("established", "?")]),
    "themes": np.dtype([("number", "<i8"), ("theme", "<i2")]),
}


class Auto(Model):
    """A Dirichlet-process mixture with a score made for streams: it finds the number of topics itself."""

    needs_topics = False
    takes_vectors = True
    uses_stems = True
    seedling_below = ESTABLISHED_POSTS

    def __init__(self, spec: Spec) -> None:
        self.state = State.empty(spec)
        self._lane = spec.lane
        self._word_hashes = np.zeros(0, np.uint64)
        self._row_count = self._spare_posts = self._spare_tokens = 0

    def introduce(self, words: NewWords, row_count: int) -> None:
        self._row_count = row_count
        state = self._make_room(0, 0)
        self._word_hashes = grown(self._word_hashes, row_count)
        self._word_hashes[words.rows] = words.hashes
        state.meaning.set_vectors(words.rows, words.vectors)
        assert words.stems
        state.words["stem"][words.rows] = words.stems.of_words
        state.stems["length"][words.stems.rows] = words.stems.lengths

    def arrive(self, words: Ragged) -> tuple[Records, Labels]:
        records = Records.of(words, _one_each(np.zeros(len(words.starts) - 1, np.int32)))
        labels = Labels.blank(len(words.starts) - 1, 1)
        sampler.arrive(self._with_room(words), records, labels)
        return records, labels

    def add(self, records: Records, lane: int = LEADING_LANE) -> None:
        self._in_lane(lane, counts.count_records, records, 1)

    def remove(self, records: Records, lane: int = LEADING_LANE) -> None:
        self._in_lane(lane, counts.count_records, records, -1)

    def fold(self, change: Fold) -> None:
        from streamtm.models.auto.peers import follow_moves, warm_topics

        # A topic may lose its last post before it gains the next.
        named = np.concatenate([change.after.choices.values, change.added.choices.values])
        lives.pin(self.state, named, True)
        self.remove(change.gone, change.lane)
        self._in_lane(change.lane, follow_moves, change.before, change.after.choices.values)
        self.add(change.added, change.lane)
        warm_topics(self.state, change.added.choices.values)
        lives.pin(self.state, named, False)
        if len(change.added.choices.values):
            self._lead(change.added)

    def merge(self, pairs: Int64s) -> None:
        from streamtm.models.auto.peers import merge_pairs

        slots = self._opened_slots(pairs.ravel())
        lives.pin(self.state, slots, True)
        merge_pairs(self._make_room(len(slots), 0), slots)
        lives.pin(self.state, slots, False)

    def follow_leader(self, state: Mapping[str, bytes]) -> None:
        self._import_notes("themes", state)

    def resample(self, records: Records, recent: bool) -> tuple[Records, int]:
        return records, sampler.resample(self._with_room(records.words), records, recent)

    def label(self, records: Records) -> Labels:
        return self.infer(records.words, 1)

    def infer(self, words: Ragged, leading: int) -> Labels:
        labels = Labels.blank(len(words.starts) - 1, leading)
        sampler.label(self._with_room(words), words, labels)
        return labels

    def review(self, records: Records) -> None:
        splitting.split_drifted(self._with_room(records.words), records, np.empty(len(records.words.starts), np.int64))
        if len(self.state.meaning.post):
            noise.measure_noise(self.state, records.words)
        self._lead(records)

    def settle(self) -> None:
        weights.refresh_weights(self.state if self._row_count else self._make_room(0, 0))
        if len(self.state.meaning.post):
            self.state.meaning.freeze_centre()

    def take_events(self) -> Table:
        totals = self.state.totals[0]
        events, totals["events"] = self.state.events[: totals["events"]].copy(), 0
        return events

    def word_uses(self) -> Int32s:
        uses: Int32s = self.state.words["uses"]
        return uses

    def number_from(self, first: int) -> None:
        self.state.stream["births"] += first

    def topic_id(self, number: int) -> str:
        return f"{number >> BIRTH_BITS}-{number & ((1 << BIRTH_BITS) - 1)}"

    def topic_sizes(self) -> tuple[Int64s, Int64s]:
        topics = self.state.topics
        live = np.flatnonzero(topics["size"])
        return topics["number"][live], topics["size"][live].astype(np.int64)

    def themes_of(self, topics: Int64s) -> Int64s | None:
        return self.state.topics["theme"][self._slots_of(topics)].astype(np.int64) if self.state.themes else None

    def top_words(self, topics: Int64s, count: int) -> list[TopWords]:
        state, usual_word, result = self.state, self._usual_words(), []
        for slot in self._slots_of(topics):
            cells = state.topic_stems.entries(slot)
            strengths, posts = np.empty(len(cells)), (int(state.topics["posts"][slot]), int(state.totals["posts"][0]))
            weights.measure_strengths(state.stems, cells, *posts, strengths)
            result.append(TopWords(usual_word[cells["key"]], strengths))
        return result

    def export_choices(self, choices: Ragged) -> Int64s:
        numbers = np.empty(len(choices.values), np.int64)
        lives.topic_numbers(self.state, choices.values, numbers)
        return numbers

    def import_choices(self, words: Ragged, stored: NDArray[np.integer]) -> Ragged:
        if len(stored) != len(words.starts) - 1:
            raise ValueError("the posts and their topics differ in number")
        return _one_each(self._opened_slots(stored))

    def export_state(self) -> dict[str, NDArray[Any]]:
        state, topics = self.state, self.state.topics[: self.state.totals["slots"][0]]
        live = topics["size"] > 0
        noted = {
            "heat": live & (topics["heat"] > 0) & (topics["heated_at"] > state.stream["tick"][0] - COLD_AFTER),
            "established": live & topics["established"] & (self._lane == LEADING_LANE),
            "themes": live & bool(state.themes and self._lane == LEADING_LANE),
        }
        notes = {name: topics[noted[name]][list(kind.names or ())].astype(kind) for name, kind in _NOTES.items()}
        ordered = {name: rows[np.argsort(rows["number"])] for name, rows in notes.items()}
        return {"random": state.random, "stream": state.stream, **ordered}

    def import_state(self, state: Mapping[str, bytes]) -> None:
        self.state.random[:] = np.frombuffer(state["random"], np.uint64)
        self.state.stream[:] = np.frombuffer(state["stream"], self.state.stream.dtype)
        self._import_notes("heat", state)
        self._import_notes("themes", state)
        # Other workers may have let a topic's last posts go while no one led.
        gone = self._import_notes("established", state)
        events, count = self._make_room(len(gone), 0).events, len(gone)
        events["kind"][:count], events["topic"][:count], events["other"][:count] = RETIRED, gone, gone
        self.state.totals["events"] = count

    def _import_notes(self, name: str, state: Mapping[str, bytes]) -> Int64s:
        """Return the noted topics that have no slot."""
        notes: Table = np.frombuffer(state[name], _NOTES[name])
        slots = self._slots_of(notes["number"])
        for field in notes.dtype.names[1:]:
            self.state.topics[field][slots[slots != NO_SLOT]] = notes[field][slots != NO_SLOT]
        return np.asarray(notes["number"][slots == NO_SLOT])

    def _lead(self, records: Records) -> None:
        if self._lane == LEADING_LANE:
            merging.merge_similar(self._with_room(records.words), records)
            if self.state.themes:
                from streamtm.models.auto.themes import regroup_if_due

                regroup_if_due(self.state)

    def _in_lane(self, lane: int, step: Callable[[State, Records, Any], None], records: Records, how: Any) -> None:
        state = self._with_room(records.words)
        if lane == self._lane:
            step(state, records, how)
        else:
            state.totals["lane"], state.totals["has_peers"] = lane, True
            step(state, records, how)
            state.totals["lane"] = self._lane

    def _opened_slots(self, topics: NDArray[np.integer]) -> Int32s:
        numbers, places = np.unique(topics.astype(np.int64), return_inverse=True)
        slots = self._slots_of(numbers)
        opened = np.zeros(np.count_nonzero(slots == NO_SLOT), np.int64)
        lives.open_slots(self._make_room(len(opened), 0), numbers[slots == NO_SLOT], opened)
        slots[slots == NO_SLOT] = opened
        return slots[places].astype(np.int32)

    def _with_room(self, words: Ragged) -> State:
        """Room is made for many calls at once, because looking at every array takes as long as a few posts."""
        self._spare_posts -= len(words.starts)
        self._spare_tokens -= len(words.values)
        if self._spare_posts < 0 or self._spare_tokens < 0:
            self._make_room(len(words.starts), len(words.values))
        return self.state

    def _make_room(self, posts: int, tokens: int) -> State:
        self._spare_posts, self._spare_tokens = _SPARE_POSTS, _SPARE_TOKENS
        self.state = self.state.with_room(self._row_count, posts + _SPARE_POSTS, tokens + _SPARE_TOKENS)
        return self.state

    def _slots_of(self, numbers: Int64s) -> Int64s:
        """Return the slot of each topic, or NO_SLOT."""
        topics = self.state.topics
        live = np.append(np.flatnonzero(topics["open"]), NO_SLOT)
        known = topics["number"][live[:-1]]
        order = np.append(np.argsort(known), len(known))
        slots = live[order[np.searchsorted(known, numbers, sorter=order[:-1])]]
        return np.where(topics["number"][slots] == numbers, slots, NO_SLOT)

    def _usual_words(self) -> Int64s:
        """For each stem, its most used form. Ties go by hash, because rows differ between processes."""
        words = self.state.words
        used = np.flatnonzero(words["uses"])
        rank = words["uses"][used].astype(np.uint64) << np.uint64(32) | self._word_hashes[used] >> np.uint64(32)
        stems, best = words["stem"][used], np.zeros(len(words), np.uint64)
        np.maximum.at(best, stems, rank)
        usual, wins = np.zeros(len(words), np.int64), rank == best[stems]
        usual[stems[wins]] = used[wins]
        return usual


def _one_each(slots: Int32s) -> Ragged:
    return Ragged(np.arange(len(slots) + 1), slots)
