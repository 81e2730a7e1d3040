"""How alike the vectors of unrelated posts are by chance, which differs with the vectors and the language."""

from streamtm.compiled.arrays import Ragged, of_post, post_count
from streamtm.compiled.jit import hot_kernel
from streamtm.models.auto.meaning import SPARE, cosine_with, count_meaning, embed_post
from streamtm.models.auto.state import State

_PAIRS = 16  # from each block


@hot_kernel
def measure_noise(state: State, words: Ragged) -> None:
    """Only negative cosines are used: a positive one may be between posts that do belong together."""
    meaning, stream, half = state.meaning, state.stream[0], post_count(words) // 2
    for index in range(min(half, _PAIRS)):
        embed_post(meaning, of_post(words, index))
        count_meaning(meaning, SPARE, 1)
        embed_post(meaning, of_post(words, index + half))
        cosine = cosine_with(meaning, SPARE, 0) * meaning.post_voiced[0]
        meaning.sums[SPARE], meaning.voiced[SPARE] = 0, 0
        if cosine < 0:
            stream.noise += (max(1e-3, cosine**2) - stream.noise) / min(200, 5 + stream.tick / 8)
