"""Fill numba's cache for the models that are named, or for all, by using each as two workers would."""

import random
import sys
import tempfile
from pathlib import Path

from streamtm.models.registry import MODELS, model_class
from streamtm.pipeline import Pipeline
from streamtm.posts.made_up import made_up_posts
from streamtm.settings.model import ModelSettings


def write_vectors(path: Path) -> None:
    chance, words = random.Random(0), {word for post in made_up_posts(500) for word in post.text.lower().split()}
    lines = (" ".join([word, *(f"{chance.gauss():.3f}" for _ in range(16))]) for word in sorted(words))
    path.write_text("\n".join(lines), "utf-8")


def compile_model(name: str, vectors: Path) -> None:
    kind = model_class(name)
    variants: list[dict[str, object]] = [{"topics": 8, "vectors": str(vectors) if kind.needs_vectors else None}]
    if not kind.needs_topics:
        variants += [{}, {"vectors": str(vectors)}]
    for variant in variants:
        settings = ModelSettings.model_validate({"model": name, "window": 1000} | variant)
        Pipeline(settings, {}, print).compile()
        stored: dict[str, bytes] = {}
        workers = [Pipeline(settings, {}, print, lanes=[lane], shared=True) for lane in (0, 1)]
        posts = made_up_posts(3000)
        for start in range(0, len(posts), 100):
            worker, peer = workers = workers[::-1]
            worker.learn(posts[start : start + 100])
            worker.take_events()
            changes = worker.journal.take_changes()
            stored = {key: value for key, value in (stored | changes).items() if value is not None}
            peer.replay.follow({key: value for key, value in changes.items() if value is not None})
        heir = Pipeline(settings, stored, print, lanes=[0, 1])
        heir.predict(posts[:10])
        heir.snapshot(10)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write_vectors(vector_file := Path(folder, "vectors.txt"))
        for model in sys.argv[1:] or MODELS:
            print(f"compiling {model}", flush=True)
            compile_model(model, vector_file)
