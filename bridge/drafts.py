"""The jobs that write melodies and words. Every take's notes are sent first, since they are ready long before."""

import secrets
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path

import numpy as np

from bridge.inputs import read_lyrics, read_score
from bridge.options import is_audio
from bridge.protocol import Value
from bridge.reporting import Reporter, hear_and_report
from bridge.requests import DraftRequest, Takes, Theme, WordsRequest, WritingRequest
from bridge.settings import Settings
from bridge.takes import TakesJob
from models.drafting import Take, draft_melody, existing_melody, write_words
from models.errors import blaming
from models.files import write_atomically
from models.hearing import Heard
from models.lyrics.words import read_words
from models.lyrics.writer import Wish
from models.melody.passage import PICKUP
from models.music.grid import TICKS
from models.preview.mix import Backing, Player
from models.preview.picture import picture
from models.preview.soundfont import SoundFont
from models.singing import check_length
from models.warm import WarmModels

_THEMES = (
    "coming home", "a new love", "letting go", "a long night drive", "summer ending", "an old friend",
    "starting over", "the city at dawn", "waiting for someone", "the open sea",
)  # fmt: skip
_EFFORTS = {"notes": 1, "words": 8, "voice": 1.5, "mix": 0.5}  # how long each stage takes, roughly
LOADING = "Loading the lyric model, which is downloaded the first time"
_SILENTLY = "add --no-sing"

warm_models = cache(WarmModels)


