"""The models' own settings. Each model has its defaults, and refuses the settings that it has no use for."""

from pydantic import BaseModel, Field


class Parameters(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True):
    alpha: float | None = Field(None, ge=1e-6, le=1e3, description="Prior on the shares of topics.")
    beta: float | None = Field(None, ge=1e-6, le=1e3, description="Prior on the words of a topic.")
    gamma: float | None = Field(None, ge=1e-6, le=1e3, description="ptm: prior on the shares of pseudo-documents.")
    eta: float | None = Field(None, ge=1e-6, le=1e3, description="satm: prior on the words of a pseudo-document.")
    pseudo_documents: int | None = Field(
        None, ge=1, le=10_000, title="P", description="ptm, satm: number of pseudo-documents."
    )
    word_window: int | None = Field(
        None, ge=2, le=30, title="N", description="btm, wntm: words are paired within a run of this many."
    )
    vector_share: float | None = Field(
        None, ge=0, le=0.99, description="lf-dmm: share of the words that come from the vectors."
    )
    promotion: float | None = Field(
        None, ge=0, le=1, description="gpu-dmm, gpu-pdmm: weight that a word gives to each similar word."
    )
    similarity: float | None = Field(
        None, ge=0, lt=1, description="gpu-dmm, gpu-pdmm: cosine that similar words exceed; 0 suits it to the vectors."
    )
    topic_rate: float | None = Field(
        None, ge=1e-3, le=100, description="gpu-pdmm: Poisson rate of the number of topics in a post."
    )
    post_topics: int | None = Field(None, ge=1, le=4, title="N", description="gpu-pdmm: most topics in one post.")
    candidates: int | None = Field(
        None, ge=1, le=20, title="N", description="gpu-pdmm: how many of a post's likeliest topics it may take."
    )
