"""Entry point: the models, loaded once and kept."""

import gc
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cache, cached_property, lru_cache
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from models.device import LOADING, choose_device, free_memory
from models.errors import blaming
from models.lyrics.dictionary import entries
from models.lyrics.loading import load_writer
from models.lyrics.writer import LyricWriter
from models.melody.critic import shipped_critic
from models.melody.model import MelodyModel
from models.melody.stepping import calls_of

if TYPE_CHECKING:
    from models.acestep.checkpoint import Checkpoint
    from models.acestep.painter import Painter
    from models.songeditor.system import SongEditor
    from models.transcription.ear import Ear

Engine = TypeVar("Engine")


class WarmModels:
    """The melody model is small enough to be fastest on the CPU; `device` is for the pretrained ones."""

    def __init__(self, device: str = "auto") -> None:
        self._device = device
        self._writer: tuple[str, Future[LyricWriter]] | None = None
        self._engine: tuple[object, Any] | None = None
        entries()

    @cached_property
    def ear(self) -> "Ear":
        from models.transcription.ear import Ear  # those who only draft never need it

        return Ear(choose_device(self._device))

    def melody(self, path: Path | None = None) -> MelodyModel:
        path = path or MelodyModel.shipped
        with blaming("melody_model"):
            return _melody_model(path, path.stat().st_mtime if path.exists() else 0)

    def songeditor(self, folder: Path | None) -> "SongEditor":
        from models.songeditor.system import load_songeditor

        return self._kept(
            "songeditor", folder, lambda: load_songeditor(folder, lambda: self.ear, choose_device(self._device))
        )

    def painter(self, checkpoint: "Checkpoint") -> "Painter":
        with LOADING:
            from models.acestep.painter import Painter

        return self._kept("acestep", checkpoint.folder, lambda: Painter(checkpoint, choose_device(self._device)))

    def _kept(self, name: str, folder: Path | None, load: Callable[[], Engine]) -> Engine:
        """One neural engine at a time, since each may fill the GPU."""
        files = sorted(folder.glob("**/*.safetensors")) if folder else []
        identity = name, folder, [path.stat().st_mtime for path in files]
        if self._engine and self._engine[0] != identity:
            self.release()
        self._engine = self._engine or (identity, load())
        engine: Engine = self._engine[1]
        return engine

    def release(self) -> None:
        self._engine = None
        free_memory()

    def prepare_drafting(self, lyrics_model: str) -> None:
        calls_of(self.melody())
        shipped_critic()
        if not self._writer:  # or a job has already asked for one, which may be another
            self._prepare_writer(lyrics_model)

    def _prepare_writer(self, name: str) -> Future[LyricWriter]:
        """Start loading in the background, unless that is under way or done. A load that failed is tried again."""
        if self._writer and self._writer[0] == name and not (self._writer[1].done() and self._writer[1].exception()):
            return self._writer[1]
        loading: Future[LyricWriter] = Future()
        self._writer = name, loading
        # An executor's thread would keep the process alive until a download had finished.
        Thread(target=self._load_writer, args=(name, loading), daemon=True).start()
        return loading

    def writer(self, name: str, waiting: Callable[[], None]) -> LyricWriter:
        """`waiting` is called several times a second until the model is ready, and may raise to give up."""
        loading = self._prepare_writer(name)
        while not loading.done():
            waiting()
            wait([loading], timeout=0.1)
        return loading.result()

    def _load_writer(self, name: str, loading: Future[LyricWriter]) -> None:
        try:
            writer = load_writer(name, choose_device(self._device))
            # Sweeping the objects of torch, transformers and the dictionary would stall a draft for 200 ms.
            gc.collect()
            gc.freeze()
            loading.set_result(writer)
        except Exception as error:
            loading.set_exception(error)


warm_models = cache(WarmModels)


@lru_cache(maxsize=2)
def _melody_model(path: Path, modified: float) -> MelodyModel:
    return MelodyModel.load(path)
