"""Songs by our own drafter, arranger and singer, which come with exact stems and the time of every phone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise

import numpy as np

from models.arranging.ensemble import band_parts
from models.composing.outline import harmonised, sections_for
from models.drafting import draft_takes
from models.form.roles import Role
from models.hearing import Heard
from models.lyrics.sheet import Stanza
from models.melody.brief import Character
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.music.timeline import Tempo, Timeline
from models.preview.band import Excerpt
from models.preview.mix import UNDER_THE_VOICE
from models.preview.sketch import sketch
from models.signals import excerpt, mono, power
from models.singer.performance import LEVEL, Delivery, perform
from models.singer.phones import Phone
from models.singer.phrasing import phrases
from models.singer.timing import phone_edges
from models.singer.voices import SHIPPED, shipped_voice
from models.songeditor.script import Tag, TimedLine
from models.songeditor.sound import RATE
from models.songs.filling import Filler
from models.songs.take import Take, lines_of


@dataclass(frozen=True)
class OwnSong:
    vocal: Floats  # mono
    backing: Floats
    lines: list[TimedLine]


def own_song(stanzas: Sequence[Stanza], voice: str, model: MelodyModel, chance: np.random.Generator) -> OwnSong:
    timeline = Timeline((Tempo(0, 60 / chance.uniform(72, 132)),))
    heard = harmonised(sections_for(stanzas, timeline), timeline, None, None, chance)
    lowest = SHIPPED[voice].pitches[int(chance.integers(5))]
    filler = Filler(Composer(model, heard.accompaniment, chance), (lowest, lowest + 17), Character())
    take = next(draft_takes(filler, heard, heard.form.sections))
    backing = _played(heard, chance) * np.float32(10 ** (chance.uniform(-4, 2) / 20))
    vocal, lines = _sung(take, Delivery(shipped_voice(voice), RATE, seed=int(chance.integers(2**32))))
    return OwnSong(excerpt(vocal, 0, len(backing)), backing, lines)


def _played(heard: Heard, chance: np.random.Generator) -> Floats:
    parts = band_parts(heard.accompaniment, heard.form.sections, chance)
    parts = parts[: chance.choice([1, 3], p=[0.3, 0.7])]  # an edit gives a lone vocal only the piano
    samples = mono(np.concatenate(list(sketch(Excerpt.of(replace(heard, playing=parts)), RATE))))
    return samples * np.float32(10 ** ((LEVEL - UNDER_THE_VOICE) / 20) / power(samples) ** 0.5)


def _sung(take: Take, delivery: Delivery) -> tuple[Floats, list[TimedLine]]:
    setting, spans = take.setting(), list[tuple[Phone, float, float]]()
    vocal = np.zeros(round((take.timeline.seconds(take.notes[-1].end) + 1) * RATE), dtype=np.float32)
    for start, phrase in phrases(setting, take.timeline):
        samples = perform(phrase, delivery)
        vocal[round((start - phrase.room_before) * RATE) :][: len(samples)] += samples
        edges = start + phone_edges(phrase, delivery.voice.speak(phrase.phones)[1].sum(axis=1))
        spans += zip(phrase.phones[1:-1], edges[1:], edges[2:], strict=False)
    # A melisma with a rest inside it sings the very same phone twice.
    runs = (list(run) for _, run in groupby(spans, key=lambda span: id(span[0])))
    times = [(run[0][1], run[-1][2]) for run in runs]
    firsts = accumulate((sum(len(word.phones) for word, _ in line) for line in setting), initial=0)
    lines = []
    for line, rows, (first, stop) in zip(setting, lines_of(take.rows), pairwise(firsts), strict=True):
        section = take.section_of(rows)
        own = [*(start for start, _ in times[first:stop]), times[stop - 1][1]]
        lines.append(TimedLine(Tag.of(section.role if section else Role.VERSE, True), [w for w, _ in line], own))
    return vocal, lines
