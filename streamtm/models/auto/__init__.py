"""The default model. docs/auto.md explains its score."""

from streamtm.models.auto.model import Auto

__all__ = ["Auto"]
