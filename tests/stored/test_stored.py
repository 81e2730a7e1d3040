"""State that a release stored opens, whole, in this one."""

import gzip

import msgspec
import pytest

from streamtm.engine.format import FORMAT_VERSION
from streamtm.models.registry import MODELS, model_class
from tests.lanes import counts_by_word
from tests.stored.make import FOLDER, VECTORS, contents
from tests.support import apply_changes, noisy_posts, pipeline


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_state_opens_whole_and_goes_on(version, model):
    fixture = msgspec.msgpack.decode(gzip.decompress((FOLDER / f"version-{version}/{model}.msgpack.gz").read_bytes()))
    stored, settings = fixture["records"], {"vectors": str(VECTORS)} if model_class(model).needs_vectors else {}
    run = pipeline(stored, {"lanes": [0, 1]}, **settings)
    assert contents(run) == fixture["contents"]
    assert run.journal.heads[0].bookmark.offsets == {0: 1200, 1: 600}
    assert any(one["topic"] for one in run.learn(noisy_posts(100)))
    assert counts_by_word(pipeline(apply_changes(stored, run.journal.take_changes()), **settings)) == counts_by_word(
        run
    )
