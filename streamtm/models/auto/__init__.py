"""The default model. docs/models.md explains its score."""

from streamtm.models.auto.model import Auto

__all__ = ["Auto"]
