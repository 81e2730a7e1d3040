from collections import Counter

import numpy as np

from streamtm.compiled.jit import kernel
from streamtm.compiled.sparse import SparseCounts, change_count


@kernel
def apply_all(counts, changes):
    for index in range(len(changes)):
        changes[index, 3] = change_count(counts, changes[index, 0], changes[index, 1], changes[index, 2])


def test_it_agrees_with_a_counter_while_rows_grow_and_shrink():
    chance, counts, expected, sizes = np.random.default_rng(0), SparseCounts.empty(), Counter(), []
    for _ in range(4):
        pairs = [(chance.integers(5), int(chance.zipf(1.2)) % 5000) for _ in range(4000)]
        for sign in (1, -1):
            for part in np.array_split(chance.permutation(pairs), 8):
                changes = np.column_stack([part, np.full(len(part), sign), np.zeros(len(part), int)])
                counts = counts.with_room(5, len(changes))
                apply_all(counts, changes)
                for row, key, change, before in changes.tolist():
                    assert before == expected[row, key]
                    expected[row, key] += change
                found = {(row, key): count for row in range(5) for key, count in counts.entries(row).tolist()}
                assert found == +expected
        sizes.append(counts.free_lists[0])
    assert sizes[-1] < 2 * sizes[0], "freed cells are used again"
