"""Stores a small state of each model in the present format: python -m tests.stored.make

Run it once when a release changes the format, and never for a version that has been released.
"""

import gzip
from pathlib import Path

import msgspec

from streamtm.engine.format import FORMAT_VERSION, Bookmark
from streamtm.models.registry import MODELS
from tests.lanes import Team, held_posts
from tests.support import apply_changes, model_settings, noisy_posts, with_edits_and_deletions, write_vectors

FOLDER = Path(__file__).parent
VECTORS = FOLDER / "vectors.txt"


def contents(run):
    """What must survive: the posts, and what was counted for them."""
    numbers, sizes = run.engine.model.topic_sizes()
    return {
        "posts": [[post.id, post.text] for post in held_posts(run)],
        "sizes": sorted(
            [run.engine.model.topic_id(n), size] for n, size in zip(numbers.tolist(), sizes.tolist(), strict=True)
        ),
        "words": run.engine.word_count,
        "merges": sorted(map(list, run.engine.aliases().items())),
    }


def main():
    folder = FOLDER / f"version-{FORMAT_VERSION}"
    folder.mkdir()
    if not VECTORS.exists():
        write_vectors(VECTORS, noisy_posts(1500))
    for model in MODELS:
        themes = {"topics": 3} if model == "auto" else {}
        team = Team([[0], [1]], window=150, **model_settings(model, VECTORS.relative_to(Path.cwd())), **themes)
        items = with_edits_and_deletions(noisy_posts(1500))
        for turn, start in enumerate(range(0, len(items), 50)):
            team.learn(turn % 3 // 2, items[start : start + 50])
        team.come_to_rest()
        apply_changes(
            team.stored, team.runs[0].journal.take_changes(Bookmark("posts", {0: 1200, 1: 600}, {0: 0, 1: 0}))
        )
        fixture = {"records": team.stored, "contents": contents(team.runs[0])}
        (folder / f"{model}.msgpack.gz").write_bytes(gzip.compress(msgspec.msgpack.encode(fixture), mtime=0))


if __name__ == "__main__":
    main()
