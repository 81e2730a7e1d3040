"""Streams in an invented language, for which no stop list exists, with known stories."""

import random
from itertools import accumulate

CHATTER = "chatter"


class Zipf:
    def __init__(self, chance, words, flatness=1):
        self.words, self._chance = words, chance
        self._totals = list(accumulate(1 / (rank + flatness) for rank in range(len(words))))

    def draw(self, count):
        return self._chance.choices(self.words, cum_weights=self._totals, k=count)


class Language:
    def __init__(self, seed=0, consonants="bdgkmnprtvz", vowels="aeiou"):
        self.chance, self._letters, self._used = random.Random(seed), (consonants, vowels), set()
        self.function_words = Zipf(self.chance, [self.word(2 + rank // 8) for rank in range(30)], 2)
        self.everyday_words = Zipf(self.chance, [self.word(7) for _ in range(5000)], 20)

    def word(self, length):
        while True:
            word = "".join(self.chance.choice(self._letters[place % 2]) for place in range(length))
            if word not in self._used:
                self._used.add(word)
                return word

    def story(self, size=20):
        return Zipf(self.chance, [self.word(7) for _ in range(size)], 2)

    def post(self, story=None, extra=()):
        words = self.function_words.draw(self.chance.randint(2, 6)) + list(extra)
        if story:
            words += story.draw(self.chance.randint(4, 7)) + self.everyday_words.draw(self.chance.randint(0, 3))
        else:
            words += self.everyday_words.draw(self.chance.randint(4, 9))
        self.chance.shuffle(words)
        return " ".join(words)

    def stream(self, stories, posts, chatter=0.0, brand=0.0, story_words=20):
        """Return (story, text) pairs. `brand` is the share of posts that hold the word "megacorp"."""
        self.stories = [self.story(story_words) for _ in range(stories)]
        pairs = []
        for _ in range(posts):
            extra = ["megacorp"] * (self.chance.random() < brand)
            label = CHATTER if self.chance.random() < chatter else self.chance.randrange(stories)
            pairs.append((label, self.post(None if label == CHATTER else self.stories[label], extra)))
        return pairs
