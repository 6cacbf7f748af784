"""A band for a whole song: piano, bass and drums, which build from the verse to the chorus."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from models.arranging.piano import piano_part
from models.form.roles import Role
from models.form.sections import Section
from models.music.accompaniment import Accompaniment
from models.music.midi import Track
from models.music.notes import Note
from models.music.timeline import Bar

_QUIET, _STEADY, _FULL = range(3)
_ENERGY = {Role.INTRO: _QUIET, Role.OUTRO: _QUIET, Role.BRIDGE: _QUIET, Role.CHORUS: _FULL, Role.POST_CHORUS: _FULL}
_TOUCH = (0.85, 0.9, 1.0)  # of the piano's velocities, by energy
_LOWEST_BASS, _FINGERED_BASS = 31, 33  # a pitch, and a General MIDI program
_KICK, _STICK, _SNARE, _HAT, _CRASH = 36, 37, 38, 42, 49
_DRUM_CHANNEL, _HIT = 9, 0.1  # from 0; and beats


def band_parts(accompaniment: Accompaniment, sections: Sequence[Section], chance: np.random.Generator) -> list[Track]:
    """The last bar is one held chord."""
    piano, bass, drums, last = [], [], [], sections[-1].bars[-1]
    figure_seeds: dict[str, int] = {}
    for section in sections:
        energy, bars = _ENERGY.get(section.role, _STEADY), [bar for bar in section.bars if bar != last]
        seed = figure_seeds.setdefault(section.tune, int(chance.integers(2**32)))
        played = piano_part(accompaniment, bars, np.random.default_rng(seed)) if bars else []
        piano += [replace(note, velocity=max(round(note.velocity * _TOUCH[energy]), 1)) for note in played]
        bass += [note for bar in bars * (section.role != Role.INTRO) for note in _bass(accompaniment, bar, energy)]
        drums += [note for bar in bars * (energy > _QUIET) for note in _drums(bar, energy, bar is bars[0])]
    if chord := accompaniment.changes_in(last)[0].chord:
        piano += [Note(last.start, last.end, 55 + (pitch - 55) % 12, 72) for pitch in chord.pitch_classes]
    bass += _bass(accompaniment, last, _QUIET)
    parts = ("Piano", 1, 0, piano), ("Bass", 2, _FINGERED_BASS, bass), ("Drums", _DRUM_CHANNEL, 0, drums)
    return [Track(name, channel, program, notes=sorted(notes)) for name, channel, program, notes in parts if notes]


def _pulses(bar: Bar) -> list[float]:
    return [float(beat) for beat in np.arange(bar.start, bar.end - 1e-6, bar.meter.pulse)]


def _bass(accompaniment: Accompaniment, bar: Bar, energy: int) -> Iterator[Note]:
    """On each chord; in a verse on every other pulse too, and in a chorus on each."""
    changes = {change.start: change.chord for change in accompaniment.changes_in(bar)}
    chord, strikes = None, {*changes, *_pulses(bar)[:: (100, 2, 1)[energy]]}
    for start, end in pairwise([*sorted(strikes), bar.end]):
        if chord := changes.get(start, chord):
            lowest = chord.root if chord.bass is None else chord.bass
            yield Note(start, end - _HIT, _LOWEST_BASS + (lowest - _LOWEST_BASS) % 12, 76)


def _drums(bar: Bar, energy: int, opens: bool) -> Iterator[Note]:
    pulses, is_full = _pulses(bar), energy == _FULL
    hits = [(bar.start, _CRASH, 70)] * (opens and is_full)
    for number, beat in enumerate(pulses):
        is_backbeat = number % 2 if len(pulses) % 2 == 0 else number == len(pulses) - 1 and number
        if is_backbeat:
            hits.append((beat, _SNARE if is_full else _STICK, 72))
        elif number % 2 == 0:
            hits.append((beat, _KICK, 76 if is_full else 64))
        eighths = np.arange(beat, min(beat + bar.meter.pulse, bar.end) - 1e-6, 0.5).tolist()
        hits += [(eighth, _HAT, 60 if eighth == beat else 46) for eighth in eighths[: None if is_full else 1]]
    return (Note(beat, beat + _HIT, drum, velocity) for beat, drum, velocity in hits)
