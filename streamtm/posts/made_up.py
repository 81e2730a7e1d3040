"""A made-up day of posts from a harbour town, in which stories appear, grow and fade."""

import random
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from streamtm.posts.record import Post

_START = datetime(2027, 3, 1, 6, tzinfo=UTC)
_DAY = timedelta(hours=16)


class Story(NamedTuple):
    """A post is one subject, one thing said of it, and often a tag."""

    begins: float  # as a share of the day
    peaks: float
    ends: float
    loudness: float
    subjects: str
    remarks: str
    tags: str


STORIES = {
    "ferry": Story(
        -0.05, 0.08, 0.45, 5,
        "The island ferry|Morning ferry to the island|Our ferry crossing|The harbour ferry|First ferry sailing",
        "is cancelled because of thick fog|is stuck at the pier in the fog|delayed again, passengers queue at the pier"
        "|won't sail until the fog lifts|cancelled, passengers told to wait for the fog to clear",
        "#ferry|#fog|🌫️",
    ),
    "coffee": Story(
        -2, 0.1, 2, 1.2,
        "A flat white coffee|My espresso|The new coffee roast|Iced coffee|That oat latte coffee",
        "from the corner café is perfect|at the café costs a fortune|tastes of caramel, thank the barista"
        "|is the best coffee this barista has poured|and a croissant at the café",
        "#coffee|☕",
    ),
    "bridge": Story(
        0.12, 0.22, 0.6, 4,
        "The swing bridge|Mill Road bridge|The old bridge|Swing bridge traffic|The bridge on Mill Road",
        "is closed after a lorry hit the barrier|closed for repairs, traffic diverted"
        "|is jammed, long diversion for buses|stays closed while engineers inspect the barrier"
        "|closure means traffic tailbacks for miles",
        "#traffic|#bridge|🚧",
    ),
    "whale": Story(
        0.3, 0.38, 0.75, 6,
        "A humpback whale|The young whale|That humpback|A whale and her calf|The humpback whale",
        "was spotted off the lighthouse|is breaching in the bay|surfaced near the lighthouse, amazing photos"
        "|is feeding in the bay, boats keep clear|has crowds watching from the cliffs by the bay",
        "#whale|#humpback|🐋",
    ),
    "library": Story(
        0.35, 0.65, 1.3, 2,
        "The council|Town council|Tonight's council meeting|The council budget|The mayor's council",
        "votes on closing the library|cuts library opening hours|got a petition to save the library"
        "|faces a protest over library cuts|promises library funding after the petition",
        "#SaveOurLibrary|#council|📚",
    ),
    "outage": Story(
        0.55, 0.6, 0.95, 8,
        "Power outage|A power cut|The blackout|Huge power outage|Electricity outage",
        "across the north side after a substation fault|has thousands of homes without electricity"
        "|again, candles out until power is restored|blamed on the substation, crews restoring power"
        "|hits homes and shops, no electricity till evening",
        "#outage|#blackout|🔌",
    ),
    "final": Story(
        0.68, 0.9, 1.2, 7,
        "Rovers|The Rovers striker|Our Rovers keeper|Rovers captain|Harbour Rovers",
        "scored a late goal in the cup final|saved a penalty in the cup final|will lift the cup, what a match"
        "|won the final with a goal in extra time|had the stadium roaring all match",
        "#CupFinal|#Rovers|⚽",
    ),
    "aurora": Story(
        0.86, 0.98, 1.2, 6,
        "The northern lights|Aurora|A green aurora|Northern lights aurora|The aurora borealis",
        "glowing over the dunes tonight|all over the night sky|visible from the dunes, look at the sky"
        "|turning the sky green and purple|dancing among the stars tonight",
        "#aurora|#NorthernLights|🌌",
    ),
}  # fmt: skip

_OPENINGS = (
    "",
    "",
    "",
    "",
    "Wow. ",
    "Just heard: ",
    "Update: ",
    "RT @harbour_news: ",
    "Well… ",
    "@neighbour ",
)


def made_up_stream(count: int, seed: int = 0) -> list[tuple[str, Post]]:
    """Return each post with the name of its story."""
    chance, stream = random.Random(seed), []
    for number in range(count):
        moment = number / count
        [name] = chance.choices(list(STORIES), [_loudness(story, moment) for story in STORIES.values()])
        story = STORIES[name]
        subject, remark, tag = (chance.choice(part.split("|")) for part in (story.subjects, story.remarks, story.tags))
        ending = chance.choice(("", "!", f" {tag}", f" {tag}", f" {tag} https://news.example/{number}"))
        text = f"{chance.choice(_OPENINGS)}{subject} {remark}{ending}"
        time = (_START + moment * _DAY).replace(microsecond=0)
        stream.append((name, Post(id=str(number + 1), text=text, time=time)))
    return stream


def made_up_posts(count: int, seed: int = 0) -> list[Post]:
    return [post for _, post in made_up_stream(count, seed)]


def _loudness(story: Story, moment: float) -> float:
    rising = (moment - story.begins) / (story.peaks - story.begins)
    fading = (story.ends - moment) / (story.ends - story.peaks)
    return story.loudness * max(0.0, min(rising, fading)) ** 2
