"""Random draws. The generator's state is one integer in an array, so that it can be stored."""

import numpy as np

from streamtm.compiled.arrays import UInt64s
from streamtm.compiled.hashing import scramble
from streamtm.compiled.jit import inlined


def seeded(seed: int) -> UInt64s:
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).astype(np.uint64)


@inlined
def uniform(random: UInt64s) -> float:
    """Draw from [0, 1) with SplitMix64."""
    random[0] += np.uint64(0x9E3779B97F4A7C15)
    return float(np.int64(scramble(random[0]) >> np.uint64(11))) * 2.0**-53
