"""Waiting on real programs."""

import os
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

PATIENCE = 600  # seconds; the first run downloads a model


def eventually(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def require(*programs):
    if missing := ", ".join(program for program in programs if not shutil.which(program)):
        unavailable(missing)


def unavailable(need):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {need}")


@contextmanager
def started(command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def in_background(work, *arguments):
    with ThreadPoolExecutor() as pool:
        outcome = pool.submit(work, *arguments)
        yield
        outcome.result()
