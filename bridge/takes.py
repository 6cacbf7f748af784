"""The jobs that make takes. Every take's notes are sent first, since they are ready long before any words."""

import secrets
from collections.abc import Sequence
from functools import cache

import numpy as np

from bridge.inputs import read_lyrics, read_score
from bridge.library import JobFolder
from bridge.protocol import Message, Value
from bridge.reporting import Reporter, hear_and_report
from bridge.requests import DraftRequest, TakesRequest, WordsRequest
from bridge.settings import Settings
from models.drafting import Take, draft_melody, existing_melody, write_words
from models.errors import blaming
from models.lyrics.sheet import read_sheet
from models.lyrics.words import read_words
from models.lyrics.writer import Wish
from models.warm import WarmModels

_THEMES = (
    "coming home", "a new love", "letting go", "a long night drive", "summer ending", "an old friend",
    "starting over", "the city at dawn", "waiting for someone", "the open sea",
)  # fmt: skip
_NOTES_SHARE = 0.1  # of a job that also writes words

warm_models = cache(WarmModels)


def make_takes(request: TakesRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    """Returns what the final reply reports."""
    job = _Job(request, settings, reporter)
    if isinstance(request, DraftRequest):
        job.draft(request)
    else:
        assert isinstance(request, WordsRequest)
        job.words(request)
    return {"takes": request.takes, "folder": str(job.folder.path), **job.choices}


class _Job:
    folder: JobFolder

    def __init__(self, request: TakesRequest, settings: Settings, reporter: Reporter) -> None:
        self.request, self.settings, self.reporter = request, settings, reporter
        self.models = warm_models(settings.device)
        # Short enough to type again, and to survive a caller that only has 32-bit floats.
        self.seed = secrets.randbelow(1_000_000) if request.seed is None else request.seed
        self.choices: dict[str, Value] = {"seed": self.seed}

    def draft(self, request: DraftRequest) -> None:
        typed = read_lyrics(request)
        lyrics = [] if typed is None else read_sheet(typed)
        heard = hear_and_report(request, self.reporter, [len(line.syllables) for line in lyrics])
        model = self.models.melody(request.melody_model)
        needs_words = not (lyrics or request.no_lyrics)
        self._open(needs_words)
        share = (_NOTES_SHARE if needs_words else 1) / request.takes
        takes = []
        for number in range(1, request.takes + 1):
            progress = self.reporter.part(share * (number - 1), share, f"Writing the melody of take {number}")
            take = draft_melody(model, heard, request.range, lyrics, self._chance(number, "notes"), progress)
            takes.append(take)
            if request.no_lyrics:
                self._announce(number, "notes", self.folder.save(number, take.midi(), None))
                continue
            self._announce(number, "notes", self.folder.save_notes(number, take.midi()))
            if lyrics:
                self._finish(number, take)
        if needs_words:
            self._write_words(takes)

    def words(self, request: WordsRequest) -> None:
        take = existing_melody(read_score(request), request.tracks)
        self._open(needs_words=True)
        self._write_words([take] * request.takes)

    def _open(self, needs_words: bool) -> None:
        if needs_words:
            theme = (self.request.theme or "").strip() or _THEMES[self.seed % len(_THEMES)]
            with blaming("theme"):
                read_words(theme)
            model = self.request.lyrics_model or self.settings.lyrics_model
            self.choices |= {"theme": theme, "rhyme": self.request.rhyme, "lyrics_model": model}
        self.folder = JobFolder(self.settings.takes, self.request, self.choices)

    def _write_words(self, takes: Sequence[Take]) -> None:
        loading = "Loading the lyric model, which is downloaded the first time"
        writer = self.models.writer(
            str(self.choices["lyrics_model"]), lambda: self.reporter.progress(_NOTES_SHARE, loading)
        )
        wish = Wish(str(self.choices["theme"]), self.request.rhyme, self.request.effort)
        share = (1 - _NOTES_SHARE) / len(takes)
        for number, take in enumerate(takes, 1):
            progress = self.reporter.part(
                _NOTES_SHARE + share * (number - 1), share, f"Writing the words of take {number}"
            )
            chance = self._chance(number, "words")
            self._finish(number, write_words(writer, take, wish, chance, progress))

    def _finish(self, number: int, take: Take) -> None:
        self._announce(
            number, "words", self.folder.save(number, take.midi(), "".join(f"{line}\n" for line in take.lines))
        )

    def _announce(self, number: int, stage: str, paths: dict[str, str]) -> None:
        self.reporter.send(Message("take", {"take": number, "stage": stage, **paths}))

    def _chance(self, number: int, stage: str) -> np.random.Generator:
        """Its own stream for each stage of each take, so that take 1 is the same however many follow it."""
        return np.random.default_rng([self.seed, number, *stage.encode()])
