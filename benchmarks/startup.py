"""Wall time to `--help`, and to the first assignment with compiled kernels and without.

python -m benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time


def seconds_to_first_line(*arguments: str, **variables: str) -> float:
    command, started = [sys.executable, "-m", "streamtm", *arguments], time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env=os.environ | variables, **pipes) as process:
        assert process.stdin and process.stdout
        process.stdin.write(b"Ferry %d cancelled in thick fog\n" * 500 % tuple(range(500)))
        process.stdin.flush()
        assert process.stdout.readline()
        return time.perf_counter() - started


def main() -> None:
    print("| from start to | seconds |\n|---|--:|")
    for name, arguments in {"the help text": ["--help"], "the first assignment": ["run", "-"]}.items():
        print(f"| {name} | {statistics.median(seconds_to_first_line(*arguments) for _ in range(7)):.2f} |")
    with tempfile.TemporaryDirectory() as cache:
        print(f"| the first assignment, compiling | {seconds_to_first_line('run', '-', NUMBA_CACHE_DIR=cache):.0f} |")


if __name__ == "__main__":
    main()
