"""What snapshots say of the topics."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from streamtm.settings.base import Settings, comma_separated, option

Keywords = Annotated[list[Annotated[str, Field(max_length=100)]], BeforeValidator(comma_separated)]


class SnapshotSettings(Settings, frozen=True):
    snapshot_topics: int = option(200, "N", "How many of the leading topics a snapshot lists.", ge=1)
    examples: int = option(3, "N", "Example posts for each topic of a snapshot; 0 quotes no post.", ge=0, le=10)
    watchlist: Keywords = option([], "A,B", "Keywords whose posts every snapshot counts.", max_length=100)
