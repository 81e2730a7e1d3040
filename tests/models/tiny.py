"""Models in a chosen state on a tiny corpus, and copies of their counts."""

from itertools import pairwise

import numpy as np

from streamtm.compiled.arrays import Ragged, starts_of
from streamtm.models.base import NewWords, Records, Spec
from streamtm.models.registry import MODELS, model_class
from tests.models import joints

FIXED = [name for name in MODELS if name != "auto"]
POSTS = [[0, 0, 1], [1, 2], [2, 2, 0]]
VECTORS = np.array([[1, 0], [0.8, 0.6], [0, 1]], np.float32)  # at a similarity of 0.7, words 0 and 1 are alike
PARAMETERS = {
    "alpha": joints.ALPHA,
    "beta": joints.BETA,
    "gamma": joints.GAMMA,
    "vector_share": joints.SHARE,
    "topic_rate": joints.RATE,
    "pseudo_documents": joints.DOCUMENTS,
    "word_window": joints.WINDOW,
    "promotion": 0,
    "similarity": 0.7,
}


def ragged(lists):
    values = np.array([value for each in lists for value in each], np.int32)
    return Ragged(starts_of(np.array([len(each) for each in lists], np.int64)), values)


def lists_of(values):
    return [values.values[start:stop].tolist() for start, stop in pairwise(values.starts)]


def records_of(posts, choices, promoted=None):
    return Records(ragged(posts), ragged(choices), ragged(promoted or [[]] * len(posts)))


def empty_model(name, topics=joints.TOPICS, **parameters):
    kind = model_class(name)
    model = kind(Spec(0, topics, {**kind.defaults, **PARAMETERS, **parameters}, VECTORS.shape[1]))
    model.introduce(NewWords(np.arange(3, dtype=np.int32), np.arange(1, 4, dtype=np.uint64), VECTORS), 3)
    if name == "lf-dmm" and topics == joints.TOPICS:
        model.softmax.sig[:, :2], model.softmax.seen_fits[:], model.softmax.fitted_at[:] = joints.SIG, 0, 1
    return model


def normalised(weights):
    weights = np.array(weights, float)
    return weights / weights.sum()


def counts_of(model):
    """Copies of every array that is a sum over the records."""
    tables, arrays = [model.core.counts], [model.core.uses, model.core.vocabulary_size]
    match type(model).__name__:
        case "Wntm":
            arrays.append(model.documents)
        case "Ptm":
            tables.append(model.documents.by_topic)
            arrays.append(model.documents.by_document)
        case "Satm":
            tables.append(model.documents.words)
            arrays.append(model.documents.topics)
        case "LfDmm":
            latent = np.zeros((len(model.core.uses), model.topics), int)
            for topic in range(model.topics):
                cells = model.latent_words.entries(topic)
                latent[cells["key"], topic] = cells["count"]
            arrays.append(latent)
    arrays += [array for table in tables for array in (table.cells, table.totals, table.members, table.seen)]
    # Rows that were added since do not count as a difference, as long as they are zero.
    return [array[: np.max(np.nonzero(array)[0], initial=-1) + 1].copy() for array in arrays]


def assert_same(first, second):
    for one, other in zip(first, second, strict=True):
        np.testing.assert_array_equal(one, other)
