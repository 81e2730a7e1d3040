"""What snapshots say of the topics."""

from streamtm.settings.base import Settings, option


class SnapshotSettings(Settings, frozen=True):
    snapshot_topics: int = option(200, "N", "How many of the largest topics a snapshot lists.", ge=1)
