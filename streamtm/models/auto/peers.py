"""Following the moves and merges that other workers made. A lone worker never compiles this."""

from streamtm.compiled.arrays import Int32s, of_post
from streamtm.compiled.jit import kernel
from streamtm.models.auto.counts import move_post, rename, take_post
from streamtm.models.auto.lives import leads, resolve
from streamtm.models.auto.merging import merge
from streamtm.models.auto.scoring import warm
from streamtm.models.auto.state import State
from streamtm.models.auto.tuning import ESTABLISHED_POSTS
from streamtm.models.base import Records


@kernel
def follow_moves(state: State, before: Records, after: Int32s) -> None:
    for index in range(len(after)):
        source, target = resolve(state, before.choices.values[index]), resolve(state, after[index])
        post = take_post(state, of_post(before.words, index))
        if source != target:
            move_post(state, post, source, target)
        rename(state, before.choices.values, index, after[index])


@kernel
def warm_topics(state: State, slots: Int32s) -> None:
    for slot in slots:
        warm(state, resolve(state, slot))


@kernel
def merge_pairs(state: State, slots: Int32s) -> None:
    for pair in range(0, len(slots), 2):
        source, target = resolve(state, slots[pair]), resolve(state, slots[pair + 1])
        # A proposal is about a topic of one post. Other workers may have made more of it since.
        if source != target and not (leads(state) and state.topics[source].size >= ESTABLISHED_POSTS):
            merge(state, source, target)
