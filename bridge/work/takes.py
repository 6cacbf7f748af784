"""What every job that makes takes does: keep a folder, announce each stage and sing. It needs no torch."""

import secrets
from collections.abc import Callable, Sequence

from bridge.daws.clips import Placement
from bridge.library import JobFolder
from bridge.protocol import Message, Value
from bridge.requests.notes import SingRequest, Takes, TakesRequest
from bridge.settings import Settings
from bridge.work.inputs import read_clip_words, read_lyrics, read_score, read_selection
from bridge.work.reporting import Reporter
from models.lyrics.setting import SetLine
from models.lyrics.underlay import underlay
from models.music.timeline import Timeline
from models.music.vocal import VocalPart
from models.singer.memory import PhraseMemory
from models.singer.performance import Delivery
from models.singer.voice import Voice
from models.singer.voices import SHIPPED, find_voice, suited_to
from models.singing import check_length, sing, singable_phrases


def seed_of(request: Takes) -> int:
    # Short enough to type again, and to survive a caller that only has 32-bit floats.
    return secrets.randbelow(1_000_000) if request.seed is None else request.seed


def named_voice(name: str, settings: Settings, reporter: Reporter) -> Voice:
    learning = reporter.part(0, 1, "Learning the voice, which takes some minutes the first time")
    return find_voice(name, settings.voices, learning)


class TakesJob:
    folder: JobFolder

    def __init__(self, request: TakesRequest, settings: Settings, reporter: Reporter, seed: int) -> None:
        self.request, self.settings, self.reporter = request, settings, reporter
        self.choices: dict[str, Value] = {"seed": seed}
        self.memory = PhraseMemory(settings.phrases)
        self._voice: Voice | None = None
        self._placement: Placement | None = None
        self.tracks: dict[str, str] = {}  # a DAW's tracks for the clips, if they are not the usual ones

    def open(self) -> None:
        self.folder = JobFolder(self.settings.takes, self.request, self.choices)

    def summary(self) -> dict[str, Value]:
        """What the final reply reports."""
        phrases = {"phrases_sung": self.memory.sung, "phrases_kept": self.memory.recalled} if self._voice else {}
        return {"takes": self.request.takes, "folder": str(self.folder.path), **self.choices, **phrases}

    def announce(self, number: int, stage: str, paths: dict[str, str]) -> None:
        self.reporter.send(Message("take", {"take": number, "stage": stage, **paths}))

    def expect_notes(self, timeline: Timeline, first: float, last: float, pickup: float = 0) -> None:
        if (selection := read_selection(self.request)) and not self.request.no_clips:
            # Around all the clips of a melody that is reworked, so that its takes can join them.
            self._placement = Placement.around(selection.parted()[0], timeline, first, last, pickup)

    def hand_to_daw(self, number: int, lines: Sequence[SetLine], with_notes: bool) -> None:
        """Only a finished take, so that a script can write it in one undo step."""
        if self._placement:
            audio = self.folder.file(number, "audio") if self._voice else None
            clips = self._placement.clips(lines, with_notes, audio, self.folder.clip_stem(number))
            self.reporter.send(Message("clips", {"take": number, **clips, **self.tracks}))

    def voice_for(self, pitches: Sequence[int]) -> Voice:
        """The one that was asked for, or else the one that suits these notes."""
        return named_voice(self.request.voice or suited_to(pitches), self.settings, self.reporter)

    def choose_voice(self, pitches: Sequence[int]) -> None:
        name = self.choices["voice"] = self.request.voice or suited_to(pitches)
        self._voice = self.voice_for(pitches)
        if (own := SHIPPED.get(name)) and (outside := sum(pitch not in own.pitches for pitch in pitches)):
            reach = f"The {name} voice is clearest from {own.lowest} to {own.highest}"
            self.reporter.notify([f"{reach}; notes outside that are sung as written ({outside} in all)."])

    def sing(
        self, number: int, lines: Sequence[SetLine], timeline: Timeline, seed: int, progress: Callable[[float], None]
    ) -> None:
        assert self._voice
        delivery = Delivery(self._voice, self.request.sample_rate, self.request.expression, seed)
        sing(lines, timeline, delivery, self.memory, self.folder.file(number, "audio"), progress)


def sing_takes(request: SingRequest, settings: Settings, reporter: Reporter) -> dict[str, Value]:
    # The seed is not left to chance, so that lines which have not changed sound as they did.
    seed = request.seed or 0
    job = TakesJob(request, settings, reporter, seed)
    score, typed = read_score(request), read_lyrics(request, reporter.notify) or read_clip_words(request)
    part = VocalPart.of(score, request.tracks)
    check_length(score.timeline, part.notes[-1].end, request.subject, "sing a part of it")
    words = underlay(part, score.timeline, typed)
    singable_phrases(words.lines, score.timeline)  # so that a refusal leaves no folder
    reporter.notify(words.notices)
    job.choose_voice([note.pitch for note in part.notes])
    job.expect_notes(score.timeline, part.notes[0].start, part.notes[-1].end)
    job.open()
    for number in range(1, request.takes + 1):
        progress = reporter.part((number - 1) / request.takes, 1 / request.takes, f"Singing take {number}")
        job.sing(number, words.lines, score.timeline, seed + number - 1, progress)
        job.announce(number, "voice", job.folder.publish(number))
        job.hand_to_daw(number, words.lines, with_notes=number == 1 and bool(request.lyrics or request.lyrics_text))
    return job.summary()
