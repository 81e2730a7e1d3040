"""The commands that need no broker."""

from pathlib import Path

from streamtm.settings.base import option
from streamtm.settings.model import MAX_WINDOW, ModelSettings, StateSettings
from streamtm.settings.reading import FileSettings
from streamtm.settings.snapshots import SnapshotSettings


class LocalSettings(SnapshotSettings, ModelSettings, frozen=True):
    snapshots: Path | None = option(None, "FILE", "Write snapshots of the topics here.")
    snapshot_posts: int = option(10_000, "N", "Posts between snapshots.", ge=1)
    events: Path | None = option(None, "FILE", "Write the births, merges and retirements of topics here.")
    quiet: bool = option(False, "", "Show no progress and no table of topics.")


class RunSettings(FileSettings, StateSettings, LocalSettings, frozen=True):
    pass


class FitSettings(RunSettings, frozen=True):
    sweeps: int = option(30, "N", "Gibbs sweeps over the whole file.", ge=0)


class PredictSettings(FileSettings, frozen=True):
    state: Path = option(..., "DIR", "The folder that keeps the model.")
    vectors: str | None = option(None, "FILE_OR_HUB_NAME", "The state's word vectors, if they have moved.")


class DemoSettings(LocalSettings, frozen=True):
    posts: int = option(6000, "N", "Length of the made-up stream.", ge=1, le=MAX_WINDOW)
    rate: float = option(500, "N", "Posts a second on a terminal; 0 is as fast as possible.", ge=0)
