"""Word vectors by name: a file of them, or the token embeddings of a model. See docs/vectors.md."""

import re
from collections.abc import Callable
from pathlib import Path

from streamtm.errors import StreamtmError
from streamtm.text.embedding import Embedding

DEFAULT_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"

_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_FILE_SUFFIXES = {".txt", ".vec", ".bin", ".gz", ".zip", ".w2v"}


def load_vectors(name: str, notify: Callable[[str], None]) -> Embedding:
    """Load a vector file, a model's folder, or a model on huggingface.co. `notify` announces a download."""
    from streamtm.text.token_vectors import TokenVectors, fetch_model
    from streamtm.text.vector_files import FileVectors

    try:
        path = Path(name).expanduser()
        if name and path.is_dir():
            return TokenVectors(path, name)
        if name and path.exists():
            return FileVectors(path)
        if _HUB_NAME.fullmatch(name) and path.suffix not in _FILE_SUFFIXES:
            return TokenVectors(fetch_model(name, notify), name)
    except OSError as error:
        raise StreamtmError(f"cannot read the vectors {name}: {error.strerror or error}") from error
    raise StreamtmError(
        f"cannot read the vectors {name}: there is no such file or folder "
        "(a model on huggingface.co is named like owner/model)"
    )
