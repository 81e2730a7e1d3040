"""The models' own settings. Each model has its defaults, and refuses the settings that it has no use for."""

from pydantic import BaseModel, Field


class Parameters(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True):
    alpha: float | None = Field(None, ge=1e-6, le=1e3, description="Prior on the shares of topics.")
    beta: float | None = Field(None, ge=1e-6, le=1e3, description="Prior on the words of a topic.")
