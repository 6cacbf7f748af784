"""A song's outline, put in the terms of each neural engine."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from models.acestep.checkpoint import Job
from models.acestep.order import SHORTEST, Hints, Order, tagged
from models.composing.outline import seconds_of
from models.errors import InputError
from models.form.sections import Section
from models.lyrics.sheet import Stanza
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.music.keys import Key
from models.music.timeline import Timeline
from models.recording import REFERENCE_SECONDS, Piece, playing
from models.separating import Split, separated
from models.signals import SILENT, power
from models.songeditor.own_songs import own_song
from models.songeditor.script import Passage, Tag
from models.songeditor.sound import RATE, as_stems
from models.songeditor.story import Chapter
from models.songeditor.system import SongEditor, Style

_EXAMPLE_LINES = 3


def read_reference(path: Path, rate: int) -> Floats:
    with playing("reference", [Piece([path])]) as recording:
        samples = recording.at_rate(0, min(recording.length * rate // recording.rate, REFERENCE_SECONDS * rate), rate)
    if len(samples) < rate or power(samples) < SILENT:
        raise InputError("reference", f"{path.name} has too little sound in its first minute; give ten seconds or more")
    return samples


def style_of_recording(editor: SongEditor, path: Path, split: Split, working: Callable[[], None]) -> Style:
    samples = read_reference(path, RATE)
    vocal = separated(samples, RATE, split, working)
    return editor.style(as_stems(vocal, samples - vocal, RATE), working)


def style_of_voice(
    editor: SongEditor,
    voice: str,
    sections: Sequence[Section],
    model: MelodyModel,
    chance: np.random.Generator,
    working: Callable[[], None],
) -> Style:
    """Of a shipped voice, which sings the song's first lines for the purpose."""
    lines = [line for section in sections for line in section.lines][:_EXAMPLE_LINES]
    song = own_song([Stanza(lines=tuple(lines))], voice, model, chance)
    return editor.style(as_stems(song.vocal[:, None], song.backing[:, None], RATE), working)


def chapters(sections: Sequence[Section], timeline: Timeline, styles: Sequence[Style]) -> list[Chapter]:
    def passages(section: Section) -> list[Passage]:
        tag = Tag.of(section.role, bool(section.lines))
        return [Passage(tag, line.words) for line in section.lines] or [
            Passage(tag, (), seconds_of([section], timeline))
        ]

    return [Chapter(passages(section), style) for section, style in zip(sections, styles, strict=True)]


def order_for(
    sections: Sequence[Section], timeline: Timeline, key: Key, sound: str, rate: int, reference: Floats | None
) -> Order:
    lyrics = tagged([Stanza(section.name, section.role, lines=tuple(section.lines)) for section in sections])
    length = round(max(seconds_of(sections, timeline), SHORTEST) * rate)
    return Order(Job.COMPOSE, sound, lyrics, Hints.at(0, timeline, key), rate, length, reference=reference)
