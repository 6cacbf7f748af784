"""What the timed jobs work on. No model was trained or tuned on any of it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.editing.material import RATE, read
from bridge.protocol import Message, Value
from bridge.settings import Settings
from models.drafting import draft_melody
from models.hearing import hear
from models.lyrics.sheet import read_sheet
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.music.midi import Score, parse_midi
from models.music.timeline import Tempo, Timeline
from models.songs.take import Take

OPERATIONS = ("draft", "words", "sing", "edit", "separate", "compose", "export")
BPM = 96
SUNG_FROM = 40  # seconds into the song


@dataclass
class Material:
    data: Path
    accompaniments: Path
    song: Path
    singer: Path
    scratch: Path

    @cached_property
    def settings(self) -> Settings:
        return Settings(self.scratch.resolve() / "home")

    @cached_property
    def bar_counts(self) -> dict[Path, int]:
        scores = {path.resolve(): parse_midi(path.read_bytes()) for path in sorted(self.accompaniments.glob("*.mid"))}
        return {path: len(score.timeline.bars(score.end)) for path, score in scores.items()}

    @cached_property
    def mix(self) -> Floats:
        return read(self.song)

    @cached_property
    def stem(self) -> Floats:
        return np.concatenate([read(path) for path in sorted(self.singer.iterdir())])

    def files_of(self, bars: int) -> list[Path]:
        return [path for path, count in self.bar_counts.items() if count > bars]

    def lyrics(self, lines: int, variant: int = 0) -> str:
        sheets = [path.read_text(encoding="utf-8") for path in sorted(self.data.glob("jamendolyrics-cc/*.txt"))]
        rows = cycle(filter(str.strip, "\n".join(sheets).splitlines()))
        return "\n".join(islice(rows, variant * lines, (variant + 1) * lines))

    def melody(self, bars: int, variant: int = 0) -> Take:
        """Real lyrics, a line to two bars, on a tune that does not repeat."""
        heard = hear(Score(Timeline((Tempo(0, 60 / BPM),)), []), (1, bars), chords="C | G | Am | F | Dm | G | Em F | G")
        lines = read_sheet(self.lyrics(bars // 2, variant))
        return draft_melody(MelodyModel.load(), heard, (45, 64), lines, np.random.default_rng([bars, variant]))

    def melody_file(self, bars: int, variant: int = 0) -> Path:
        if not (path := self.scratch / f"melody-{bars}-{variant}.mid").exists():
            path.write_bytes(self.melody(bars, variant).midi())
        return path

    def recording(self, seconds: float, kind: str = "mix") -> Path:
        """The mix or the stem, cut short or repeated."""
        samples, frames = getattr(self, kind), round(seconds * RATE)
        if not (path := self.scratch / f"{kind}-{seconds:g}.wav").exists():
            with soundfile.SoundFile(path, "w", RATE, samples.shape[1], "PCM_16") as file:
                for first in range(0, frames, len(samples)):
                    file.write(samples[: frames - first])
        return path

    def request(self, operation: str, times: int = 1, variant: int = 0) -> Message:
        """`times` the small input. Variants differ, so that a job finds nothing left by the one before."""
        bars, start = 8 * times, SUNG_FROM + 2 * variant
        values: dict[str, Value | Path]
        match operation:
            case "draft":
                files = self.files_of(80)
                asked = "9-16" if times == 1 else f"1-{bars}"
                values = {"accompaniment": files[variant % len(files)], "bars": asked, "seed": variant}
            case "words":
                values = {"melody": self.melody_file(bars, variant), "seed": variant}
            case "sing" | "export":
                values = {"melody": self.melody_file(bars, variant)}
            case "edit":
                values = {"audio": self.recording(180 * times), "start": start, "end": start + 8 * times, "seed": 0}
                values["lyrics_text"] = self.lyrics(2 * times, variant)
            case "separate":
                values = {"audio": self.recording(30 * times)}
            case _:
                values = {"lyrics_text": self.lyrics(4 * times, variant), "seed": variant}
        return Message(operation, {name: str(value) for name, value in values.items()})
