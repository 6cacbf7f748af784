"""Each task, run as a request is, and measured in the file that a user would get."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import librosa
import numpy as np
import soundfile

from benchmarks.editing import measures
from benchmarks.editing.material import RATE, RAVDESS_LINES, NewWords, in_split, read, sung_regions, tracks
from benchmarks.editing.measures import cut, lufs
from benchmarks.transcripts import Listener, phoneme_error_rate
from bridge.protocol import Message
from bridge.requests.audio import EditRequest
from bridge.settings import Settings
from bridge.work.runner import run
from models.music.grid import Floats

INFILL_SECONDS = 8


@dataclass
class Tally:
    figures: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    clips: dict[str, list[tuple[str, Floats]]] = field(default_factory=lambda: defaultdict(list))

    def add(self, name: str, *values: float) -> None:
        self.figures[name] += values

    def joins(self, old: Floats, new: Floats, start: float, end: float) -> None:
        self.add("seam percentile", *measures.seams(old, new, start, end))
        self.add("seam percentile, unedited", *measures.seams(old, old, start, end))
        self.add("loudness change, LU", abs(lufs(cut(new, start, end)) - lufs(cut(old, start, end))))


@dataclass
class Bench:
    data: Path
    ravdess: Path
    songs: Path
    music: Path
    split: str
    folder: Path
    show: bool
    engine: str
    chance: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    @cached_property
    def words(self) -> NewWords:
        return NewWords(self.data, self.songs, self.split)

    @cached_property
    def listener(self) -> Listener:
        return Listener()

    def edit(self, tally: Tally, old: Floats, start: float, end: float, source: str, **options: object) -> Floats:
        """The source is left to be guessed. A refusal is counted, and scored as the unedited audio."""
        soundfile.write(path := self.folder / "in.wav", old, RATE, "FLOAT")
        replies: list[Message] = []
        request = {"audio": path, "start": start, "end": end, "seed": 0, "out": self.folder, **options}
        began = time.perf_counter()
        final = run(EditRequest.parse(request | {"engine": self.engine}), Settings(self.folder), replies.append)
        tally.add("seconds", time.perf_counter() - began)
        tally.add("refused", final.kind == "error")
        if final.kind == "error":
            print(f"  refused: {final.values['text']}")
            return old
        tally.add("source guessed rightly", final.values["source"] == source)
        take = Path(str(next(reply for reply in replies if reply.kind == "take").values["audio"]))
        new = read(take)
        take.unlink()
        return new

    def report(self, title: str, tally: Tally) -> None:
        print(title)
        for name, values in tally.figures.items():
            spread = f"median {np.median(values):.3f}, {min(values):.2f} to {max(values):.2f}, n={len(values)}"
            print(f"  {name}: {np.mean(values):.3f} ({spread})", flush=True)
        for name, pairs in tally.clips.items():
            lyrics, heard = [text for text, _ in pairs], self.listener.transcribe([clip for _, clip in pairs])
            rates = (phoneme_error_rate(lyrics, heard, capped) for capped in (False, True))
            print("  {}: {:.1%} ({:.1%} with each line capped, n={})".format(name, *rates, len(pairs)), flush=True)
            for pair in zip(lyrics, heard, strict=True) if self.show else ():
                print("    {} -> {}".format(*pair))

    def stem(self, other_line: bool = False, stock: bool = False, **options: object) -> Tally:
        tally = Tally()
        for track in tracks(self.ravdess, self.split, 6 if self.split == "validation" else 3, self.chance):
            own = track.clip.name.split("-")[4]
            old_line, other = RAVDESS_LINES[own], RAVDESS_LINES["01" if own == "02" else "02"]
            line = other if other_line else self.words.like(old_line, self.chance)
            options |= {"voice": ("high", "low")[int(track.clip.stem[-2:]) % 2]} if stock else {}
            whole = self.edit(tally, track.samples, track.start, track.end, "vocal", lyrics_text=line, **options)
            old, new = (cut(each, track.start, track.end) for each in (track.samples, whole))
            tally.clips["PER"].append((line, measures.speech(new)))
            tally.add("likeness", measures.likeness(new, track.others))
            tally.add("likeness, unedited", measures.likeness(old, track.others))
            if stock:  # about the most that any vocoder could keep
                tally.add(
                    "likeness, unedited but through WORLD", measures.likeness(measures.vocoded(old), track.others)
                )
            if "new_tune" not in options:
                tally.add("cents from the old pitch, median of a line", np.median(measures.cents_apart(old, new)))
            tally.joins(track.samples, whole, track.start, track.end)
        return tally

    def song(self, **options: object) -> Tally:
        tally = Tally()
        for folder in in_split((path.parent for path in self.songs.glob("*/song.txt")), self.split):
            song = read(next(folder.glob("audio.*")))
            for old in sung_regions(folder / "song.txt", 12 if self.split == "validation" else 4):
                line = self.words.like(old.text, self.chance)
                whole = self.edit(tally, song, old.start, old.end, "mix", lyrics_text=line, **options)
                tally.clips["PER"].append((line, measures.speech(cut(whole, old.start, old.end))))
                tally.clips["PER, unedited"].append((old.text, measures.speech(cut(song, old.start, old.end))))
                tally.joins(song, whole, old.start, old.end)
        return tally

    def known_stems(self) -> Tally:
        """The voice and the music are equally loud in the region."""
        tally, pieces = Tally(), self._instrumentals()
        for track in tracks(self.ravdess, self.split, 3, self.chance):
            span, voice = (track.start, track.end), np.repeat(track.samples, 2, axis=1)
            music = read(pieces[self.chance.integers(len(pieces))])[30 * RATE :][: len(voice), [0, -1]]
            voice, music = (part * 10 ** ((-23 - lufs(cut(part, *span))) / 20) for part in (voice, music))
            line = self.words.like(RAVDESS_LINES[track.clip.name.split("-")[4]], self.chance)
            whole = self.edit(tally, voice + music, *span, "mix", lyrics_text=line)
            new, parts = cut(whole, *span), np.stack([cut(music, *span), cut(voice, *span)], axis=-1)
            gains = np.linalg.lstsq(parts.reshape(-1, 2), new.ravel())[0]
            tally.add("backing, dB", 20 * np.log10(abs(gains[0])))
            tally.add("backing within 1 dB", abs(tally.figures["backing, dB"][-1]) <= 1)
            tally.add("old vocal, dB", 20 * np.log10(abs(gains[1])))
            tally.add("new vocal against the old, dB", lufs(new - parts @ gains) - lufs(parts[..., 1]))
            tally.clips["PER"].append((line, measures.speech(new)))
            tally.joins(voice + music, whole, *span)
        return tally

    def infill(self, change: str = "both") -> Tally:
        """The baseline loops the four bars before the region, by librosa's beats."""
        tally = Tally()
        for folder in in_split((path.parent for path in self.songs.glob("*/song.txt")), self.split):
            song = read(next(folder.glob("audio.*")))
            bpm, beats = librosa.beat.beat_track(y=song.mean(axis=1), sr=RATE, units="samples")
            for share in np.linspace(0.25, 0.75, 8 if self.split == "validation" else 3):
                beat = int(share * len(beats))
                first, count = beats[beat], INFILL_SECONDS * RATE
                span, blanked, looped = (first / RATE, (first + count) / RATE), song.copy(), song.copy()
                blanked[first : first + count] = 0
                looped[first : first + count] = np.resize(song[beats[beat - 16] : first], (count, song.shape[1]))
                words = {"lyrics_text": "\n".join(self.words.like("la " * 8, self.chance) for _ in range(2))}
                given = blanked if change == "both" else song
                whole = self.edit(tally, given, *span, "mix", change=change, **words if change == "both" else {})
                for name, new in (("", whole), (", looped", looped)):
                    tally.add(f"chroma likeness{name}", measures.chroma_likeness(cut(song, *span), cut(new, *span)))
                    tally.add(f"beat error{name}, ms", 1000 * measures.beat_error(song, new, *span, bpm))
                tally.add(
                    "nearer in chroma",
                    tally.figures["chroma likeness"][-1] > tally.figures["chroma likeness, looped"][-1],
                )
                tally.joins(song, whole, *span)
        return tally

    def new_vocal(self) -> Tally:
        tally = Tally()
        for path in self._instrumentals()[:20]:
            music, line = read(path)[: 60 * RATE], self.words.like("la " * 8, self.chance)
            whole = self.edit(tally, music, 30, 36, "accompaniment", lyrics_text=line)
            tally.clips["PER"].append((line, measures.speech(cut(whole, 30, 36))))
            tally.joins(music, whole, 30, 36)
        return tally

    def _instrumentals(self) -> list[Path]:
        pieces = [path for path in sorted(self.music.rglob("*.ogg")) if soundfile.info(path).duration > 70]
        return list(np.random.default_rng(0).permutation(pieces)[self.split == "test" :: 2])


PARTS: dict[str, tuple[str, Callable[[Bench], Tally]]] = {
    "stem": ("All words new, on a stem", Bench.stem),
    "stock": ("The same in a stock voice", lambda bench: bench.stem(stock=True)),
    "swap": ("Two words of six new, on a stem", lambda bench: bench.stem(other_line=True)),
    "tune": ("New words and a new tune, on a stem", lambda bench: bench.stem(new_tune=True)),
    "song": ("All words new, in a finished song", Bench.song),
    "known": ("All words new, in a mix of known stems", Bench.known_stems),
    "infill": ("A blank filled, in a finished song", Bench.infill),
    "backing": ("The backing replaced, in a finished song", lambda bench: bench.infill("accompaniment")),
    "vocal": ("A vocal added to instrumental music", Bench.new_vocal),
}
