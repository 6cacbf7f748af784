"""What ACE-Step is asked for, in the terms that it was trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.acestep.checkpoint import Job
from models.form.roles import Role
from models.lyrics.sheet import Stanza
from models.music.grid import Floats
from models.music.keys import Key
from models.music.timeline import Timeline

SHORTEST = 10  # seconds of audio
SHORTEST_SPAN, LONGEST_SPAN = 3, 90  # seconds that are painted anew
NO_WORDS = "[Instrumental]"


@dataclass(frozen=True)
class Hints:
    """It takes one of each, as text. None is unknown."""

    bpm: int | None = None
    beats: int | None = None  # a bar
    key: Key | None = None

    @classmethod
    def at(cls, beat: float, timeline: Timeline, key: Key | None) -> "Hints":
        meter = next(bar for bar in timeline.endless_bars() if bar.end > beat).meter
        return cls(round(60 / timeline.seconds_per_beat(beat)), meter.numerator, key)


@dataclass(frozen=True)
class Order:
    """Audio is [sample, channel] at `rate`, and so is the result, which is stereo."""

    job: Job
    sound: str  # a description of the music
    lyrics: str
    hints: Hints
    rate: int
    length: int  # samples
    source: Floats | None = None  # it may end early, for a song that is to be extended
    span: tuple[int, int] | None = None  # the first sample to paint, and the stop
    reference: Floats | None = None  # an example of the voice or the sound


def tagged(stanzas: Sequence[Stanza]) -> str:
    tags = {Role.PART: Role.VERSE.value, Role.INSTRUMENTAL: "instrumental"}
    rows = ([f"[{tags.get(s.role, s.role.value)}]", *(line.text for line in s.lines)] for s in stanzas)
    return "\n\n".join(map("\n".join, rows))
