"""Made-up records in the shapes of real feeds."""

import json
from datetime import UTC, datetime

from streamtm.posts.decoder import Decoder
from streamtm.posts.record import Deletion, Post
from streamtm.settings.reading import InputSettings

NINE = datetime(2026, 3, 1, 9, tzinfo=UTC)
SECONDS = 1772355600
DID = "did:plc:madeupotter2222222222222"
POSTS = "app.bsky.feed.post"


def encoded(record):
    return json.dumps(record, ensure_ascii=False).encode() if isinstance(record, dict | list) else record


def decode(*records, keys=None, **settings):
    """With `keys`, the records come from Kafka."""
    key_at = keys and (lambda place: encoded(keys[place]))
    return Decoder(InputSettings(**settings)).decode(list(map(encoded, records)), lambda at: f"at {at}", key_at=key_at)


def only(record, key=None, reposts="assign", **settings):
    """The one item of a Kafka record."""
    decoded = decode(record, keys=[key], reposts=reposts, **settings)
    assert (decoded.broken, decoded.skipped) == ([], 0)
    [item] = decoded.items
    return item


def said(item):
    return item.id, item.text, item.time


def is_skipped(record, **settings):
    decoded = decode(record, keys=[None], **settings)
    return (decoded.items, decoded.broken, decoded.skipped) == ([], [], 1)


def reason(record, key=None, **settings):
    decoded = decode(record, keys=[key], **settings)
    assert (decoded.items, decoded.skipped) == ([], 0)
    [(_, why)] = decoded.broken
    return why


def removes(deletion, post):
    assert isinstance(deletion, Deletion)
    assert isinstance(post, Post)
    return deletion.key in (post.key, post.key.partition("\x1f")[0])


def _commit(text, rkey, operation, collection, record):
    commit = {"rev": "3mfake2rev22b", "operation": operation, "collection": collection, "rkey": rkey}
    if operation != "delete":
        content = {"$type": collection, "createdAt": "2009-01-01T00:00:00.000Z", "text": text} | record
        commit |= {"record": content, "cid": f"bafyrei{len(str(text)):052}"}
    return commit


def bluesky_v1(text="", rkey="3a", operation="create", collection=POSTS, did=DID, at=0, **record):
    commit = _commit(text, rkey, operation, collection, record)
    return {"did": did, "time_us": (SECONDS + at) * 10**6, "kind": "commit", "commit": commit}


def frame_v2(kind, **payload):
    return {"$type": "message", "payload": {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}"} | payload}


def bluesky_v2(text="", rkey="3a", operation="create", collection=POSTS, did=DID, at=0, **record):
    time = datetime.fromtimestamp(SECONDS + at, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return frame_v2("commit", seq=90417 + at, did=did, time=time, **_commit(text, rkey, operation, collection, record))


def account_v1(did=DID, **account):
    return {"did": did, "time_us": SECONDS * 10**6, "kind": "account", "account": {"did": did} | account}


def account_v2(did=DID, **account):
    return frame_v2("account", seq=5, did=did, time="2026-03-01T09:00:00.000000Z", account={"did": did} | account)


def status(content="<p>Fog</p>", id="116150000000000042", **more):
    return {
        "id": id,
        "uri": f"https://toot.example/users/fernwick/statuses/{id}",
        "created_at": "2026-03-01T09:00:00.000Z",
        "language": "en",
        "spoiler_text": "",
        "visibility": "public",
        "reblog": None,
        "content": content,
    } | more


def mastodon(event, payload):
    return {
        "stream": ["public"],
        "event": event,
        "payload": payload if isinstance(payload, str) else json.dumps(payload),
    }


def tweet_v1(text="Fog", id="2028000000000000007", **more):
    user = {"screen_name": "quillon_fake", "protected": False}
    time = "Sun Mar 01 09:00:00 +0000 2026"
    return {"created_at": time, "id": int(id), "id_str": id, "text": text, "lang": "en", "user": user} | more


def tweet_v2(text="Fog", id="2028000000000000009", **more):
    return {"data": {"id": id, "text": text} | more, "matching_rules": [{"id": "1", "tag": "harbour"}]}


def submission(title="Why is the ferry late?", selftext="", name="t3_zz9fake", **more):
    thing = {"name": name, "author": "marlin_madeup", "title": title, "selftext": selftext, "edited": False}
    return thing | {"created_utc": float(SECONDS), "created": SECONDS + 28800.0} | more


def comment(body="Fog", name="t1_zz9fake", **more):
    return {"name": name, "author": "marlin_madeup", "body": body, "created_utc": SECONDS} | more


def change(op, after=None, before=None, table="posts"):
    source = {"table": table, "ts_ms": SECONDS * 1000}
    return {"op": op, "before": before, "after": after, "source": source, "ts_ms": SECONDS * 1000 + 310}


def with_schema(payload):
    return {"schema": {"type": "struct", "name": "shop.public.posts.Envelope"}, "payload": payload}


def framed(record, schema=7):
    return b"\0" + schema.to_bytes(4) + encoded(record)


# For each format: its name in --format, a post from an id and a text, and that post's deletion.
FORMATS = {
    "bluesky v1": ("bluesky", lambda n, text: bluesky_v1(text, n), lambda n: bluesky_v1("", n, "delete")),
    "bluesky v2": ("bluesky", lambda n, text: bluesky_v2(text, n), lambda n: bluesky_v2("", n, "delete")),
    "mastodon": (
        "mastodon",
        lambda n, text: mastodon("update", status(f"<p>{text}</p>", n)),
        lambda n: mastodon("delete", n),
    ),
    "x v1": ("x", lambda n, text: tweet_v1(text, n), lambda n: {"delete": {"status": {"id": int(n), "id_str": n}}}),
    "x v2": ("x", lambda n, text: tweet_v2(text, n), lambda n: {"data": {"delete": {"tweet": {"id": n}}}}),
    "reddit": (
        "reddit",
        lambda n, text: {"kind": "t1", "data": comment(text, f"t1_{n}")},
        lambda n: comment("[deleted]", f"t1_{n}"),
    ),
    "debezium": (
        "debezium",
        lambda n, text: with_schema(change("c", {"id": int(n), "body": text})),
        lambda n: with_schema(change("d", before={"id": int(n)})),
    ),
}
