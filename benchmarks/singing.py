"""Whether each voice is understood, in tune and in time, line by line, beside Festival's singing mode."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
import soundfile
import soxr

from benchmarks import festival
from benchmarks.intonation import cents_off, detector_errors, vowel_delays
from benchmarks.lyrics import THEMES
from benchmarks.melody import VOICE
from benchmarks.transcripts import RATE, Listener, phoneme_error_rate
from benchmarks.windows import arguments, recordings, windows
from bridge.settings import DEFAULT_LYRICS_MODEL
from models.drafting import draft_melody
from models.hearing import Heard
from models.lyrics.setting import SetLine, SetWord
from models.lyrics.sheet import read_sheet
from models.lyrics.writer import Wish
from models.music.grid import Floats
from models.music.midi import Track
from models.music.notes import Note
from models.music.timeline import Tempo, Timeline
from models.preview.band import Excerpt
from models.preview.mix import Backing
from models.singer.memory import PhraseMemory
from models.singer.performance import Delivery
from models.singer.voices import SHIPPED, find_voice
from models.singing import sing
from models.songs.wording import write_words
from models.warm import WarmModels

SESSION_RATE = 48_000
TAKES = 14  # of each kind
MARGIN = 0.5  # seconds kept around a line
OCTAVES = {"high": 0, "low": -12}


@dataclass(frozen=True)
class Case:
    line: SetLine
    timeline: Timeline
    heard: Heard
    source: str  # of the words

    @property
    def text(self) -> str:
        return " ".join(word.text for word, _ in self.line)

    @property
    def notes(self) -> list[Note]:
        return [note for _, syllables in self.line for notes in syllables for note in notes]

    def with_notes(self, change: Callable[[Note], Note]) -> "Case":
        return replace(self, line=[SetWord(w, [list(map(change, notes)) for notes in own]) for w, own in self.line])

    def transposed(self, semitones: int) -> "Case":
        return self.with_notes(lambda note: replace(note, pitch=note.pitch + semitones))

    def in_sixteenths_at_160(self) -> "Case":
        starts = {note: 4 + index / 4 for index, note in enumerate(self.notes)}
        quick = self.with_notes(lambda note: replace(note, start=starts[note], end=starts[note] + 0.25))
        return replace(quick, timeline=Timeline((Tempo(0, 60 / 160),)))


def cases(data: Path, split: str, seed: int) -> Iterator[Case]:
    """Drafts over the piano parts of different songs: with written words, and for the test with real lyrics too."""
    models, chance = WarmModels(), np.random.default_rng(seed)
    writer = models.writer(DEFAULT_LYRICS_MODEL, lambda: None)
    sheets = (read_sheet(path.read_text(encoding="utf-8")) for path in sorted(data.glob("jamendolyrics-cc/*.txt")))
    real = list({line.text: line for sheet in sheets for line in sheet}.values()) if split == "test" else []
    songs = {recording.folder.name: recording for recording in recordings(data, split)}
    one_a_song = list({window.song.name: window for window in windows(data, split)}.values())
    for index, window in enumerate(one_a_song[: 2 * TAKES]):
        piano = Track("Piano", 0, notes=songs[window.song.name].performance()["PIANO"])
        heard = Heard(window.song.accompaniment, window.bars, 480, [], [], [piano])
        lyrics = real[index // 2 :: TAKES][:4] if index % 2 else []
        take = draft_melody(models.melody(), heard, VOICE, lyrics, chance)
        if not lyrics:
            take = write_words(writer, take, Wish(THEMES[split][index // 2 % 10], "AABB", 1), chance)
        yield from (Case(line, take.timeline, heard, "real" if lyrics else "written") for line in take.setting())


class Bench:
    def __init__(self, folder: Path, show: bool) -> None:
        self.folder, self.show, self.listener = folder, show, Listener()
        self.audio = folder / "voice.wav"

    def clip(self, case: Case, voice: str, mixed: bool = False) -> tuple[Floats, float]:
        """The line alone, cut from the file that a user would get, with the second at which the cut starts."""
        delivery = Delivery(find_voice(voice, self.folder, print), SESSION_RATE)
        sing([case.line], case.timeline, delivery, PhraseMemory(self.folder / "phrases"), self.audio)
        path, origin = self.audio, 0.0
        if mixed:
            path, origin = self.folder / "preview.wav", Excerpt.of(case.heard).start
            with closing(Backing(case.heard, SESSION_RATE, None, lambda _: None)) as backing:
                backing.mix(self.audio, path, lambda _: None)
        start = max(case.timeline.seconds(case.notes[0].start) - MARGIN, origin)
        end = case.timeline.seconds(case.notes[-1].end) + MARGIN
        first, stop = (round((second - origin) * SESSION_RATE) for second in (start, end))
        samples, _ = soundfile.read(path, start=first, stop=stop, always_2d=True)
        return soxr.resample(samples.mean(axis=1), SESSION_RATE, RATE), start

    def voice(self, title: str, sung: Sequence[Case], voice: str, mixed: bool = False) -> None:
        clips = [self.clip(case, voice, mixed) for case in sung]
        figures = self.understood(sung, [samples for samples, _ in clips])
        if not mixed:
            measured = [
                (x, RATE, case.line, case.timeline, start) for case, (x, start) in zip(sung, clips, strict=True)
            ]
            cents = np.array([off for inputs in measured for off in cents_off(*inputs)])
            delays = 1000 * np.concatenate([vowel_delays(*inputs) for inputs in measured])
            figures += f"; {np.mean(cents <= 25):.1%} of {len(cents)} notes within 25 cents"
            figures += f"; {len(delays)} vowels, median {np.median(np.abs(delays)):.0f} ms from their notes"
        print(f"{voice}, {title}: {figures}", flush=True)

    def festival(self, title: str, sung: Sequence[Case]) -> None:
        """It crashes on some high lines. Those are left out, in its favour."""
        clips, managed = [], []
        for case in sung:
            festival.write_song([case.line], case.timeline, self.folder / "song.xml")
            with suppress(CalledProcessError):
                festival.sing(self.folder / "song.xml", self.audio)
                clips.append(soxr.resample(*soundfile.read(self.audio), RATE))
                managed.append(case)
        print(f"Festival, {title}: {self.understood(managed, clips)}", flush=True)

    def understood(self, sung: Sequence[Case], clips: Sequence[Floats]) -> str:
        heard = list(zip(sung, self.listener.transcribe(clips), strict=True))

        def rate(*sources: str, capped: bool = False) -> float:
            lyrics, texts = zip(*((case.text, text) for case, text in heard if case.source in sources), strict=True)
            return phoneme_error_rate(lyrics, texts, capped)

        for case, text in heard:
            if self.show and phoneme_error_rate([case.text], [text]):
                print(f"    {case.text} |{text}")
        sources = sorted({case.source for case in sung})
        parts = ", ".join(f"{source} {rate(source):.1%}" for source in sources)
        return f"PER {rate(*sources):.1%} on {len(sung)} lines ({parts}, capped {rate(*sources, capped=True):.1%})"


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--singing", type=Path, help="labelled real singing, to check the vowel detector on")
    parser.add_argument("--show", action="store_true", help="print every line that was misheard")
    options = parser.parse_args()
    if options.singing:
        errors = 1000 * np.abs(detector_errors(options.singing))
        print(f"vowel detector: median {np.median(errors):.0f} ms from {len(errors)} labelled starts")
    drafted = list(cases(options.data, options.split, options.seed))
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.show)
        for voice, shift in OCTAVES.items():
            sung, own = [case.transposed(shift) for case in drafted], SHIPPED[voice].pitches
            bench.voice("alone", sung, voice)
            bench.voice("in the preview", sung, voice, mixed=True)
            bench.festival(f"in the {voice} voice's octave", sung)
            half = sung[::2]
            lowest = [case.transposed(own[0] - min(note.pitch for note in case.notes)) for case in half]
            bench.voice("from its lowest note", lowest, voice)
            highest = [case.transposed(own[-1] - max(note.pitch for note in case.notes)) for case in half]
            bench.voice("up to its highest note", highest, voice)
            bench.voice("sixteenths at 160 BPM", [case.in_sixteenths_at_160() for case in half], voice)


if __name__ == "__main__":
    main()
