"""The processes that read takes and audio for the panel, so that it never waits on a job, nor holds up the daemon."""

import asyncio
import importlib
import multiprocessing
import pkgutil
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, Self

from bridge.daemon.worker import become_humble_child
from bridge.settings import Settings
from models.errors import InputError


class Viewer:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._pool = settings, _pool()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    async def __call__(self, name: str, *arguments: object) -> Any:
        """`name` is "module:function" in `views`, which the daemon does not import. It is given the settings first."""
        pool = self._pool
        try:
            return await asyncio.wrap_future(pool.submit(_call, name, self._settings, *arguments))
        except BrokenProcessPool:
            self._pool = _pool() if pool is self._pool else self._pool
            raise InputError("panel", "its helper stopped, perhaps for lack of memory; try again") from None


def _pool() -> ProcessPoolExecutor:
    """Of two, so that a long waveform does not hold up the takes."""
    return ProcessPoolExecutor(2, multiprocessing.get_context("spawn"), _get_ready)


def _get_ready() -> None:
    """Before it takes a call, which the other process might have answered meanwhile."""
    become_humble_child()
    for view in ("files", "reworking", "sources"):
        importlib.import_module(f"bridge.panel.views.{view}")


def _call(name: str, *arguments: object) -> Any:
    return pkgutil.resolve_name(f"bridge.panel.views.{name}")(*arguments)
