"""Carry out deploy/Dockerfile in an empty folder, with no container engine, and try the result.

It makes no user, and uses this machine's Python. It then checks that the demo runs and compiles nothing.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

CHECKOUT = Path(__file__).parent.parent


def build(root: Path) -> dict[str, str]:
    """Return the image's environment."""
    recipe = (CHECKOUT / "deploy/Dockerfile").read_text()
    recipe = re.sub(r"(?<![\w/])/(?=src|opt/|var/)", lambda _: f"{root}/", recipe)
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{Path(sys.base_prefix, 'bin')}:{environment['PATH']}"
    for step, rest in re.findall(r"^(COPY|ENV|RUN) (?!--from|useradd)(.*)$", recipe, re.MULTILINE):
        print(step, rest, flush=True)
        if step == "COPY":
            *sources, target = rest.split()
            for source in (CHECKOUT / name for name in sources):
                if source.is_dir():
                    shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
                else:
                    Path(target).mkdir(parents=True, exist_ok=True)
                    shutil.copy(source, target)
        elif step == "ENV":
            environment |= dict(pair.replace("$PATH", environment["PATH"]).split("=") for pair in rest.split())
        else:
            subprocess.run(["sh", "-c", rest], env=environment, cwd=root, check=True)
    return environment


def try_demo(root: Path, environment: dict[str, str]) -> None:
    # As in Kubernetes, the cache is used from a copy.
    copy = shutil.copytree(environment["NUMBA_CACHE_DIR"], root / "copied-cache", copy_function=shutil.copy)
    command, environment = ["streamtm", "demo", "--report", "demo.html"], environment | {"NUMBA_CACHE_DIR": str(copy)}
    done = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True)
    print(done.stderr)
    if done.returncode or "compiling" in done.stderr:
        sys.exit("the demo failed, or needed a kernel that the image lacks")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(f"usage: rehearse_image.py NEW_FOLDER\n\n{__doc__}")
    (folder := Path(sys.argv[1]).resolve()).mkdir()
    try_demo(folder, build(folder))
