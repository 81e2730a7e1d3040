"""X (Twitter), versions 1.1 and 2. Version 2 spells its fields with "tweet" or with "post"."""

from typing import Any, NamedTuple

from streamtm.posts.context import PRIVATE, Context
from streamtm.posts.feeds.shape import Envelope, Name, OtherShape, Part, Shape, key_in, page_of, unescaped
from streamtm.posts.fields import id_from
from streamtm.posts.record import BrokenRecord, Deletion, Item, Outcome
from streamtm.posts.times import parse_time

_NOTICES = "X notices"
_MAX_VERSIONS = 100


class _Text(Part, kw_only=True):
    text: str | None = None
    full_text: str | None = None


class _User(Part, kw_only=True):
    id: str | int | None = None
    protected: bool | None = None


class _TweetV1(_Text, kw_only=True):
    id_str: str
    created_at: Any = None
    timestamp_ms: Any = None
    extended_tweet: _Text | None = None
    retweeted_status: "_TweetV1 | None" = None
    user: _User | str | None = None
    lang: str | None = None


class _Reference(Part, kw_only=True):
    id: str = ""
    type: str = ""


class _DeletedV1(Part, kw_only=True):
    id_str: str


class _DeleteV1(Part, kw_only=True):
    status: _DeletedV1
    timestamp_ms: Any = None


class _DeleteV2(Part, kw_only=True):
    tweet: _Reference | None = None
    post: _Reference | None = None
    event_at: Any = None


class _TweetV2(Part, kw_only=True):
    id: str | int = ""
    text: str | None = None
    created_at: Any = None
    lang: str | None = None
    author_id: str | int | None = None
    note_tweet: _Text | None = None
    note_post: _Text | None = None
    referenced_tweets: list[_Reference] | None = None
    referenced_posts: list[_Reference] | None = None
    edit_history_tweet_ids: list[Name | int] | None = None
    edit_history_post_ids: list[Name | int] | None = None


class _Data(_TweetV2, kw_only=True):
    """A tweet, or an event of the compliance stream."""

    delete: _DeleteV2 | None = None
    withheld: Any = None
    drop: Any = None
    undrop: Any = None
    tweet_edit: Any = None


class _Includes(Part, kw_only=True):
    tweets: list[_TweetV2] = []  # noqa: RUF012
    posts: list[_TweetV2] = []  # noqa: RUF012
    users: list[_User] = []  # noqa: RUF012


class _Expansions(NamedTuple):
    tweets: dict[str | int, _TweetV2]
    protected_users: set[str | int | None]


class _FrameV2(Envelope, kw_only=True):
    data: _Data | list[_Data]
    includes: _Includes | None = None


class _Notice(Envelope, kw_only=True):
    delete: _DeleteV1 | None = None
    limit: dict[str, Any] | None = None
    scrub_geo: dict[str, Any] | None = None
    disconnect: dict[str, Any] | None = None
    warning: dict[str, Any] | None = None
    status_withheld: dict[str, Any] | None = None
    user_withheld: dict[str, Any] | None = None
    errors: list[dict[str, Any]] | None = None
    data: None = None


_NOTICE_MARKS = tuple(name for name in _Notice.__struct_fields__ if name not in ("text", "data"))
_V2_MARKS = tuple(name for name in _TweetV2.__struct_fields__ if name.startswith(("note_", "referenced_", "edit_")))


def _read_v1(tweet: _TweetV1, context: Context) -> Outcome:
    original = tweet.retweeted_status or tweet  # the outer text of a retweet is cut short
    if any(isinstance(one.user, _User) and one.user.protected for one in (tweet, original)):
        return PRIVATE
    text = (original.extended_tweet and original.extended_tweet.full_text) or original.full_text or original.text
    if text is None:
        raise OtherShape
    post_id, time = tweet.id_str, parse_time(tweet.timestamp_ms) or parse_time(tweet.created_at)
    language = original.lang or tweet.lang
    return context.post(post_id, key_in("x", post_id), unescaped(text), time, language, original is not tweet)


def _read_notice(notice: _Notice, _: Context) -> Outcome:
    if notice.delete:
        return _deletion(notice.delete.status.id_str, notice.delete.timestamp_ms)
    if all(getattr(notice, name) is None for name in _NOTICE_MARKS):
        raise OtherShape
    return _NOTICES


def _read_frame(frame: _FrameV2, context: Context) -> Outcome:
    includes = None
    if given := frame.includes:
        tweets = {tweet.id: tweet for tweet in given.tweets + given.posts}
        includes = _Expansions(tweets, {user.id for user in given.users if user.protected})
    if isinstance(frame.data, list):
        return page_of((_read_data(data, includes, context) for data in frame.data), "empty pages")
    return _read_data(frame.data, includes, context)


def _read_data(data: _Data, includes: _Expansions | None, context: Context) -> Outcome:
    if data.delete and (deleted := data.delete.tweet or data.delete.post):
        return _deletion(deleted.id, data.delete.event_at)
    if data.text is None and (data.withheld or data.drop or data.undrop or data.tweet_edit):
        return _NOTICES
    return _read_v2(data, includes, context)


def _read_unwrapped(tweet: _TweetV2, context: Context) -> Outcome:
    if context.settings.format != "x" and all(getattr(tweet, name) is None for name in _V2_MARKS):
        raise OtherShape
    return _read_v2(tweet, None, context)


def _read_v2(tweet: _TweetV2, includes: _Expansions | None, context: Context) -> Outcome:
    if tweet.text is None or not tweet.id:
        raise OtherShape
    references = tweet.referenced_tweets or tweet.referenced_posts or ()
    retweeted = next((one.id for one in references if one.type == "retweeted"), None) if references else None
    original = tweet
    if includes:
        original = includes.tweets.get(retweeted, tweet) if retweeted else tweet
        if tweet.author_id in includes.protected_users or original.author_id in includes.protected_users:
            return PRIVATE
    note = original.note_tweet or original.note_post
    post_id, text = str(tweet.id), unescaped((note and note.text) or original.text or "")
    time, language = parse_time(tweet.created_at), original.lang or tweet.lang
    post = context.post(post_id, key_in("x", post_id), text, time, language, retweeted is not None)
    versions = tweet.edit_history_tweet_ids or tweet.edit_history_post_ids
    if isinstance(post, str) or not versions or len(versions) == 1:
        return post
    # An edit has a new id. The list may also name versions that are newer than this one.
    ids = [str(version) for version in versions[-_MAX_VERSIONS:]]
    older = ids[: ids.index(post_id)] if post_id in ids else ids
    replaced: list[Item] = [Deletion(id=one, key=key_in("x", one), final=True, silent=True) for one in older]
    return [*replaced, post]


def _deletion(post_id: str, time: Any) -> Deletion:
    if not id_from(post_id):
        raise BrokenRecord("an X delete event with no id")
    return Deletion(id=post_id, key=key_in("x", post_id), time=parse_time(time), final=True)


SHAPES = (
    Shape("x", "id_str", _TweetV1, _read_v1),
    Shape("x", "data", _FrameV2, _read_frame),
    Shape("x", " ".join(_V2_MARKS), _TweetV2, _read_unwrapped),
    Shape("x", " ".join(_NOTICE_MARKS), _Notice, _read_notice),
)
