"""A run of consecutive posts: the unit that is rejuvenated, stored and forgotten."""

from dataclasses import dataclass, replace
from datetime import datetime

import msgspec
import numpy as np

from streamtm.compiled.arrays import Table
from streamtm.models.base import Labels, Records
from streamtm.posts.record import Post

# A stamp is a post's place in the stream. Workers move their counters past each other's (a Lamport clock).
ARRIVAL = np.dtype([("stamp", "<i8"), ("topic", "<i8"), ("confidence", "<f4")])


class Texts(msgspec.Struct):
    """A block's posts, as they are stored."""

    ids: list[str]
    texts: list[str]
    times: list[datetime | None]


_decode_texts = msgspec.msgpack.Decoder(Texts).decode


def arrivals_of(labels: Labels, first_stamp: int) -> Table:
    arrivals = np.empty(len(labels.topics), ARRIVAL)
    arrivals["stamp"] = np.arange(first_stamp, first_stamp + len(arrivals))
    arrivals["topic"], arrivals["confidence"] = labels.topics[:, 0], labels.weights[:, 0]
    return arrivals


@dataclass(slots=True, eq=False)
class Block:
    lane: int
    number: int
    start: int  # the first stamp
    taken: int  # the places in the window that it takes: a deleted post leaves a gap
    keys: list[str]
    # In the parts in which they came. Posts may come one by one, so those are joined only on need.
    _arrivals: list[Table]
    _records: list[Records]
    _posts: list[Post] | msgspec.Raw

    @property
    def arrivals(self) -> Table:
        """What each post was assigned."""
        if len(self._arrivals) > 1:
            self._arrivals = [np.concatenate(self._arrivals, dtype=ARRIVAL)]
        return self._arrivals[0]

    @property
    def records(self) -> Records:
        if len(self._records) > 1:
            self._records = [Records.join(self._records)]
        return self._records[0]

    @records.setter
    def records(self, records: Records) -> None:
        self._records = [records]

    @property
    def posts(self) -> list[Post]:
        """Those of a packed block are decoded only on need, and most never are."""
        if isinstance(self._posts, list):
            return self._posts
        texts = _decode_texts(self._posts)
        columns = zip(texts.ids, texts.texts, texts.times, self.keys, strict=True)
        return [Post(id=post_id, text=text, time=time, key=key) for post_id, text, time, key in columns]

    def packed_posts(self) -> msgspec.Raw:
        if not isinstance(posts := self._posts, list):
            return posts
        texts = Texts([post.id for post in posts], [post.text for post in posts], [post.time for post in posts])
        return msgspec.Raw(msgspec.msgpack.encode(texts))

    def pack(self) -> None:
        """Hold the posts in a third of the memory."""
        self._posts = self.packed_posts()

    def extend(self, posts: list[Post], keys: list[str], arrivals: Table, records: Records) -> None:
        self.taken += len(posts)
        self._posts = self.posts + posts
        self.keys += keys
        self._arrivals.append(arrivals)
        self._records.append(records)

    def with_records(self, records: Records) -> "Block":
        return replace(self, _records=[records])

    def stamp_of(self, key: str) -> int:
        return int(self.arrivals["stamp"][self.keys.index(key)])

    def take_out(self, key: str) -> Records:
        """Return the record of the post that was taken out."""
        place = self.keys.index(key)
        record, others = self.records.cut(place, place + 1), np.arange(len(self.keys)) != place
        self._posts = self.posts
        del self._posts[place], self.keys[place]
        self._arrivals, self.records = [self.arrivals[others]], self.records.select(others)
        return record
