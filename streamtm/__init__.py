"""Topics in a live stream of short texts."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamtm.api.model import TopicModel

__all__ = ["TopicModel", "__version__"]
__version__ = "0.1.0"


def __getattr__(name: str) -> "type[TopicModel]":
    # On first use, so that the command line does not wait for numba and river.
    if name != "TopicModel":
        raise AttributeError(f"module 'streamtm' has no attribute {name!r}")
    from streamtm.api.model import TopicModel

    return TopicModel


def __dir__() -> list[str]:
    return [*globals(), "TopicModel"]
