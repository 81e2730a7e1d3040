"""From settings, and a stored state if there is one, to an engine."""

from collections.abc import Callable, Sequence

from streamtm.engine.engine import Engine
from streamtm.engine.format import Head, Recipe
from streamtm.errors import StateError, StreamtmError
from streamtm.models.base import LEADING_LANE, Spec
from streamtm.models.registry import MODELS, model_class
from streamtm.settings.model import ModelSettings
from streamtm.settings.parameters import Parameters
from streamtm.text.embedding import Embedding


def build_engine(
    settings: ModelSettings,
    head: Head | None,
    notify: Callable[[str], None],
    lanes: Sequence[int] = (LEADING_LANE,),
    shared: bool = False,
) -> tuple[Engine, Recipe]:
    """Return an empty engine that fits the stored head, or else the settings."""
    if head:
        settings = _continued(settings, head)
    kind = model_class(settings.model)
    if kind.needs_topics and settings.topics is None:
        raise StreamtmError(f"{settings.model} needs a number of topics: give --topics K, or use --model auto")
    given = {name: getattr(settings, name) for name in Parameters.model_fields if getattr(settings, name) is not None}
    unused = [name for name in given if name not in kind.defaults]
    if settings.vectors and not (kind.takes_vectors or kind.needs_vectors):
        unused.append("vectors")
    if unused:
        raise StreamtmError(f"{settings.model} has no use for {_flag(unused[0])}")

    vectors, embedding = _load_vectors(settings.vectors, kind.needs_vectors, notify)
    fingerprint = embedding.fingerprint if embedding else None
    if head and fingerprint != head.recipe.vectors_fingerprint:
        made_with = f"the vectors {head.recipe.vectors}" if head.recipe.vectors else "no vectors"
        raise StateError(f"the stored state was made with {made_with}, and cannot go on with those in {vectors}")
    recipe = Recipe(settings.model, settings.topics, {**kind.defaults, **given}, vectors, fingerprint)
    model = kind(spec_of(recipe, settings.seed, embedding)._replace(lane=min(lanes)))
    window, age = settings.window, settings.max_age or None
    return Engine(model, window, settings.rejuvenate, embedding, max_age=age, lanes=lanes, shared=shared), recipe


def spec_of(recipe: Recipe, seed: int, embedding: Embedding | None) -> Spec:
    return Spec(seed, recipe.topics, recipe.parameters, embedding.dimensions if embedding else 0)


def _continued(settings: ModelSettings, head: Head) -> ModelSettings:
    """Fill in what was left unset from the head, and refuse what the state cannot follow."""
    recipe = head.recipe
    if recipe.model not in MODELS:
        raise StateError(f"the stored state is of the model {recipe.model!r}, which this release does not have")
    fixed = {"model": recipe.model, "topics": recipe.topics, **recipe.parameters}
    for name, stored in fixed.items():
        if name in settings.model_fields_set and getattr(settings, name) != stored:
            made_with = f"without {_flag(name)}" if stored is None else f"with {_flag(name)} {stored}"
            raise StateError(
                f"the stored state was made {made_with}, and cannot go on with {getattr(settings, name)}; "
                "leave the option out, or start afresh (another --state, or `streamtm reset`)"
            )
    free = {"window": head.window, "rejuvenate": head.rejuvenate, "max_age": head.max_age, "vectors": recipe.vectors}
    inherited = {name: value for name, value in free.items() if name not in settings.model_fields_set}
    return settings.model_copy(update=fixed | inherited)


def _load_vectors(name: str | None, needed: bool, notify: Callable[[str], None]) -> tuple[str | None, Embedding | None]:
    if not (name or needed):
        return None, None
    from streamtm.text.vectors import DEFAULT_VECTORS, load_vectors

    name = name or DEFAULT_VECTORS
    return name, load_vectors(name, notify)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")