def write_takes(request: WritingRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Returns what the final reply reports."""
    with ExitStack() as cleanup:
        job = _Job(request, settings, reporter, cleanup)
        if isinstance(request, DraftRequest):
            job.draft(request)
        else:
            assert isinstance(request, WordsRequest)
            job.words(request)
    return job.summary()


def seed_of(request: Takes) -> int:
    # Short enough to type again, and to survive a caller that only has 32-bit floats.
    return secrets.randbelow(1_000_000) if request.seed is None else request.seed


def theme_of(request: Theme, seed: int) -> str:
    theme = (request.theme or "").strip() or _THEMES[seed % len(_THEMES)]
    with blaming("theme"):
        read_words(theme)
    return theme


class _Job(TakesJob):
    request: WritingRequest

    def __init__(self, request: WritingRequest, settings: Settings, reporter: Reporter, cleanup: ExitStack) -> None:
        self.seed = seed_of(request)
        super().__init__(request, settings, reporter, self.seed)
        self.models, self.cleanup = warm_models(settings.device), cleanup
        self.heard: Heard | None = None
        # A DAW plays the accompaniment itself.
        self.previews = isinstance(request, DraftRequest) and not request.selection
        self.player: Player | None = None
        self.backing: Backing | None = None

    def draft(self, request: DraftRequest) -> None:
        lyrics = read_lyrics(request)
        heard = self.heard = hear_and_report(request, self.reporter, [len(line.syllables) for line in lyrics])
        model = self.models.melody(request.melody_model)
        if not request.no_sing:
            check_length(heard.accompaniment.timeline, heard.bars[-1].end, "bars", _SILENTLY)
            self.player = self._player(request) if self.previews else None
        needs_words = not (lyrics or request.no_lyrics)
        self.expect_notes(heard.accompaniment.timeline, heard.bars[0].start, heard.bars[-1].end, PICKUP / TICKS)
        self._prepare(range(request.range[0], request.range[1] + 1), needs_words)
        takes = []
        for number in range(1, request.takes + 1):
            progress = self._stage("notes", f"Writing the melody of take {number}")
            takes.append(draft_melody(model, heard, request.range, lyrics, self._chance(number, "notes"), progress))
            if request.no_lyrics:
                self._save(number, "notes", takes[-1])
            else:
                self.announce(number, "notes", self.folder.save_notes(number, takes[-1].midi()))
        self._finish(takes, needs_words)

    def words(self, request: WordsRequest) -> None:
        take = existing_melody(read_score(request), request.tracks)
        if not request.no_sing:
            check_length(take.timeline, take.notes[-1].end, request.subject, _SILENTLY)
        self.expect_notes(take.timeline, take.notes[0].start, take.notes[-1].end)
        self._prepare([note.pitch for note in take.notes], needs_words=True)
        self._finish([take] * request.takes, needs_words=True)

    def _player(self, request: DraftRequest) -> Player | None:
        if request.file and is_audio(request.file):
            from models.preview.recorded import play_recording  # SciPy is slow to import

            return partial(play_recording, request.file, request.sample_rate)
        font = request.soundfont or self.settings.soundfont
        return SoundFont(Path(font), request.sample_rate).play if font else None

    def _prepare(self, pitches: Sequence[int], needs_words: bool) -> None:
        """Settle what the request left open. Whatever is refused here leaves no folder behind."""
        stages = {"notes": self.heard, "words": needs_words, "voice": not self.request.no_sing}
        stages["mix"] = stages["voice"] and self.previews
        self._effort, self._spent = self.request.takes * sum(_EFFORTS[s] for s, runs in stages.items() if runs), 0.0
        if needs_words:
            theme = theme_of(self.request, self.seed)
            model = self.request.lyrics_model or self.settings.lyrics_model
            self.choices |= {"theme": theme, "rhyme": self.request.rhyme, "lyrics_model": model}
        if not self.request.no_sing:
            self.choose_voice(pitches)
        self.open()

    def _finish(self, takes: Sequence[Take], needs_words: bool) -> None:
        """One take at a time, so that the first can be heard while the rest are made."""
        for number, take in enumerate(takes, 1):
            take = self._worded(number, take) if needs_words else take
            if take.lines:
                self._save(number, "words", take)
            if not self.request.no_sing:
                # With the seed that `sing` starts from, so that it can keep this take's lines.
                self.sing(number, take.setting(), take.timeline, 0, self._stage("voice", f"Singing take {number}"))
                if self.heard and self.previews:
                    self._preview(number, self.heard)
                self.announce(number, "voice", self.folder.publish(number))
            self.hand_to_daw(number, take.setting(), with_notes=True)

    def _worded(self, number: int, take: Take) -> Take:
        writer = self.models.writer(
            str(self.choices["lyrics_model"]), lambda: self.reporter.progress(self._spent / self._effort, LOADING)
        )
        wish = Wish(str(self.choices["theme"]), self.request.rhyme, self.request.effort)
        progress = self._stage("words", f"Writing the words of take {number}")
        return write_words(writer, take, wish, self._chance(number, "words"), progress)

    def _save(self, number: int, stage: str, take: Take) -> None:
        if take.lines:
            write_atomically(self.folder.file(number, "text"), "".join(f"{line}\n" for line in take.lines).encode())
        chords = self.heard.accompaniment if self.heard else None
        write_atomically(self.folder.file(number, "picture"), picture(take.notes, take.timeline, chords))
        write_atomically(self.folder.file(number, "midi"), take.midi())
        self.announce(number, stage, self.folder.publish(number))

    def _preview(self, number: int, heard: Heard) -> None:
        progress = self._stage("mix", f"Mixing the preview of take {number}")
        if not self.backing:
            backing = Backing(heard, self.request.sample_rate, self.player, lambda _: progress(0))
            self.backing = self.cleanup.enter_context(closing(backing))
        self.backing.mix(self.folder.file(number, "audio"), self.folder.file(number, "preview"), progress)

    def _stage(self, name: str, text: str) -> Callable[[float], None]:
        """A way to report on the next stage of the work."""
        start, self._spent = self._spent, self._spent + _EFFORTS[name]
        return self.reporter.part(start / self._effort, _EFFORTS[name] / self._effort, text)

    def _chance(self, number: int, stage: str) -> np.random.Generator:
        """Its own stream for each stage of each take, so that take 1 is the same however many follow it."""
        return np.random.default_rng([self.seed, number, *stage.encode()])
