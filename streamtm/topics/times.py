"""What the posts' times say, when some of them are missing, late or absurd."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np

from streamtm.posts.record import Post
from streamtm.topics.timeline import Timeline

_END_POSTS, _AGREEING_POSTS = 64, 4
_DAY = timedelta(days=1)


class Period(NamedTuple):
    """From the earliest to the latest time that can be believed."""

    start: datetime | None
    end: datetime | None

    def times_of(self, posts: Iterable[Post]) -> list[datetime]:
        start, end = self
        return [post.time for post in posts if post.time and start <= post.time <= end] if start and end else []


def period_of(timeline: Timeline) -> Period:
    places = np.arange(len(timeline))
    # Some from all over too, for a stream that is not in the order of time.
    samples = places[:_END_POSTS], places[:: 1 + len(places) // _END_POSTS], places[-_END_POSTS:]
    times = [time for sample in samples for time in _believable(timeline.posts_at(sample))]
    # After a long silence the stream has moved on as soon as a few posts in a row say so.
    last = [post.time for post in timeline.posts_at(places[-_AGREEING_POSTS:]) if post.time]
    if times and len(last) == _AGREEING_POSTS and max(last) - min(last) < _DAY and max(last) - max(times) < 365 * _DAY:
        times.append(max(last))
    return Period(min(times, default=None), max(times, default=None))


def pace_of(posts: Sequence[Post]) -> float | None:
    """Posts a minute, by the median time of each quarter of them. None if those do not advance."""
    size = len(posts) // 4
    quarters = [[post.time for post in posts[part * size : (part + 1) * size] if post.time] for part in range(4)]
    if not all(quarters):
        return None
    medians = [median_low(times) for times in quarters]
    if medians[0] == medians[-1] or any(earlier > later for earlier, later in pairwise(medians)):
        return None
    return 3 * size / ((medians[-1] - medians[0]) / timedelta(minutes=1))


def _believable(posts: Sequence[Post]) -> list[datetime]:
    """Leave out the times that lie far from the middle half."""
    times = sorted(post.time for post in posts if post.time)
    if not times:
        return times
    low, high = times[len(times) // 4], times[(len(times) - 1) * 3 // 4]
    slack = 4 * abs(high - low) + _DAY * (1 if len(times) >= 16 else 3650)
    return [time for time in times if low - time <= slack and time - high <= slack]
