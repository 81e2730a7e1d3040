"""The constants of `auto`: one setting for every stream. docs/auto.md has the formulas that they enter.

They were searched for together, so one that is changed alone will mostly do harm. `benchmarks.auto_quality` judges.
"""

# A topic's score.
WORDS = 0.74  # times the log-likelihood ratio, for a post of 8 stems
LENGTH = 0.67  # a longer post's stems count for less each, by this power
MIX = 0.65  # the share of a post's stems that its topic is taken to supply; the window supplies the rest
PRIOR_TOKENS = 4.0  # of the window's, that every topic starts with
PRIOR_BACKGROUND = 20_000.0  # unseen tokens that the window starts with, so that early matches count as rare
PROFILE = 22.0  # times the cosine between the post's stems and the topic's
DOUBT = 1.6  # lengthens the profile of a topic whose posts are few or unlike
SIZE = 1.38  # times the log of the topic's posts
HAN_SIZE = 0.53  # more, times the share of lone Han characters, whose overlapping pairs overstate a chance match
SIZE_LIMIT = 5000.0  # posts, beyond which size adds little
NEAR_AT_CHANCE = 0.86  # how much of the size counts when the cosine is that of chance
NEAR_RANGE = 0.055  # the rise in the cosine that takes it from none to all
RECENCY = 2.4
HALF_LIFE = 135  # of a topic's heat, in arrivals
COLD_AFTER = 1000  # arrivals after which a topic's heat is taken as 0

# The score of a new topic.
NEW_TOPIC = 9.1
CHANCE = 20.0  # times the post's cosine with the whole window
CHANCE_LIMIT = 0.25  # or a story that fills the stream could never beat chance
USUAL_FIT = 0.34  # where posts fit their topics well, more is asked
TYPICAL_FIT = 12.0
NOVELTY = 1.1  # where many posts start topics, less is asked
TYPICAL_NOVELTY = 0.03
NARROW = 5.9  # where the vocabulary is narrow, more is asked
USUAL_NARROWNESS = 0.36
NARROWING = 0.22  # with each step down in the size of the vocabulary

# The search.
FINALISTS = 4
ROUGH_SIZE = 0.97  # stands for SIZE in the rough score
ROUGH_MARGIN = 5.0  # a topic that trails the best rough score by more is no finalist
SAFE_MARGIN = 2.0  # a post that beats a new topic by this much is not moved

# A stem's weight.
FULL_WEIGHT = 1500  # small enough for the norm of a topic of millions to fit 64 bits
FIRST_WEIGHT = 430  # of a stem in only one post
FOCUS = 0.56  # the power of the odds that two posts with the stem share a topic
PRIOR_FOCUS = 0.43
PRIOR_PAIRS = 8.0
COMMON = 1.9  # how steeply the weight falls for a stem in more than COMMON_SHARE of the posts
COMMON_SHARE = 0.2
SHORTNESS = 2.7  # divides that share, for each letter below four
EVERYWHERE = 32.0  # silences a stem that is in most posts
LONE_HAN = 1.6  # such a character is counted again in its pairs

# The lives of topics.
ESTABLISHED_POSTS = 5
MERGE_ABOVE = 1.0  # the overlap across two topics, relative to that within them
MERGE_IN_STEP = 5.4  # how much less will do between topics that rise and fall together
SPLIT_BELOW = 0.8  # as a part of the bar for merging

# With vectors.
MEANING = 1.2  # times the cosine with the topic's mean vector, in units of that between unrelated posts
MEANING_FROM = 0.6
MEANING_SHARE = 0.27  # of PROFILE and CHANCE, whose place it takes
MEANING_NEW_TOPIC = 1.0
NOISY = 0.03  # the mean square of the cosines between unrelated posts, at which vectors count half
