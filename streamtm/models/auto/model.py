"""The class around `auto`'s kernels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamtm.compiled.arrays import Int32s, Int64s, Ragged, Table
from streamtm.models.auto import counts, merging, sampler, weights
from streamtm.models.auto.state import ESTABLISHED_POSTS, NO_SLOT, RECENT_ARRIVALS, State, Tuning
from streamtm.models.base import Labels, Model, NewWords, Records, Spec, TopWords

_BIRTH_BITS = 40  # the founding partition stands above them in a topic's number
_NOTE = np.dtype([("number", "<i8"), ("heat", "<f8"), ("heated_at", "<i8"), ("established", "?")])


class Auto(Model):
    """A Dirichlet-process mixture with a score made for streams: it finds the number of topics itself."""

    needs_topics = False

    def __init__(self, spec: Spec) -> None:
        self.state = State.empty(spec.seed, Tuning())
        self._row_count = 0

    def introduce(self, words: NewWords, row_count: int) -> None:
        self._row_count = row_count
        self.state = self.state.with_room(row_count, 0, 0)

    def arrive(self, words: Ragged) -> tuple[Records, Labels]:
        records = Records.of(words, _one_each(np.zeros(len(words.starts) - 1, np.int32)))
        labels = Labels.blank(len(records.choices.values), 1)
        weights.weigh_new_words(self._with_room(words), words.values)
        sampler.arrive(self.state, records, labels)
        return records, labels

    def add(self, records: Records) -> None:
        state = self._with_room(records.words)
        weights.weigh_new_words(state, records.words.values)
        counts.count_records(state, records, 1)

    def remove(self, records: Records) -> None:
        counts.count_records(self._with_room(records.words), records, -1)

    def resample(self, records: Records, recent: bool) -> tuple[Records, int]:
        return records, sampler.resample(self._with_room(records.words), records, recent)

    def label(self, records: Records) -> Labels:
        labels = Labels.blank(len(records.choices.values), 1)
        sampler.label(self._with_room(records.words), records, labels)
        return labels

    def infer(self, words: Ragged, leading: int) -> Labels:
        labels = Labels.blank(len(words.starts) - 1, leading)
        sampler.infer(self._with_room(words), words, labels)
        return labels

    def review(self, records: Records) -> None:
        merging.merge_similar(self._with_room(records.words), records)

    def settle(self) -> None:
        self.state = self.state.with_room(self._row_count, 0, 0)
        weights.refresh_weights(self.state)

    def take_events(self) -> Table:
        events = self.state.events[: self.state.totals["events"][0]].copy()
        self.state.totals["events"] = 0
        return events

    def word_uses(self) -> Int32s:
        uses: Int32s = self.state.words["posts"]
        return uses

    def topic_id(self, number: int) -> str:
        return f"{number >> _BIRTH_BITS}-{number & ((1 << _BIRTH_BITS) - 1)}"

    def topic_sizes(self) -> tuple[Int64s, Int64s]:
        topics = self.state.topics
        live = np.flatnonzero(topics["posts"])
        return topics["number"][live], topics["posts"][live].astype(np.int64)

    def top_words(self, topics: Int64s, count: int) -> list[TopWords]:
        result = []
        for slot in self._slots_of(topics):
            cells = self.state.topic_words.entries(slot)
            strength = cells["count"] * np.sqrt(self.state.words["weight"][cells["key"]])
            result.append(TopWords(cells["key"], strength / np.sqrt(self.state.topics["norm"][slot])))
        return result

    def export_choices(self, choices: Ragged) -> Int64s:
        numbers = np.empty(len(choices.values), np.int64)
        counts.topic_numbers(self.state, choices.values, numbers)
        return numbers

    def import_choices(self, words: Ragged, stored: NDArray[np.integer]) -> Ragged:
        if len(stored) != len(words.starts) - 1:
            raise ValueError("the posts and their topics differ in number")
        numbers, places = np.unique(stored.astype(np.int64), return_inverse=True)
        slots = self._slots_of(numbers)
        opened = np.zeros(np.count_nonzero(slots == NO_SLOT), np.int64)
        self.state = self.state.with_room(self._row_count, len(opened), 0)
        counts.open_slots(self.state, numbers[slots == NO_SLOT], opened)
        slots[slots == NO_SLOT] = opened
        return _one_each(slots[places].astype(np.int32))

    def export_state(self) -> dict[str, NDArray[Any]]:
        topics = self.state.topics
        hot = (topics["heated_at"] > self.state.stream["arrivals"][0] - RECENT_ARRIVALS) & (topics["heat"] > 0)
        shrunk = topics["established"] & (topics["posts"] < ESTABLISHED_POSTS)
        notes = topics[(hot | shrunk) & (topics["posts"] > 0)][list(_NOTE.names or ())].astype(_NOTE)
        return {"random": self.state.random, "stream": self.state.stream, "notes": notes}

    def import_state(self, state: Mapping[str, bytes]) -> None:
        self.state.random[:] = np.frombuffer(state["random"], np.uint64)
        self.state.stream[:] = np.frombuffer(state["stream"], self.state.stream.dtype)
        notes = np.frombuffer(state["notes"], _NOTE)
        slots = self._slots_of(notes["number"])
        for field in ("heat", "heated_at", "established"):
            self.state.topics[field][slots] = notes[field]

    def _with_room(self, words: Ragged) -> State:
        self.state = self.state.with_room(self._row_count, len(words.starts), len(words.values))
        return self.state

    def _slots_of(self, numbers: Int64s) -> Int64s:
        """Return the slot of each topic, or NO_SLOT."""
        topics = self.state.topics
        live = np.append(np.flatnonzero(topics["open"]), NO_SLOT)
        known = topics["number"][live[:-1]]
        order = np.append(np.argsort(known), len(known))
        slots = live[order[np.searchsorted(known, numbers, sorter=order[:-1])]]
        return np.where(topics["number"][slots] == numbers, slots, NO_SLOT)


def _one_each(slots: Int32s) -> Ragged:
    return Ragged(np.arange(len(slots) + 1), slots)
