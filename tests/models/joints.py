"""The models' joint probabilities, written from their generative stories. No code is shared with the kernels.

Each takes the posts, and for each post its choices as the model's records hold them.
"""

from collections import Counter
from math import inf, lgamma, log

ALPHA, BETA, GAMMA, SHARE, RATE = 0.3, 0.2, 0.4, 0.6, 1.5
TOPICS, WORDS, DOCUMENTS, WINDOW = 2, 3, 2, 3
SIG = [[0.7, 0.1], [0.2, 0.3], [0.1, 0.6]]  # by word and topic


def urn(draws, prior, size):
    """The log probability of a sequence of draws from a symmetric Dirichlet-multinomial."""
    counts = Counter(draws).values()
    total = lgamma(size * prior + sum(counts)) - lgamma(size * prior)
    return sum(lgamma(prior + count) - lgamma(prior) for count in counts) - total


def urns(pairs, prior, size):
    """The same for (urn, draw) pairs."""
    pairs = list(pairs)
    return sum(urn([draw for at, draw in pairs if at == each], prior, size) for each in {at for at, _ in pairs})


def gsdmm(posts, choices):
    tokens = [(topic, word) for words, [topic] in zip(posts, choices, strict=True) for word in words]
    return urns(tokens, BETA, WORDS) + urn([topic for [topic] in choices], ALPHA, TOPICS)


def token_words(posts, topics):
    tokens = [token for pair in zip(topics, posts, strict=True) for token in zip(*pair, strict=True)]
    return urns(tokens, BETA, WORDS)


def lda(posts, choices):
    return token_words(posts, choices) + sum(urn(topics, ALPHA, TOPICS) for topics in choices)


def btm(posts, choices):
    tokens = []
    for words, topics in zip(posts, choices, strict=True):
        pairs = [(first, second) for i, first in enumerate(words) for second in words[i + 1 : i + WINDOW]]
        tokens += [(topic, word) for pair, topic in zip(pairs, topics, strict=True) for word in pair]
    return urns(tokens, BETA, WORDS) + urn([topic for topics in choices for topic in topics], ALPHA, TOPICS)


def wntm(posts, choices):
    tokens = []
    for words, topics in zip(posts, choices, strict=True):
        windows = [range(len(words))[start : start + WINDOW] for start in range(max(1, len(words) - WINDOW + 1))]
        edges = sorted((i, j) for window in windows for i in window for j in window if i < j)
        ends = [end for i, j in edges for end in ((words[i], words[j]), (words[j], words[i]))]
        for (owner, word), topic in zip(ends, topics, strict=True):
            if owner != word:
                tokens.append((owner, topic, word))
            elif topic:
                return -inf
    return urns((each[1:] for each in tokens), BETA, WORDS) + urns((each[:2] for each in tokens), ALPHA, TOPICS)


def ptm(posts, choices):
    in_documents = [(document, topic) for document, *topics in choices for topic in topics]
    documents = urn([chosen[0] for chosen in choices], GAMMA, DOCUMENTS) + urns(in_documents, ALPHA, TOPICS)
    return token_words(posts, [chosen[1:] for chosen in choices]) + documents


def lf_dmm(posts, choices, share=SHARE):
    total, plain = urn([chosen[0] for chosen in choices], ALPHA, TOPICS), []
    for words, (topic, *sources) in zip(posts, choices, strict=True):
        for word, by_vector in zip(words, sources, strict=True):
            if by_vector and not share:
                return -inf
            total += log(share * SIG[word][topic] if by_vector else 1 - share)
            plain += [] if by_vector else [(topic, word)]
    return total + urns(plain, BETA, WORDS)


def gpu_pdmm(posts, choices):
    """With no promotion. A set is two places in rising order, where TOPICS stands for none."""
    total, members, topics = 0.0, [], []
    for words, (first, second, *rest) in zip(posts, choices, strict=True):
        chosen = {first, second} - {TOPICS}
        topics.append(rest[: len(words)])
        if first >= second or not chosen.issuperset(topics[-1]) or any(rest[len(words) :]):
            return -inf
        total += len(chosen) * log(RATE) - len(words) * log(len(chosen))
        members += chosen
    return total + urn(members, ALPHA, TOPICS) + token_words(posts, topics)
