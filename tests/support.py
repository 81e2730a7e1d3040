"""What several test files share."""

import json
import os
import random
import subprocess
import sys
import time

import msgspec
import numpy as np

from streamtm.models.registry import model_class
from streamtm.pipeline import Pipeline
from streamtm.posts.made_up import made_up_posts
from streamtm.posts.record import Deletion, Post, Repost
from streamtm.settings.model import ModelSettings

STREAMTM = [sys.executable, "-m", "streamtm"]


def streamtm(*arguments, stdin=b"", env=None, check=True):
    """Run the command. Standard output comes back as bytes, standard error as text."""
    done = subprocess.run(
        [*STREAMTM, *map(str, arguments)], input=stdin, capture_output=True, env=os.environ | (env or {}), timeout=300
    )
    done.stderr = "".join(line for line in done.stderr.decode().splitlines(True) if "compiling" not in line)
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def refusal(*arguments, **options):
    """Run a command that must fail with one line, and return that line."""
    done = streamtm(*arguments, check=False, **options)
    assert done.returncode != 0
    [line] = done.stderr.splitlines()
    assert line.startswith("streamtm: error: ")
    return line


def json_lines(data):
    return [json.loads(line) for line in data.splitlines()]


def as_json_lines(posts):
    return msgspec.json.Encoder().encode_lines(posts)


def pipeline(stored=None, options=None, **settings):
    return Pipeline(ModelSettings(**settings), stored or {}, print, **options or {})


def apply_changes(stored, changes):
    for key, value in changes.items():
        if value is None:
            del stored[key]
        else:
            stored[key] = value
    return stored


def posts_of(texts):
    return [Post(id=str(number), text=text) for number, text in enumerate(texts)]


def noisy_posts(count, seed=0):
    """The made-up stream, with drifting rare words and stray posts, so that topics merge and words leave."""
    chance, posts = random.Random(seed), made_up_posts(count, seed)
    for number, post in enumerate(posts):
        rare = " ".join(f"w{number // 3 + int(chance.expovariate(0.02))}" for _ in range(chance.randrange(5)))
        words = post.text.split()
        post.text = " ".join([*chance.sample(words, chance.randrange(len(words) + 1)), rare])
    return posts


def with_edits_and_deletions(posts, seed=0):
    """Give the posts keys, and mix in deletions, edits, repeats and reposts of recent ones."""
    chance, items = random.Random(seed), []
    for number, post in enumerate(posts):
        post.key = post.id
        items.append(post)
        if chance.random() < 0.15:
            old = posts[max(0, number - int(chance.expovariate(0.01)))]
            deletion = Deletion(id=old.id, key=old.key, final=chance.random() < 0.5)
            edit = Post(id=old.id, key=old.key, text=post.text, time=post.time)
            items.append(chance.choice([deletion, deletion, edit, old, Repost(id="again", text=old.text)]))
    return items


def write_vectors(path, posts):
    """A GloVe file in which words with the same first letter are alike."""
    words = sorted({word for post in pipeline().tokenize([post.text for post in posts]).to_lists() for word in post})
    noise = np.random.default_rng(0)
    with path.open("w", encoding="utf-8") as file:
        for word in words:
            vector = np.random.default_rng(ord(word[0])).normal(size=16) + noise.normal(size=16) / 2
            print(word, *vector.round(4), file=file)
    return path


def model_settings(name, vectors):
    kind = model_class(name)
    return {
        "model": name,
        **dict([("topics", 12)] * kind.needs_topics + [("vectors", str(vectors))] * kind.needs_vectors),
    }


def model_options(name, vectors):
    return [part for key, value in model_settings(name, vectors).items() for part in (f"--{key}", value)]


def eventually(condition, seconds=120):
    """Wait until `condition()` is true, and return it."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result
