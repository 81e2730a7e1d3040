"""Post bursts and births to a webhook, each at least once. It needs only kafka-python.

WEBHOOK_URL=https://chat.example/hook python webhook.py --brokers 127.0.0.1:9092
"""

import argparse
import html
import json
import os
import sys
import time
import urllib.request
from datetime import datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError

LONGEST_PAUSE_SECONDS = 60


class NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow one with a GET, and so lose the event."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def headline(event: dict[str, Any]) -> str:
    # A label is made of users' words, which must not become markup or mention anybody in a chat.
    label = html.escape(event.get("label") or event["topic"], quote=False).replace("@", "@\u200b")
    return f"Burst, {event['ratio']:.1f} times as usual: {label}" if event["type"] == "burst" else f"New topic: {label}"


def deliver(url: str, event: dict[str, Any], key: str, stale_at: float) -> bool:
    """Try until the event has arrived or is stale, and return which."""
    body = json.dumps(event | {"text": headline(event)}).encode()
    request = urllib.request.Request(url, body, {"Content-Type": "application/json", "Idempotency-Key": key})
    pause = 0.5
    while time.time() < stale_at:
        try:
            with urllib.request.build_opener(NoRedirects).open(request, timeout=10):
                return True
        except HTTPError as error:
            if error.code < 500 and error.code not in (408, 429):
                sys.exit(f"the webhook answered {error.code} {error.reason}; the next run starts with this event")
            asked = error.headers.get("Retry-After", "")
            problem, wait = str(error), int(asked) if asked.isdecimal() else pause
        except (OSError, HTTPException) as error:
            problem, wait = str(error), pause
        print(f"{problem}; trying again in {wait:g} s", file=sys.stderr)
        time.sleep(max(0, min(wait, stale_at - time.time())))
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
    return False


def forward(options: argparse.Namespace) -> None:
    events = TopicPartition(f"{options.name}.events", 0)
    consumer = KafkaConsumer(
        bootstrap_servers=options.brokers.split(","),
        group_id=options.group or f"{options.name}-webhook",
        enable_auto_commit=False,
        allow_auto_create_topics=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
    )
    if not consumer.partitions_for_topic(events.topic):
        sys.exit(f"there is no topic {events.topic}")
    consumer.assign([events])  # the group only keeps the offset, so a long outage of the webhook cannot evict us
    while True:
        stale = 0
        for record in consumer.poll(1000).get(events, []):
            event = json.loads(record.value)
            if event["type"] in ("born", "burst"):
                made = datetime.fromisoformat(event["time"]).timestamp() if event["time"] else record.timestamp / 1000
                if deliver(options.url, event, f"{events.topic}-{record.offset}", made + options.max_age):
                    consumer.commit({events: OffsetAndMetadata(record.offset + 1, "", -1)})
                else:
                    stale += 1
        if stale:
            consumer.commit()
            print(f"left out {stale} stale events", file=sys.stderr)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--brokers", required=True, metavar="HOST:PORT")
    parser.add_argument("--url", default=os.environ.get("WEBHOOK_URL", ""), help="by default $WEBHOOK_URL")
    parser.add_argument("--max-age", type=float, default=600, metavar="SECONDS", help="older events are left out")
    parser.add_argument("--name", default="streamtm", help="the workers' --name")
    parser.add_argument("--group", help="keeps the place; give each webhook its own (default: NAME-webhook)")
    arguments = parser.parse_args()
    if not arguments.url.startswith(("http://", "https://")):
        parser.error("give an http or https address in WEBHOOK_URL or --url")
    try:
        forward(arguments)
    except KeyboardInterrupt:
        pass
    except KafkaError as error:
        sys.exit(f"Kafka failed: {error}")
