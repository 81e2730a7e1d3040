import pytest
from hypothesis import settings

from tests.support import noisy_posts, write_vectors

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def vector_file(tmp_path_factory):
    return write_vectors(tmp_path_factory.mktemp("vectors") / "vectors.txt", noisy_posts(3000))
