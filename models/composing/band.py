"""The `stems` engine's song: a melody on the chords, a band under it, and a voice for each section."""

import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from models.arranging.ensemble import band_parts
from models.drafting import draft_takes
from models.hearing import Heard
from models.music.grid import Floats
from models.music.midi import Score, Text, Track, midi_bytes
from models.preview.mix import Backing, Player
from models.singer.memory import PhraseMemory
from models.singer.performance import Delivery
from models.singer.voices import SHIPPED
from models.singing import sing
from models.songs.filling import Filler
from models.songs.memo import Memo
from models.songs.take import VOCAL_TRACK, Take, lines_of

_SINGING = 0.6  # share of the work


@dataclass(frozen=True)
class Arrangement:
    take: Take
    heard: Heard  # with the band playing
    voices: Sequence[str]  # of each line

    def midi(self) -> bytes:
        take, memo = self.take, Memo.of(self.take, self.heard, "").model_dump_json().encode()
        markers = [Text(section.bars[0].start, section.name) for section in take.sections]
        tracks = [Track(VOCAL_TRACK, 0, notes=take.notes), *self.heard.playing]
        return midi_bytes(Score(take.timeline, tracks, [], take.resolution, markers, memo))

    def stems(
        self,
        deliveries: Mapping[str, Delivery],
        memory: PhraseMemory,
        play: Player | None,
        progress: Callable[[float], None],
    ) -> Iterator[tuple[Floats, Floats]]:
        """Blocks of the vocal and the backing, whose sum does not clip."""
        names, rate = list(dict.fromkeys(self.voices)), next(iter(deliveries.values())).rate
        with tempfile.TemporaryDirectory() as scratch:
            paths = [Path(scratch) / f"{number}.wav" for number in range(len(names))]
            for number, (name, path) in enumerate(zip(names, paths, strict=True)):
                lines = [line for line, own in zip(self.take.setting(), self.voices, strict=True) if own == name]
                part = _share(progress, _SINGING * number / len(names), _SINGING / len(names))
                sing(lines, self.take.timeline, deliveries[name], memory, path, part)
            with closing(Backing(self.heard, rate, play, _share(progress, _SINGING, 0.3))) as backing:
                yield from backing.blocks(paths, _share(progress, _SINGING + 0.3, 0.7 - _SINGING))


def arrange(filler: Filler, heard: Heard, voices: Sequence[str], moves_octaves: bool) -> Arrangement:
    """`voices` are by section. With `moves_octaves`, each shipped voice sings in the octave that suits it."""
    sections = heard.form.sections
    take = next(draft_takes(filler, heard, sections))
    lines, middle = lines_of(take.rows), median(note.pitch for note in take.notes)
    sung_by = [voices[sections.index(take.section_of(line) or sections[0])] for line in lines]
    shifts = {name: 12 * round((median(own.pitches) - middle) / 12) * moves_octaves for name, own in SHIPPED.items()}
    rows = [
        replace(row, note=replace(row.note, pitch=row.note.pitch + shifts.get(voice, 0)))
        for line, voice in zip(lines, sung_by, strict=True)
        for row in line
    ]
    band = band_parts(heard.accompaniment, sections, filler.composer.chance)
    return Arrangement(replace(take, rows=rows), replace(heard, playing=band), sung_by)


def _share(progress: Callable[[float], None], start: float, share: float) -> Callable[[float], None]:
    return lambda fraction: progress(start + share * fraction)
