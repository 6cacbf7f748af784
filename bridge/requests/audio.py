"""A request type for each operation that works on sound, or makes a whole song."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, model_validator

from bridge.requests.notes import (
    LONGEST_CHART,
    LONGEST_MAP,
    MOST_LYRIC_CHARACTERS,
    Composing,
    OtherFormats,
    OwnHarmony,
    OwnPulse,
    OwnSounds,
    OwnWords,
    Performing,
    Request,
    SavingRequest,
    Takes,
    Theme,
    TimedRequest,
)
from bridge.requests.options import BySection, FullPath, PitchRange, Seconds, option, parse_separator
from models.errors import InputError

SHORTEST_REGION, LONGEST_REGION = 0.1, 300  # seconds
_ONLY_STEMS = ("range", "chords", "soundfont", "melody_model")
_NOTES = (*_ONLY_STEMS, "formats", "expression", "density", "syncopation", "adventurousness")


def check_region(start: float, end: float, field: str) -> None:
    if not SHORTEST_REGION <= round(end - start, 6) <= LONGEST_REGION:
        raise InputError(field, f"a region lasts from {SHORTEST_REGION} to {LONGEST_REGION} seconds")


class EngineRequest(Takes):
    # By engine, the options that it cannot follow.
    unused: ClassVar[dict[str, tuple[str, ...]]]

    engine: Literal["auto", "stems", "songeditor", "acestep"] = option(
        "auto", "NAME", "how the audio is made: stems, songeditor, acestep, or auto to choose"
    )
    checkpoint: str | None = option(
        None, "NAME", "a folder from `train songeditor`, or an ACE-Step model by name or folder", max_length=1000
    )
    download: bool = option(False, "", "allow ACE-Step's download of many gigabytes")
    sound: str | None = option(
        None, "TEXT", "for ACE-Step, what the music is like (slow soul, a woman sings)", max_length=500
    )

    def unused_by(self, engine: str) -> list[str]:
        return [
            name for name in self.unused[engine] if name in self.model_fields_set and getattr(self, name) is not False
        ]

    @model_validator(mode="after")
    def _suits_its_engine(self) -> Self:
        if self.engine == "auto":
            if name := next((name for name in ("checkpoint", "download") if getattr(self, name)), None):
                raise InputError(name, "it needs an engine; add --engine acestep, or songeditor for its checkpoint")
        elif unused := self.unused_by(self.engine):
            able = " or ".join(engine for engine, names in self.unused.items() if unused[0] not in names)
            raise InputError(unused[0], f"the {self.engine} engine cannot follow it; leave it out, or use {able}")
        return self


class AudioRequest(Request):
    subject = "audio"

    audio: FullPath | None = option(None, "AUDIO", "a WAV, AIFF, FLAC, MP3 or Ogg file")
    separator: Annotated[str, AfterValidator(parse_separator)] | None = option(
        None, "FILE", "weights from `songbridge train separator`, or demucs, whose weights are for research only"
    )

    @model_validator(mode="after")
    def _has_audio(self) -> Self:
        if not (self.audio or getattr(self, "selection", None)):
            raise InputError("audio", "it is missing; name an audio file")
        return self


class SeparateRequest(AudioRequest, SavingRequest):
    command = "separate"


class RegionRequest(AudioRequest, TimedRequest):
    start: Seconds | None = option(None, "S", "where the region starts, in seconds")
    end: Seconds | None = option(None, "S", "where it ends; past the end of the audio extends the song")
    source: Literal["vocal", "accompaniment", "mix"] | None = option(
        None, "KIND", "what the audio is: vocal, accompaniment or mix (default: guessed)"
    )
    vocal: FullPath | None = option(None, "FILE", "the song's vocal stem, which spares separating a mix")
    accompaniment: FullPath | None = option(None, "FILE", "its backing stem, likewise; for a vocal, the harmony")
    offset: float = option(0, None, "the second of the song at which those files start", ge=0, le=1e5)

    @model_validator(mode="after")
    def _has_a_region(self) -> Self:
        if self.selection and self.start is None and self.end is None:
            return self
        if self.start is None or self.end is None:
            raise InputError("start" if self.start is None else "end", "it is missing; give the region in seconds")
        if self.end <= self.start:
            raise InputError("end", f"it is not after the start, {self.start:g} s; give the earlier time as the start")
        check_region(self.start, self.end, "end")
        return self


class ListenRequest(RegionRequest):
    command = "listen"


class EditRequest(RegionRequest, EngineRequest, Theme, OwnWords, OwnHarmony, OwnSounds):
    command = "edit"
    unused: ClassVar = {
        "stems": ("sound", "checkpoint", "download"),
        "songeditor": (*_ONLY_STEMS, "melody", "voice", "key", "sound", "download"),
        "acestep": (*_ONLY_STEMS, "melody", "voice"),
    }

    change: Literal["vocal", "accompaniment", "both"] = option(
        "vocal", "PART", "what to make anew: vocal, accompaniment or both"
    )
    heard: str | None = option(
        None, "TEXT", "the words that are sung in the region, if they were misheard", max_length=MOST_LYRIC_CHARACTERS
    )
    new_tune: bool = option(False, "", "draft another tune for the words, in place of the one that is there")
    melody: FullPath | None = option(None, "FILE", "the new tune, as a MIDI file or a sung or hummed recording")
    range: PitchRange | None = option(None, "A3-E5", "the notes that a drafted tune may use (default: the singer's)")
    voice: str | None = option(None, "NAME", "a voice as for `sing` (default: the recording's own)", max_length=1000)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        self._at_most_one("melody", "new_tune")
        self._at_most_one("melody", "theme")
        for name in ("lyrics", "lyrics_text", "theme", "melody", "new_tune", "voice"):
            if self.change == "accompaniment" and getattr(self, name):
                raise InputError(name, "only the accompaniment is to change; leave it out, or give --change both")
        return self


class ComposeRequest(EngineRequest, OwnWords, OwnPulse, OwnHarmony, Composing, Performing, OtherFormats):
    command = "compose"
    subject = "lyrics"
    unused: ClassVar = {
        "stems": ("sound", "reference", "checkpoint", "download"),
        "songeditor": (*_NOTES, "tempo", "meter", "key", "style", "sound", "download"),
        "acestep": (*_NOTES, "voice"),
    }

    lyrics: FullPath | None = option(None, "LYRICS", "a text file with one sung line a row")
    tempo: str | None = option(
        None,
        "BPM",
        "the tempo, with changes by beat (96, 32: 120; default: picked by the seed)",
        max_length=LONGEST_MAP,
    )
    key: str | None = option(
        None, "KEY", "the key, with changes by bar (Am, 17: C; default: picked by the seed)", max_length=2000
    )
    chords: str | None = option(
        None,
        "CHART",
        "up to 8 bars for every section (Am | F | C G), or more for the whole song",
        max_length=LONGEST_CHART,
    )
    range: PitchRange | None = option(None, "A3-E5", "the notes to sing, or a voice type (default: the voice's)")
    voice: BySection = option({}, "NAME", "a voice as for `sing`, or one for each section (low, chorus: high)")
    reference: BySection = option(
        {}, "FILE", "a recording whose singer and sound to follow; SongEditor takes one for each section, likewise"
    )

    @model_validator(mode="after")
    def _has_lyrics(self) -> Self:
        self._at_most_one("voice", "reference")
        if not (self.lyrics or self.lyrics_text):
            raise InputError("lyrics", "they are missing; name a text file, or give lyrics_text")
        return self
