"""What the jobs that write melodies and words share. Every take's notes are sent first, since they are ready first."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from bridge.protocol import Value
from bridge.requests.notes import Composing, GuideRequest, OwnSounds, Theme, WritingRequest
from bridge.requests.options import is_audio
from bridge.settings import Settings
from bridge.work.exports import save_formats
from bridge.work.reporting import Reporter
from bridge.work.takes import TakesJob, seed_of
from models.errors import blaming
from models.files import write_atomically
from models.hearing import Heard
from models.lyrics.english import check_english
from models.lyrics.words import read_words
from models.lyrics.writer import Wish
from models.melody.brief import Character
from models.melody.composer import Composer
from models.melody.passage import STYLES
from models.music.timeline import Timeline
from models.preview.mix import Backing, Player
from models.preview.picture import picture
from models.preview.players import player_of
from models.recording import Piece
from models.singing import check_length
from models.songs.filling import Filler
from models.songs.memo import Memo
from models.songs.take import Take
from models.songs.wording import write_together
from models.warm import warm_models

_THEMES = (
    "coming home", "a new love", "letting go", "a long night drive", "summer ending", "an old friend",
    "starting over", "the city at dawn", "waiting for someone", "the open sea",
)  # fmt: skip
_EFFORTS = {"notes": 1, "words": 8, "voice": 1.5, "mix": 0.5}  # how long each stage takes, roughly
_WORDED_AT_ONCE = 3  # takes
LOADING = "Loading the lyric model, which is downloaded the first time"


Asked = TypeVar("Asked", bound=GuideRequest)


def character_of(request: Composing) -> Character:
    return Character(STYLES[request.style], request.density, request.syncopation, request.adventurousness)


def wish_of(request: Theme, seed: int, title: str | None = None, subject: str = "") -> Wish:
    """`subject` is what any words that are kept are about."""
    texts = {"theme": (request.theme or "").strip(), "title": (title or "").strip(), "avoid": " ".join(request.avoid)}
    words = {}
    for option, text in texts.items():
        with blaming(option):
            words[option] = read_words(text)
            check_english(words[option])
    theme = texts["theme"] or subject or texts["title"] or _THEMES[seed % len(_THEMES)]
    avoid = [word.text for word in words["avoid"]]
    return Wish(theme, request.rhyme, request.effort, avoid, texts["title"] * bool(words["title"]))


class WritingJob(TakesJob):
    request: GuideRequest

    def __init__(self, request: GuideRequest, settings: Settings, reporter: Reporter, cleanup: ExitStack) -> None:
        self.seed = seed_of(request)
        super().__init__(request, settings, reporter, self.seed)
        self.models, self.cleanup = warm_models(settings.device), cleanup
        self.heard: Heard | None = None
        self.wish: Wish | None = None
        self.subject = ""  # what the words that are kept are about
        self.to_word: Sequence[range] | None = None  # the ticks that are to get words, if not all
        self.beside: list[Path] = []  # other voices for the preview
        self._player: Player | None = None
        self._backing: Backing | None = None
        self._working: Callable[[float], None] = lambda fraction: None

    @property
    def previews(self) -> bool:
        """A DAW plays the accompaniment itself."""
        return isinstance(self.request, OwnSounds) and not (self.request.selection or self.request.no_sing)

    def filler(self, request: Composing, heard: Heard, voice: tuple[int, int]) -> Filler:
        model, chance = self.models.melody(request.melody_model), self.chance(0, "notes")
        composer = Composer(model, heard.accompaniment, chance, self.request.takes, lambda: self._working(0))
        return Filler(composer, voice, character_of(request))

    def chance(self, number: int, stage: str) -> np.random.Generator:
        """Its own stream for each stage of each take, so that a take is the same however many follow it."""
        return np.random.default_rng([self.seed, number, *stage.encode()])

    def run(self, takes: Iterator[Take], pitches: Sequence[int], needs_words: bool, has_new_notes: bool = True) -> None:
        """Whatever is refused before the first take's notes are ready leaves no folder behind."""
        self._prepare(pitches, needs_words, has_new_notes)
        drafted = []
        for number in range(1, self.request.takes + 1):
            if has_new_notes:
                self._working = self._stage("notes", f"Writing the melody of take {number}")
            drafted.append(take := next(takes))
            if number == 1:
                self.open()
            if has_new_notes and not (needs_words or take.lines):
                self._save(number, "notes", take)
            elif has_new_notes:
                self.announce(number, "notes", self.folder.save_notes(number, self._midi(take)))
        # The first alone, so that it can be heard while the rest are made.
        numbers = range(1, len(drafted) + 1)
        for group in (numbers[:1], *(numbers[n : n + _WORDED_AT_ONCE] for n in numbers[:-1:_WORDED_AT_ONCE])):
            own = [drafted[number - 1] for number in group]
            for number, take in zip(group, self._worded(group, own, self.wish) if self.wish else own, strict=True):
                self._finish(number, take)

    def check_length(self, timeline: Timeline, end: float) -> None:
        if not self.request.no_sing:
            option = "bars" if self.request.subject == "accompaniment" else self.request.subject
            check_length(timeline, end, option, "add --no-sing")

    def _prepare(self, pitches: Sequence[int], needs_words: bool, has_new_notes: bool) -> None:
        """Settle what the request left open."""
        request = self.request
        stages = {"notes": has_new_notes, "words": needs_words, "voice": not request.no_sing, "mix": self.previews}
        self._effort, self._spent = request.takes * sum(_EFFORTS[s] for s, runs in stages.items() if runs) or 1, 0.0
        if needs_words and isinstance(request, WritingRequest):
            self.wish = wish_of(request, self.seed, request.title, self.subject)
            model = request.lyrics_model or self.settings.lyrics_model
            self.choices |= {"theme": self.wish.theme, "rhyme": request.rhyme, "lyrics_model": model}
        if not request.no_sing:
            self.choose_voice(pitches)
        if self.previews and isinstance(request, OwnSounds):
            font, path = request.soundfont or self.settings.soundfont, getattr(request, "accompaniment", None)
            self._player = player_of(font, request.sample_rate, [Piece([path])] if path and is_audio(path) else [])

    def _finish(self, number: int, take: Take) -> None:
        if take.lines:
            self._save(number, "words", take)
        if not self.request.no_sing:
            # With the seed that `sing` starts from, so that it can keep this take's lines.
            self.sing(number, take.setting(), take.timeline, 0, self._stage("voice", f"Singing take {number}"))
            if self.heard and self.previews:
                self._preview(number, self.heard)
            self.announce(number, "voice", self.folder.publish(number))
        self.hand_to_daw(number, take.setting(), with_notes=True)

    def _worded(self, numbers: range, takes: list[Take], wish: Wish) -> list[Take]:
        writer = self.models.writer(
            str(self.choices["lyrics_model"]), lambda: self.reporter.progress(self._spent / self._effort, LOADING)
        )
        named = f"take {numbers[0]}" if len(numbers) == 1 else f"takes {numbers[0]} to {numbers[-1]}"
        progress = self._stage("words", f"Writing the words of {named}", len(numbers))
        takes = write_together(writer, takes, wish, [self.chance(n, "words") for n in numbers], progress, self.to_word)
        used = [word for take in takes for word in {row.word.text.lower() for row in take.rows if row.word}]
        self.wish = replace(wish, worn=[*wish.worn, *used])
        return takes

    def _save(self, number: int, stage: str, take: Take) -> None:
        folder, heard = self.folder, self.heard
        if take.lines:
            write_atomically(folder.file(number, "text"), "".join(f"{line}\n" for line in take.lines).encode())
        chords = heard.accompaniment if heard else None
        write_atomically(folder.file(number, "picture"), picture(take.notes, take.timeline, chords, take.sections))
        save_formats(folder, number, self.request.formats, take, heard, self.wish.title if self.wish else None)
        write_atomically(folder.file(number, "midi"), self._midi(take))
        self.announce(number, stage, folder.publish(number))

    def _midi(self, take: Take) -> bytes:
        memo = Memo.of(take, self.heard, self.wish.theme if self.wish else self.subject)
        return take.midi(memo.model_dump_json().encode())

    def _preview(self, number: int, heard: Heard) -> None:
        progress = self._stage("mix", f"Mixing the preview of take {number}")
        if not self._backing:
            backing = Backing(heard, self.request.sample_rate, self._player, lambda _: progress(0))
            self._backing = self.cleanup.enter_context(closing(backing))
        vocals = [self.folder.file(number, "audio"), *self.beside]
        self._backing.mix(vocals, self.folder.file(number, "preview"), progress)

    def _stage(self, name: str, text: str, takes: int = 1) -> Callable[[float], None]:
        """A way to report on the next stage of the work."""
        start, self._spent = self._spent, self._spent + takes * _EFFORTS[name]
        return self.reporter.part(start / self._effort, (self._spent - start) / self._effort, text)


def writing_job(work: Callable[[Asked, WritingJob], None]) -> Callable[[Asked, Settings, Reporter], dict[str, Value]]:
    """Makes it a job that the runner can call."""

    def run(request: Asked, settings: Settings, reporter: Reporter) -> dict[str, Value]:
        with ExitStack() as cleanup:
            work(request, job := WritingJob(request, settings, reporter, cleanup))
        return job.summary()

    return run
