"""Streams of stories that share no word, and pipelines with the settings for snapshots."""

import random
from datetime import UTC, datetime, timedelta

from streamtm.pipeline import Pipeline
from streamtm.posts.record import Post
from streamtm.settings.model import ModelSettings
from streamtm.settings.snapshots import SnapshotSettings

START = datetime(2027, 1, 2, tzinfo=UTC)


class Settings(SnapshotSettings, ModelSettings, frozen=True):
    pass


def pipeline(stored=None, events=False, **settings):
    return Pipeline(Settings(**settings), stored or {}, print, events=events)


def stream(*phases, seed=0):
    """Each phase is a number of posts and the stories that they are drawn from. There is a post a second."""
    chance, posts = random.Random(seed), []
    for count, stories in phases:
        for story in chance.choices(stories, k=count):
            words = [f"{story}x", *(f"{story}x{number}" for number in chance.sample(range(9), 4))]
            key, time = str(len(posts)), START + timedelta(seconds=len(posts))
            posts.append(Post(id=key, key=key, text=" ".join(words), time=time))
    return posts


def story_of(label):
    [story] = {word.partition("x")[0] for word in label.split()}
    return story
