"""Picks posts that are typical of a topic, and unlike each other."""

import math
from collections.abc import Mapping, Sequence

from streamtm.messages import Example
from streamtm.posts.record import Post

MAX_EXAMPLE_LETTERS = 300
_MOST_ALIKE = 0.6  # two examples share at most this part of the words of the shorter


def examples_of(
    posts: Sequence[Post], words: Sequence[set[int]], weights: Mapping[int, float], count: int
) -> list[Example]:
    """`words` has each post's words, and `weights` the topic's leading ones. Of equals, the last post wins."""
    # fsum, because a plain sum depends on the order of a set, and that on the process.
    typical = [math.fsum(weights[word] for word in own if word in weights) / math.sqrt(len(own) + 4) for own in words]
    scores = {place: typical[place] for place in reversed(range(len(posts))) if typical[place]}
    examples: list[Example] = []
    while scores and len(examples) < count:
        best = max(scores, key=scores.__getitem__)
        post = posts[best]
        text = post.text if len(post.text) <= MAX_EXAMPLE_LETTERS else post.text[: MAX_EXAMPLE_LETTERS - 1] + "…"
        examples.append(Example(id=post.id, text=text, time=post.time))
        alike = {place: len(words[place] & words[best]) / min(len(words[place]), len(words[best])) for place in scores}
        scores = {
            place: min(score, typical[place] * (1 - alike[place]))
            for place, score in scores.items()
            if alike[place] <= _MOST_ALIKE
        }
    return examples
