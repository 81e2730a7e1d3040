"""The package as it is installed, and what every command has in common."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from datetime import datetime
from pathlib import Path

import pytest

from streamtm import __version__
from streamtm.cli import COMMANDS
from streamtm.errors import StreamtmError
from streamtm.extras import require
from streamtm.models.registry import MODELS
from tests.programs import program
from tests.support import json_lines, refusal, streamtm

ROOT = Path(__file__).parent.parent
POSTS = b"Ferry cancelled in thick fog\nThick fog stops the ferry\n"


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source archive, so that neither may lack a file."""
    folder = tmp_path_factory.mktemp("dist")
    python("-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return zipfile.ZipFile(folder / f"streamtm-{__version__}-py3-none-any.whl")


def test_the_wheel_holds_the_whole_package_and_its_licence(wheel):
    sources = [path for path in (ROOT / "streamtm").rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    packed = set(wheel.namelist())
    assert {name for name in packed if ".dist-info/" not in name} == {str(path.relative_to(ROOT)) for path in sources}
    assert {"streamtm/py.typed", f"streamtm-{__version__}.dist-info/licenses/LICENSE"} <= packed


def test_every_model_compiles_in_a_clean_environment_of_a_later_python(wheel, tmp_path):
    """numba works on bytecode, so a kernel that one Python compiles may fail on the next."""
    later = program(ROOT / ".tools/python/bin/python", "python3.14", "python3.13", "python3.12")
    subprocess.run([later, "-m", "venv", tmp_path], check=True)
    own = tmp_path / "bin" / "python"
    subprocess.run([own, "-m", "pip", "install", "--quiet", "--no-compile", wheel.filename], check=True)
    command = [own, "-W", "ignore", ROOT / "deploy" / "compile_kernels.py"]
    unoptimised = os.environ | {"NUMBA_OPT": "0"}  # which is quicker
    done = subprocess.run(command, cwd=tmp_path, env=unoptimised, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[1::2]) == (0, list(MODELS)), done.stderr


def test_it_runs_from_a_folder_that_it_cannot_write_to(wheel, tmp_path):
    installed = tmp_path / "installed"
    wheel.extractall(installed)
    # Permissions would not stop root, but a file in the place of each cache folder does.
    for source in list(installed.rglob("__init__.py")):
        source.with_name("__pycache__").touch()
    variables = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    variables |= {"PYTHONPATH": str(installed), "HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    arguments = ["-m", "streamtm", "run", "-", "--model", "gsdmm", "--topics", 2, "--quiet"]
    assert len(json_lines(python(*arguments, input=POSTS, cwd=tmp_path, env=variables))) == 2
    assert list(tmp_path.rglob("gsdmm.*.nbi")), "the kernels are cached for the user instead"


def test_the_version_is_shown_and_is_in_the_changelog():
    assert streamtm("--version").stdout.split()[-1].decode() == __version__
    assert f"\n## {__version__}" in (ROOT / "CHANGELOG.md").read_text()


@pytest.mark.parametrize("code", ["import streamtm", "import streamtm.cli as c; c.streamtm(['-h'], standalone_mode=0)"])
def test_slow_libraries_wait_until_they_are_needed(code):
    modules = python("-c", f"{code}; import sys; print(); print(*sys.modules)").splitlines()[-1].decode().split()
    assert "streamtm" in modules
    assert not {"numpy", "numba", "river", "kafka", "rich", "scipy"} & set(modules)


def test_a_missing_extra_gives_the_line_that_installs_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(StreamtmError) as error:
        require("tokenizers", "vectors")
    line = str(error.value).partition("run: ")[2]
    assert shlex.split(line) == [sys.executable, "-m", "pip", "install", "streamtm[vectors]"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ev", ["plain,evaluate"]),
        ("run --rej", ["plain,--rejuvenate"]),
        ("serve --model gpu", ["plain,gpu-dmm", "plain,gpu-pdmm"]),
        ("serve --on-gap sk", ["plain,skip"]),
        ("run po", ["file,po"]),
        ("predict --state mo", ["file,mo"]),
    ],
)
def test_the_shell_completes_commands_options_and_values(typed, offered):
    words = {"COMP_WORDS": f"streamtm {typed}", "COMP_CWORD": str(len(typed.split()))}
    assert streamtm(env={"_STREAMTM_COMPLETE": "bash_complete", **words}).stdout.decode().split() == offered


def test_with_json_logs_standard_error_holds_nothing_else():
    done = streamtm("run", "-", "--log-format", "json", stdin=POSTS)
    [line] = json_lines(done.stderr)
    assert line["level"] == "info" and "2 posts" in line["message"] and datetime.fromisoformat(line["time"]).tzinfo
    assert len(json_lines(done.stdout)) == 2


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_reports_its_errors_in_json(name, tmp_path):
    done = streamtm(name, "--config", tmp_path / "no\nfile", "--log-format", "json", check=False)
    assert done.returncode and json.loads(done.stderr)["level"] == "error"


def test_the_log_format_comes_from_a_variable_or_the_file(tmp_path):
    config = tmp_path / "streamtm.toml"
    config.write_text('log-format = "json"\nwindow = 0')
    assert "--window" in json.loads(streamtm("demo", "--config", config, check=False).stderr)["message"]
    assert "--window" in refusal("demo", "--config", config, "--log-format", "text")
    done = streamtm("demo", "--nonsense", env={"STREAMTM_LOG_FORMAT": "json"}, check=False)
    assert "--nonsense" in json.loads(done.stderr)["message"]
    config.write_text('log-format = "xml"')
    assert "xml" in refusal("demo", "--config", config)
