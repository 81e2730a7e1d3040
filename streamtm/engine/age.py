"""Which blocks are too old, going by the posts' own times, which may be missing, late or absurd."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from statistics import median_low

from streamtm.engine.block import Block

_VOTES = 15  # the stream's time is the median of so many of the latest posts' times
_CLOCK_SKEW = timedelta(days=1)
_SEARCHED_BLOCKS = 32


def count_too_old(oldest_first: Iterable[Block], newest_first: Iterable[Block], age: timedelta) -> int:
    """Return how many of the oldest blocks should go. One with no credible time goes with the next that has."""
    horizon = datetime.now(UTC) + _CLOCK_SKEW
    votes = list(islice(_times(islice(newest_first, _SEARCHED_BLOCKS), horizon), _VOTES))
    if len(votes) < _VOTES:
        return 0
    now, count = median_low(votes), 0
    for seen, block in enumerate(oldest_first, 1):
        times = list(_times([block], horizon))
        if times and now - median_low(times) > age:
            count = seen
        elif (times and median_low(times) <= now) or seen > count + _SEARCHED_BLOCKS:
            break
    return count


def _times(blocks: Iterable[Block], horizon: datetime) -> Iterator[datetime]:
    return (post.time for block in blocks for post in reversed(block.posts) if post.time and post.time < horizon)
