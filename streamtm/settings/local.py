"""The commands that need no broker."""

from pathlib import Path

from streamtm.settings.base import option
from streamtm.settings.model import MAX_WINDOW, ModelSettings, StateSettings
from streamtm.settings.page import PageSettings
from streamtm.settings.reading import FileSettings
from streamtm.settings.snapshots import SnapshotSettings
from streamtm.settings.words import WordSettings


class LocalSettings(SnapshotSettings, ModelSettings, frozen=True):
    snapshots: Path | None = option(None, "FILE", "Write snapshots of the topics here.")
    snapshot_posts: int = option(10_000, "N", "Posts between snapshots.", ge=1)
    events: Path | None = option(None, "FILE", "Write events here: births, bursts, merges, deletions and more.")
    quiet: bool = option(False, "", "Show no progress and no table of topics.")


class ShownSettings(PageSettings, LocalSettings, frozen=True):
    report: Path | None = option(None, "FILE", "At the end, save the page here as one HTML file.")


class RunSettings(FileSettings, StateSettings, ShownSettings, frozen=True):
    pass


class FitSettings(FileSettings, StateSettings, LocalSettings, frozen=True):
    sweeps: int = option(30, "N", "Gibbs sweeps over the whole file.", ge=0)


class PredictSettings(FileSettings, WordSettings, frozen=True):
    state: Path = option(..., "DIR", "The folder that keeps the model.")
    vectors: str | None = option(None, "FILE_OR_HUB_NAME", "The state's word vectors, if they have moved.")


class DemoSettings(ShownSettings, frozen=True):
    posts: int = option(6000, "N", "Length of the made-up stream.", ge=1, le=MAX_WINDOW)
    rate: float = option(200, "N", "Posts a second while there is a page; 0 is as fast as possible.", ge=0)
    no_browser: bool = option(False, "", "Do not open the page in a browser.")
