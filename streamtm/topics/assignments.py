"""Assignments as dictionaries in the shape of `messages.Assignment`.

There is one for every post, and building a pydantic model would cost more than sampling it.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from streamtm.compiled.arrays import starts_of
from streamtm.models.base import NO_TOPIC, Labels, Model
from streamtm.posts.record import Post, Repost

NO_WORDS = "no usable word"
NO_MATCH = "no known topic fits"


def assignments_of(
    model: Model, posts: Sequence[Post], labels: Labels, *, predicted: bool = False
) -> list[dict[str, Any]]:
    numbers, places = np.unique(labels.topics, return_inverse=True)
    ids = [None if number == NO_TOPIC else model.topic_id(number) for number in numbers.tolist()]
    topics = np.array(ids, object)[places].reshape(labels.topics.shape)
    weights = labels.weights.round(3)
    assignments: list[dict[str, Any]] = [
        {"id": post.id, "topic": topic, "confidence": confidence, "time": post.time}
        for post, topic, confidence in zip(posts, topics[:, 0].tolist(), weights[:, 0].tolist(), strict=True)
    ]
    for place in np.flatnonzero(labels.topics[:, 0] == NO_TOPIC).tolist():
        assignments[place]["reason"] = NO_MATCH if predicted or isinstance(posts[place], Repost) else NO_WORDS
    if labels.themes.max(initial=NO_TOPIC) != NO_TOPIC:
        for assignment, theme in zip(assignments, labels.themes.tolist(), strict=True):
            if theme != NO_TOPIC:
                assignment["theme"] = str(theme)
    if labels.topics.shape[1] > 1:
        named = labels.topics != NO_TOPIC
        parts = zip(topics[named].tolist(), weights[named].tolist(), strict=True)
        leading = [{"topic": topic, "weight": weight} for topic, weight in parts]
        spans = pairwise(starts_of(named.sum(axis=1)).tolist())
        for assignment, (start, stop) in zip(assignments, spans, strict=True):
            assignment["topics"] = leading[start:stop]
    return assignments


def add_copied_fields(assignments: list[dict[str, Any]], copied: Sequence[dict[str, Any]]) -> None:
    """`copied` is empty when no fields are copied."""
    for assignment, fields in zip(assignments, copied, strict=False):
        assignment.update(fields)
