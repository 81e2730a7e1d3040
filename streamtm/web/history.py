"""Each topic's share of the stream over time, in bounded memory."""

import heapq
import math
from datetime import datetime

import msgspec

from streamtm.messages import Snapshot

MAX_MOMENTS = 200
MAX_FADED = 40
WHOLE = 10_000  # shares are whole numbers, which are short in JSON


class Moment(msgspec.Struct):
    time: datetime | None
    posts: int
    rate: float | None


class Course(msgspec.Struct):
    """`shares` has one number for each of the latest moments, back to the first one that listed the topic."""

    topic: str
    label: str
    shares: list[int]


class History:
    def __init__(self) -> None:
        self.moments: list[Moment] = []
        self.courses: dict[str, Course] = {}

    def add(self, snapshot: Snapshot) -> None:
        if not (snapshot.window or self.moments):
            return  # the stream has not begun
        for course in self.courses.values():
            course.shares.append(0)
        for topic in snapshot.topics:
            course = self.courses.setdefault(topic.topic, Course(topic.topic, "", [0]))
            course.label, course.shares[-1] = topic.label or course.label, round(topic.share * WHOLE)
            for alias in topic.aliases:
                if merged := self.courses.pop(alias, None):
                    course.shares = _added(course.shares, merged.shares)
        self.moments.append(Moment(snapshot.time, snapshot.posts, snapshot.rate))
        if len(self.moments) > 1 and self.moments[-2].posts == snapshot.posts:
            self._drop_moment(-2)
        elif len(self.moments) > MAX_MOMENTS:
            self._drop_moment(min(range(1 - len(self.moments), -1), key=self._loss_without))
        self._drop_faded({topic.topic for topic in snapshot.topics})

    def _loss_without(self, place: int) -> float:
        """The recent past keeps more detail than the distant one."""
        gap = abs(self.moments[place + 1].posts - self.moments[place - 1].posts)
        return gap / math.sqrt(1 + abs(self.moments[-1].posts - self.moments[place].posts))

    def _drop_moment(self, place: int) -> None:
        """`place` is negative, since courses are aligned at their ends."""
        del self.moments[place]
        for course in self.courses.values():
            if len(course.shares) >= -place:
                del course.shares[place]

    def _drop_faded(self, listed: set[str]) -> None:
        """The greatest of the past topics stay, for the chart."""
        faded = self.courses.keys() - listed
        for topic in heapq.nsmallest(len(faded) - MAX_FADED, faded, key=lambda one: sum(self.courses[one].shares)):
            del self.courses[topic]


def _added(first: list[int], second: list[int]) -> list[int]:
    shorter, longer = sorted((first, second), key=len)
    return [a + b for a, b in zip([0] * (len(longer) - len(shorter)) + shorter, longer, strict=True)]
