"""The recognisers together, and what they make of a stretch of one voice."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from models.lyrics.dictionary import VOWELS
from models.lyrics.sheet import LONGEST_WORD
from models.lyrics.spelling import as_ascii
from models.lyrics.words import Word, read_words
from models.music.grid import Bools, Floats
from models.signals import as_speech, frame_powers
from models.singer.phones import NAMES
from models.transcription.phones import FRAME, PhoneReader, phone_odds
from models.transcription.pitch import PitchTrack
from models.transcription.whisper import HOP, WINDOW, Whisper

_PAUSE = 25 * HOP  # samples


class Ear:
    def __init__(self, device: torch.device) -> None:
        self.whisper, self.reader = Whisper(device), PhoneReader.load()

    def words(self, speech: Floats, working: Callable[[], None]) -> str:
        return " ".join(self.whisper.transcribe(stretch, working) for stretch in _stretches(speech))


def words_of(transcript: str) -> list[Word]:
    return read_words(" ".join(word for word in as_ascii(transcript).split() if len(word) <= LONGEST_WORD))


def _stretches(speech: Floats) -> Iterator[Floats]:
    """Each fits Whisper's window, and ends at the quietest moment of its second half."""
    while len(speech) > WINDOW:
        cut = WINDOW // 2 + _PAUSE * int(frame_powers(speech[WINDOW // 2 : WINDOW], _PAUSE).argmin()) + _PAUSE // 2
        yield speech[:cut]
        speech = speech[cut:]
    yield speech


@dataclass(frozen=True)
class Singing:
    """Its arrays have a row for each `FRAME`, and its times are seconds from its start."""

    samples: Floats
    rate: int
    ear: Ear
    working: Callable[[], None] = lambda: None  # called now and then, and may raise to give up

    @cached_property
    def speech(self) -> Floats:
        return as_speech(self.samples, self.rate)

    @cached_property
    def pitch(self) -> PitchTrack:
        return PitchTrack.of(self.speech, self.working)

    @cached_property
    def odds(self) -> Floats:
        return phone_odds(self.speech, self.ear.whisper, self.ear.reader, self.working)

    @cached_property
    def times(self) -> Floats:
        return FRAME * (np.arange(max(len(self.speech) // HOP, 1)) + 0.5)

    @cached_property
    def sounding(self) -> Bools:
        """Where a voice is heard, and no mere instrument."""
        found: Bools = self.odds[:, 0] < np.log(0.5)
        return found

    @cached_property
    def sung(self) -> Bools:
        """Where it is heard on a pitch."""
        voiced = self.pitch.voiced(self.times)
        return voiced & self.sounding if voiced.any() else voiced

    @cached_property
    def on_vowel(self) -> Bools:
        found: Bools = self.sung & (np.exp(self.odds[:, np.isin(NAMES, VOWELS)]).sum(axis=1) > 0.5)
        return found
