"""A request type for each operation on notes and words. OSC and the command line are built from these."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from bridge.requests.options import (
    Amount,
    Bars,
    Formats,
    FullPath,
    Names,
    Options,
    PitchRange,
    is_audio,
    option,
    parse_lines,
    parse_rhyme,
)
from models.errors import InputError

MOST_LYRIC_CHARACTERS = LONGEST_CHART = 50_000
LONGEST_MAP = 200_000  # characters of tempos or meters
_SELECTION, _LONGEST_SELECTION = "what a DAW script captured, as JSON", 8_000_000
_FORMATS = "musicxml, ustx, lrc, synthv and vocaloid, with commas between, or all"
_AMOUNT = "low, medium, high, or 0 to 1"


def _lowered(value: object) -> str:
    return str(value).strip().lower()


class Request(Options):
    subject: ClassVar[str]  # the option that names the file to work on

    @property
    def file(self) -> Path | None:
        path: Path | None = getattr(self, self.subject)
        return path


class OwnMedia(Options):
    media: FullPath | None = option(None, None, "the project's folder for the clips of a selection")


class OwnRate(Options):
    sample_rate: int = option(48_000, "HZ", "the session's sample rate, from 16000 to 192000", ge=16_000, le=192_000)


class SavingRequest(Request, OwnMedia):
    out: FullPath | None = option(None, "DIR", "a folder to copy the results into, beside any that are there")
    no_clips: bool = option(False, None, "make no clips for a selection")


class OwnPulse(Options):
    tempo: str | None = option(
        None, "BPM", "the tempo, unless a MIDI file has it, with changes by beat (96, 32: 120)", max_length=LONGEST_MAP
    )
    meter: str | None = option(None, "METER", "the meter, likewise (4/4, 32: 3/4)", max_length=LONGEST_MAP)


class TimedRequest(Request, OwnPulse):
    selection: str | None = option(None, None, _SELECTION, max_length=_LONGEST_SELECTION)

    @model_validator(mode="after")
    def _has_one_timeline(self) -> Self:
        self._at_most_one("selection", self.subject)
        for name in ("tempo", "meter"):
            self._at_most_one("selection", *[self.subject] * (not is_audio(self.file)), name)
        return self


class MidiRequest(TimedRequest):
    tracks: Names = option([], "LIST", "the tracks to use, by number or name, with commas between")
    notes: str | None = option(
        None,
        "TEXT",
        "notes in place of a file: start and length in beats, then pitch (0 4 A3, 0 4 C4)",
        max_length=2_000_000,
    )

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        self._at_most_one("selection", self.subject, "notes")
        if not (
            self.file
            or self.notes
            or self.selection
            or (self.subject == "accompaniment" and getattr(self, "chords", None))
        ):
            others = "notes or chords" if self.subject == "accompaniment" else "notes"
            raise InputError(self.subject, f"it is missing; name a MIDI or audio file, or give {others}")
        return self


class OwnHarmony(Options):
    key: str | None = option(
        None, "KEY", "the key, if it was misheard, with changes by bar (Am, 17: C)", max_length=2000
    )
    chords: str | None = option(
        None,
        "CHART",
        "chords from the first asked or sung bar on (Am | F | C G); ? keeps a bar as heard",
        max_length=LONGEST_CHART,
    )


class OwnForm(Options):
    sections: str | None = option(
        None,
        "LIST",
        "the first bar and name of each section (1: intro, 5: verse, 13: chorus), or none",
        max_length=20_000,
    )


class ChordsRequest(MidiRequest, OwnHarmony, OwnForm):
    command = "chords"
    subject = "accompaniment"

    accompaniment: FullPath | None = option(None, "ACCOMPANIMENT", "a MIDI or audio file")
    bars: Bars | None = option(None, "9-16", "the first and last bar, counted from 1 (default: all)")


class Takes(SavingRequest):
    takes: int = option(1, "N", "how many takes to make, from 1 to 16", ge=1, le=16)
    seed: int | None = option(None, "N", "a whole number from 0 that makes the result repeatable", ge=0, lt=2**63)


class Performing(OwnRate):
    expression: float = option(
        1, "AMOUNT", "how much glide, vibrato, swell and breath, from 0 for none to 2", ge=0, le=2
    )


class TakesRequest(Takes, MidiRequest, Performing):
    """What the operations that sing a guide vocal share."""

    voice: str | None = option(
        None,
        "NAME",
        "high, low, or an English Piper voice by name or folder (default: by the melody's range)",
        max_length=1000,
    )


class Theme(Options):
    theme: str | None = option(None, "TEXT", "what the words are about (default: picked by the seed)", max_length=300)
    rhyme: Annotated[str, AfterValidator(parse_rhyme)] = option(
        "AABB", "SCHEME", "the rhyme scheme; X marks a free line"
    )
    avoid: Names = option([], "WORDS", "words to leave out, in any of their forms, with commas between")
    effort: int = option(1, "N", "how widely to search for words, from 1 to 4; more is slower", ge=1, le=4)
    lyrics_model: str | None = option(None, "NAME", "a causal language model, by Hugging Face name or folder")


class OtherFormats(Options):
    formats: Formats = option([], "LIST", f"other formats to write as well: {_FORMATS}")


class GuideRequest(TakesRequest, OtherFormats):
    """What the operations that make new notes or words share."""

    no_sing: bool = option(False, "", "make no guide vocal or preview")


class WritingRequest(GuideRequest, Theme):
    """What the operations that can write words share."""

    title: str | None = option(
        None, "TEXT", "a phrase that must be sung, in the chorus if there is one", max_length=200
    )


class Locks(Options):
    lock: Names = option([], "LIST", "words, and lines by number, to keep as they are (porch light, 3)")


class OwnWords(Options):
    lyrics: FullPath | None = option(None, "FILE", "your own words, in a text file with one sung line a row")
    lyrics_text: str | None = option(
        None, "TEXT", "your own words, in place of a file", max_length=MOST_LYRIC_CHARACTERS
    )

    @model_validator(mode="after")
    def _has_one_kind_of_words(self) -> Self:
        self._at_most_one("theme", "lyrics", "lyrics_text", "no_lyrics")
        self._at_most_one("lyrics", "lyrics_text", "no_lyrics", *["title"] * isinstance(self, WritingRequest))
        return self


class OwnMelody(MidiRequest):
    subject = "melody"

    melody: FullPath | None = option(None, "VOCAL.mid", "the melody, as a MIDI file or a sung or hummed recording")


class VoiceRange(Options):
    range: PitchRange = option(
        "A3-E5",
        "A3-E5",
        "the lowest and highest note to sing, where middle C is C4, or a voice type such as alto",
        validate_default=True,
    )


class OwnSounds(Options):
    melody_model: FullPath | None = option(None, "FILE", "weights from `songbridge train melody`")
    soundfont: FullPath | None = option(None, "FILE", "an .sf2 file to play the accompaniment's notes with")


class Composing(OwnSounds):
    style: Annotated[Literal["pop", "rock", "standard", "folk", "classical"], BeforeValidator(_lowered)] = option(
        "pop", "NAME", "the kind of melody: pop, rock, standard, folk or classical"
    )
    density: Amount | None = option(None, "AMOUNT", f"how many notes: {_AMOUNT}")
    syncopation: Amount | None = option(None, "AMOUNT", f"how much is off the beat: {_AMOUNT}")
    adventurousness: Amount | None = option(None, "AMOUNT", f"how far it leaps and strays: {_AMOUNT}")


class DraftRequest(WritingRequest, OwnWords, ChordsRequest, VoiceRange, Composing):
    command = "draft"

    no_lyrics: bool = option(False, "", 'write the melody only, and sing it to "la"')


class WordsRequest(WritingRequest, OwnMelody, Locks):
    command = "words"


class SingRequest(TakesRequest, OwnWords, OwnMelody):
    command = "sing"


class BackedMelody(OwnMelody, OwnHarmony, OwnForm):
    accompaniment: FullPath | None = option(
        None,
        "FILE",
        "its accompaniment, as MIDI or audio (default: its other tracks, or the chords that a take recalls)",
    )
    backing_tracks: Names = option([], "LIST", "the accompaniment's tracks to use, by number or name")


class SomeLines(BackedMelody):
    bars: Bars | None = option(None, "9-16", "the first and last bar to work on, counted from 1")
    lines: Annotated[list[int], BeforeValidator(parse_lines)] = option([], "1,3-4", "the lines to work on, from 1")
    part: str | None = option(None, "NAME", "the section to work on: verse 2, or every chorus", max_length=100)

    @model_validator(mode="after")
    def _has_one_choice(self) -> Self:
        self._at_most_one("bars", "lines", "part")
        return self


class Reworking(Composing):
    range: PitchRange | None = option(None, "A3-E5", "the new notes' range, or a voice type (default: the melody's)")


class RedoRequest(WritingRequest, OwnWords, SomeLines, Locks, Reworking):
    command = "redo"

    change: Literal["notes", "words", "both"] | None = option(
        None, "PART", "what to make anew: notes, words or both (default: both, or notes if there are no words)"
    )

    @model_validator(mode="after")
    def _changes_what_is_given(self) -> Self:
        for name in ("lyrics", "lyrics_text", "title"):
            if self.change == "notes" and getattr(self, name):
                raise InputError(name, "only the notes are to change; leave it out, or give --change both")
        return self


class ContinueRequest(WritingRequest, OwnWords, BackedMelody, Reworking):
    command = "continue"

    bars: Bars | None = option(None, "9-16", "the bars to write (default: to the end of its eight, or the next eight)")
    no_lyrics: bool = option(False, "", "write no words, even if the melody has some")


class VaryRequest(GuideRequest, SomeLines, Locks, Reworking):
    command = "vary"

    amount: Amount = option(0.3, "AMOUNT", "the share of the notes to change, above 0 and up to 1, or like 30%", gt=0)


class HarmonyRequest(GuideRequest, SomeLines, OwnSounds):
    command = "harmony"

    side: Annotated[Literal["above", "below"], BeforeValidator(_lowered)] = option(
        "above", "SIDE", "above or below the melody"
    )


class ExportRequest(SavingRequest, BackedMelody, OwnWords):
    command = "export"

    formats: Formats = option("all", "LIST", _FORMATS, validate_default=True, min_length=1)
    title: str | None = option(None, "TEXT", "the song's title (default: its first line)", max_length=200)


class PlaceRequest(Request, OwnMedia, OwnRate):
    """Give a take of the library to a DAW script, as clips on the timeline of its selection."""

    command = "place"
    subject = "folder"

    folder: FullPath = option(..., None, "the folder of the take's job")
    take: int = option(1, None, "the take's number", ge=1)
    selection: str = option(..., None, _SELECTION, max_length=_LONGEST_SELECTION)
