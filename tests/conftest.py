import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import settings as hypothesis_settings

from bridge.cli.demo import demo_accompaniment
from bridge.launch import running_daemon
from bridge.settings import Settings
from models.melody.model import MelodyModel

SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

# No daemon of the tests may join a JACK server that is not theirs.
os.environ |= {"JACK_DEFAULT_SERVER": f"songbridge-tests-{os.getpid()}", "JACK_NO_START_SERVER": "1"}
os.environ["BROWSER"] = "true"  # nor open the user's browser
# The tests' lyric models must not push out the user's. The hub's client reads this when it is first imported.
os.environ["HF_ASSETS_CACHE"] = str(Path(__file__).parents[1] / ".pytest_cache" / "assets")

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(scope="session")
def melody_model():
    return MelodyModel.load()


@pytest.fixture(scope="session")
def writer():
    from models.lyrics.loading import load_writer

    return load_writer(SMALLEST_MODEL, torch.device("cpu"))


@pytest.fixture(scope="session")
def song(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "Zoë's song, take 2.mid"
    path.write_bytes(demo_accompaniment())
    return path


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home with no daemon, which the environment points to."""
    settings = Settings(tmp_path / "home", SMALLEST_MODEL, "cpu")
    for name, value in settings.as_environment().items():
        monkeypatch.setenv(name, value)
    return settings


@pytest.fixture(scope="session")
def daemon(tmp_path_factory):
    """The settings of a real daemon that the tests share."""
    settings = Settings(tmp_path_factory.mktemp("home").resolve(), SMALLEST_MODEL, "cpu")
    with running_daemon(settings):
        yield settings


@pytest.fixture
def songbridge(tmp_path):
    """Runs the installed command in a scratch folder."""

    def run(settings, *arguments):
        command = [Path(sys.executable).with_name("songbridge"), *map(str, arguments)]
        environment = settings.as_environment()
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run
