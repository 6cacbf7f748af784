"""Where Songbridge keeps its files, and the few choices that outlast a request."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

HOST = "127.0.0.1"
DEFAULT_PORT, SHARE_PORT, PANEL_PORT = 7664, 7665, 7666
DEFAULT_LYRICS_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"


@dataclass(frozen=True)
class Settings:
    home: Path
    lyrics_model: str = DEFAULT_LYRICS_MODEL
    device: str = "auto"
    soundfont: str = ""  # a path
    acestep: str = ""  # a checkpoint, by its name on the hub or its folder

    @classmethod
    def from_environment(cls) -> "Settings":
        home = os.environ.get("SONGBRIDGE_HOME") or user_data_path("songbridge", appauthor=False)
        font = os.environ.get("SONGBRIDGE_SOUNDFONT", "")
        acestep = os.environ.get("SONGBRIDGE_ACESTEP", "")
        folder = Path(acestep).expanduser()
        return cls(
            home=Path(home).expanduser().resolve(),
            lyrics_model=os.environ.get("SONGBRIDGE_LYRICS_MODEL") or DEFAULT_LYRICS_MODEL,
            device=os.environ.get("SONGBRIDGE_DEVICE") or "auto",
            soundfont=font and str(Path(font).expanduser().resolve()),
            acestep=str(folder.resolve()) if acestep and folder.is_dir() else acestep,
        )

    def as_environment(self) -> dict[str, str]:
        """For a child process that should have these settings."""
        return os.environ | {f"SONGBRIDGE_{name.upper()}": str(value) for name, value in vars(self).items()}

    @property
    def takes(self) -> Path:
        return self.home / "takes"

    @property
    def voices(self) -> Path:
        return self.home / "voices"

    @property
    def phrases(self) -> Path:
        """Sung phrases that may be needed again. Nothing is lost if it is deleted."""
        return self.home / "cache" / "phrases"

    @property
    def spool(self) -> Path:
        return self.home / "spool"

    @property
    def daws(self) -> Path:
        """A folder for each DAW, with its last options."""
        return self.home / "daws"

    @property
    def live(self) -> Path:
        return self.home / "live.json"

    @property
    def panel(self) -> Path:
        """The port and the key of the panel's address."""
        return self.home / "panel.json"

    @property
    def studio(self) -> Path:
        """The keys of the machines that are paired with this one."""
        return self.home / "studio"

    @property
    def partner(self) -> Path:
        """The machine that gets the heavy jobs."""
        return self.studio / "partner.json"

    @property
    def log(self) -> Path:
        """What a daemon in the background prints."""
        return self.home / "daemon.log"

    @property
    def lock(self) -> Path:
        return self.home / "daemon.lock"

    @property
    def port_file(self) -> Path:
        """Holds the port of the running daemon, as text, so that any script can read it."""
        return self.home / "port"
