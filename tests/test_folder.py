"""A state folder through a kill and a full disk."""

import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from streamtm.engine.folder import read_folder
from tests.lanes import counts_by_word
from tests.support import STREAMTM, as_json_lines, noisy_posts, pipeline, streamtm

POSTS = noisy_posts(4000)
WRITER = """
import itertools, pathlib, sys
from streamtm.engine.folder import StateFolder
with StateFolder(pathlib.Path(sys.argv[1])) as folder:
    for turn in itertools.cycle(range(256)):
        folder.write({str(key): bytes([turn]) * 50_000 for key in range(40)})
        print(flush=True)
"""


@pytest.mark.parametrize("seed", range(8))
def test_a_kill_during_a_write_leaves_a_whole_commit(tmp_path, seed):
    with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path], stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.1))
        writer.kill()
    assert writer.returncode == -signal.SIGKILL
    records = read_folder(tmp_path)
    assert (len(records), len(set(records.values()))) == (40, 1)


def test_a_full_disk_is_named_and_leaves_the_last_state(tmp_path):
    streamtm("run", "-", "--state", tmp_path, stdin=as_json_lines(POSTS[:500]))
    before, room = counts_by_word(pipeline(read_folder(tmp_path))), (tmp_path / "state.sqlite").stat().st_size + 10_000
    done = subprocess.run(
        [*STREAMTM, "run", "-", "--state", tmp_path],
        input=as_json_lines(POSTS[500:]),
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 1
    assert f"cannot use the state in {tmp_path}" in done.stderr.decode().splitlines()[-1]
    assert counts_by_word(pipeline(read_folder(tmp_path))) == before
    streamtm("run", "-", "--state", tmp_path, stdin=as_json_lines(POSTS[500:]))
    assert pipeline(read_folder(tmp_path)).engine.post_count > 3000
