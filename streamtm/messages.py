"""What streamtm publishes. `model_json_schema()` gives each message's JSON Schema."""

from typing import Literal, Self

from pydantic import AwareDatetime, BaseModel, Field


class Message(BaseModel, defer_build=True):
    def to_json(self) -> bytes:
        """Fields that were never set are left out."""
        return self.model_dump_json(exclude_unset=True).encode()


class TopicWeight(Message):
    topic: str
    weight: float = Field(ge=0, le=1)


class Assignment(Message, extra="allow"):
    """A post's topic when it arrived. Copied input fields stand beside these."""

    id: str
    topic: str | None
    confidence: float = Field(ge=0, le=1)
    time: AwareDatetime | None = Field(description="The post's own time, else that of its Kafka record.")
    reason: str | None = Field(None, description="Why there is no topic.")
    topics: list[TopicWeight] | None = Field(None, description="The leading topics, for models that mix them.")
    theme: str | None = Field(None, description="The topic's theme, for `auto` with a number of themes.")
    partition: int | None = None
    offset: int | None = None


class WordWeight(Message):
    word: str
    weight: float


class Example(Message):
    id: str
    text: str
    time: AwareDatetime | None


class Topic(Message):
    topic: str
    label: str = Field(default="", description="A few words that name it.")
    size: int = Field(description="Its posts in the window.")
    rate: float | None = Field(default=None, description="Recent posts a minute, if the posts have times.")
    share: float = Field(default=0, description="Its part of the recent posts, from 0 to 1.")
    trend: float = Field(default=1, description="That share over its usual one: 1 is steady, 2 is twice as much.")
    first_seen: AwareDatetime | None = Field(default=None, description="Its first post in the window.")
    last_seen: AwareDatetime | None = None
    words: list[WordWeight]
    examples: list[Example] = Field(default=[], description="Typical posts that differ from each other.")
    aliases: list[str] = Field(description="The latest ids that were merged into it.")
    theme: str | None = None


class Theme(Message):
    theme: str
    size: int
    words: list[WordWeight] = Field(description="From those of its topics that the snapshot lists.")


class Keyword(Message):
    """A word of the watchlist."""

    keyword: str
    posts: int = Field(description="Posts in the window that hold it.")
    topics: list[TopicWeight] = Field(description="The topics with most of those posts, and their parts of them.")


class Snapshot(Message):
    """The largest topics at one moment."""

    time: AwareDatetime | None = Field(description="The time of the newest post.")
    model: str
    posts: int = Field(description="Posts learned from since the model was new.")
    window: int = Field(description="Posts in the window.")
    vocabulary: int
    topics: list[Topic]
    topics_left_out: int
    themes: list[Theme] | None = None
    rate: float | None = Field(default=None, description="Recent posts a minute, if the posts have times.")
    watchlist: list[Keyword] | None = None

    def largest(self, count: int) -> Self:
        left_out = self.topics_left_out + len(self.topics[count:])
        return self.model_copy(update={"topics": self.topics[:count], "topics_left_out": left_out})


class Event(Message):
    """A step in the life of a topic, a change in the whole stream, or the deletion of a post."""

    type: Literal["born", "merged", "retired", "burst", "drift", "deleted"]
    topic: str | None = Field(default=None, description="Missing for `drift` and `deleted`.")
    label: str | None = Field(default=None, description="For `born` and `burst`: the topic's label at that time.")
    ratio: float | None = Field(default=None, description="For `burst`: the topic's share over its usual one.")
    id: str | None = Field(default=None, description="For `deleted`: the post's id.")
    partition: int | None = Field(default=None, description="For `deleted` in Kafka: where the deletion was.")
    offset: int | None = None
    into: str | None = Field(default=None, description="The topic that it was merged into.")
    split_from: str | None = Field(default=None, description="The topic that it was born out of, if any.")
    time: AwareDatetime | None


class DeadLetter(Message):
    """An input record that is no post."""

    input: str = Field(description="The Kafka topic that holds it.")
    partition: int
    offset: int
    reason: str
    excerpt: str | None = Field(description="Its first bytes; those that are not UTF-8 are escaped.")
