"""Runs pytest as `make test` does: on one broker, and with every kernel compiled beforehand.

Left to the test processes, each would compile the same kernels at the same time.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from scripts.broker.local import BrokerUnavailable, LocalBroker
from streamtm.models.registry import MODELS
from tests.lanes import Team
from tests.support import model_settings, noisy_posts, write_vectors

_PROCESSES = 4  # most of the Kafka tests' time is waiting


def compile_kernels(model, vectors):
    team, posts = Team([[0], [1]], window=200, **model_settings(model, vectors)), noisy_posts(600)
    team.learn(1, posts)
    team.come_to_rest()
    team.runs[0].replay.compile()
    team.runs[0].predict(posts)
    team.runs[0].snapshot(1)


def main():
    with ExitStack() as stack:
        vectors = write_vectors(Path(stack.enter_context(tempfile.TemporaryDirectory()), "vectors"), noisy_posts(600))
        with ProcessPoolExecutor(2) as pool:
            compiled = pool.map(compile_kernels, MODELS, [vectors] * len(MODELS))
            if not os.environ.get("STREAMTM_TEST_BROKERS"):
                with suppress(BrokerUnavailable):  # the tests then say what is missing
                    os.environ["STREAMTM_TEST_BROKERS"] = stack.enter_context(LocalBroker()).address
            list(compiled)
        # In the order of the files, so that the long Kafka ones start first.
        options = ["-n", str(_PROCESSES), "--dist", "loadfile", "--no-loadscope-reorder", *sys.argv[1:]]
        return subprocess.run([sys.executable, "-m", "pytest", *options]).returncode


if __name__ == "__main__":
    sys.exit(main())
