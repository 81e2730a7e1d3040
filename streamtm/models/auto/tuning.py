"""The constants of `auto`: one setting for every stream. docs/auto.md has the formulas that they enter."""

from typing import NamedTuple

ESTABLISHED_POSTS = 5
FINALISTS = 3
FULL_WEIGHT = 1500  # of a rare stem; small enough for the norm of a topic of millions to fit 64 bits
COLD_AFTER = 1000  # arrivals after which a topic's heat is taken as 0


class Tuning(NamedTuple):
    words: float = 0.271
    profile: float = 25.0061
    size: float = 0.6681
    new_topic: float = 6.2855
    rarity: float = 0.6062
    merge_above: float = 0.4197
    half_life: float = 95.0
    short_list: float = 24.0
    mix: float = 0.4379
    length: float = 0.2726
    new_k: float = -0.3663
    merge_size: float = 0.1321
    adapt: float = 0.1769
    typical_fit: float = 12.0
    adapt_burst: float = 2.0499
    adapt_merge: float = 0.0203
    short: float = 1.3307
    common: float = 1.601
    common_at: float = 0.2684
    brand: float = 2.0
    stay: float = 3.5
    split_below: float = 0.7
    meaning: float = 0.8
    meaning_from: float = 2.5
    meaning_merge: float = 0.0
    meaning_small: float = 0.0
    meaning_words: float = 0.0
    checks: float = 3.0
    recency: float = 1.2001
    adapt_new: float = 0.4682
    again: float = -0.9665
