"""Which engine a request gets, and getting a neural one ready."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bridge.protocol import Message
from bridge.requests.audio import EngineRequest
from bridge.settings import Settings
from bridge.work.reporting import Reporter
from models.acestep.checkpoint import DEFAULT, Checkpoint, Job, is_installed
from models.acestep.fetching import fetch
from models.device import choose_device
from models.errors import InputError
from models.warm import warm_models

if TYPE_CHECKING:
    from models.acestep.painter import Painter
    from models.songeditor.system import SongEditor

_INSTALL = 'add the extra with `pip install ".[acestep]"`'


def choose_engine(
    request: EngineRequest, settings: Settings, reporter: Reporter, jobs: Callable[[], Sequence[Job]], keeps_tune: bool
) -> str:
    """Tells the caller, too. `jobs` gives what ACE-Step would have to do, or raises InputError."""
    name, reason = request.engine, ""
    if name == "auto":
        reason = "only it keeps the tune" if keeps_tune else _against_acestep(request, settings, jobs)
        name, reason = ("stems", reason) if reason else ("acestep", "it is set up")
    reporter.send(Message("engine", {"engine": name} | ({"reason": reason} if reason else {})))
    reporter.notify([f"The {name} engine has no use for --{option}." for option in request.unused_by(name)])
    return name


def _against_acestep(request: EngineRequest, settings: Settings, jobs: Callable[[], Sequence[Job]]) -> str:
    if lack := acestep_lack(settings):
        return f"ACE-Step {lack}"
    if unused := request.unused_by("acestep"):
        return f"ACE-Step cannot follow --{unused[0].replace('_', '-')}"
    try:
        for job in jobs():
            _checkpoint(request, settings).check(job)
    except InputError as error:
        return f"ACE-Step does not suit ({error})"
    return ""


def acestep_lack(settings: Settings) -> str:
    """Why it does not count as set up. Naming a checkpoint is the user's word that the CPU will do."""
    if not is_installed():
        return "is not installed"
    if not settings.acestep and choose_device(settings.device).type == "cpu":
        return "needs a GPU"
    return "" if Checkpoint(settings.acestep or DEFAULT).folder else "has no checkpoint on this machine"


def _checkpoint(request: EngineRequest, settings: Settings) -> Checkpoint:
    return Checkpoint(request.checkpoint or settings.acestep or DEFAULT)


def ready_painter(request: EngineRequest, settings: Settings, reporter: Reporter, jobs: Sequence[Job]) -> "Painter":
    if not is_installed():
        raise InputError("engine", f"acestep is not installed; {_INSTALL}")
    checkpoint = _checkpoint(request, settings)
    for job in jobs:
        checkpoint.check(job)
    fetch(checkpoint, request.download, reporter.part(0, 1, f"Downloading {checkpoint.name}"))
    if choose_device(settings.device).type == "cpu":
        reporter.notify(["ACE-Step is made for a GPU, and will be very slow on this machine."])
    reporter.progress(0, "Loading ACE-Step")
    return warm_models(settings.device).painter(checkpoint)


def ready_songeditor(request: EngineRequest, settings: Settings, reporter: Reporter) -> "SongEditor":
    folder = Path(request.checkpoint) if request.checkpoint else None
    if folder and not folder.is_absolute():
        raise InputError("checkpoint", f"{folder} is not a folder; give the one that `train songeditor` wrote")
    reporter.notify(["The small SongEditor checkpoint knows only Songbridge's own voices and band."] * (not folder))
    return warm_models(settings.device).songeditor(folder)
