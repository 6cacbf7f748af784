"""For singing synthesizers, which each have their own way to spread a word over notes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby

import yaml

from models.lyrics.spelling import as_ascii
from models.music.midi import Score, Track, midi_bytes
from models.music.notes import Note
from models.music.prosody import HOLD
from models.songs.take import VOCAL_TRACK, Take

_USTX_TICKS = 480  # a beat


def _notes(take: Take, later_syllable: str | None, hold: str) -> Iterator[Note]:
    """With no `later_syllable`, each note has its own. A synthesizer takes any gap for the end of the word."""
    for word, syllables in chain.from_iterable(take.setting()):
        pieces = [word.text.replace(".", ""), *[later_syllable] * len(syllables)] if later_syllable else word.lyrics
        marked = [
            (note, hold if i else piece)
            for piece, notes in zip(pieces, syllables, strict=False)
            for i, note in enumerate(notes)
        ]
        ends = [*(note.start for note, _ in marked[1:]), marked[-1][0].end]
        yield from (
            replace(note, end=end, lyric=as_ascii(lyric)) for (note, lyric), end in zip(marked, ends, strict=True)
        )


def _midi(take: Take, notes: Iterator[Note]) -> bytes:
    return midi_bytes(Score(take.timeline, [Track(VOCAL_TRACK, 0, notes=list(notes))], [], take.resolution))


def synthv_midi(take: Take) -> bytes:
    return _midi(take, _notes(take, "+", HOLD))


def vocaloid_midi(take: Take) -> bytes:
    return _midi(take, _notes(take, None, HOLD))


def ustx(take: Take, title: str) -> bytes:
    signatures = groupby(take.timeline.bars(take.notes[-1].end), key=lambda bar: bar.signature)
    project = {
        "name": title,
        "ustx_version": "0.6",  # OpenUtau looks for this in the first ten lines
        "resolution": _USTX_TICKS,
        "time_signatures": [
            {"bar_position": next(bars).number - 1, "beat_per_bar": beats, "beat_unit": unit}
            for (beats, unit), bars in signatures
        ],
        "tempos": [
            {"position": _ticks(tempo.start), "bpm": round(60 / tempo.seconds_per_beat, 4)}
            for tempo in take.timeline.tempos
        ],
        "tracks": [{"track_name": VOCAL_TRACK}],
        "voice_parts": [
            {"name": VOCAL_TRACK, "track_no": 0, "position": 0, "notes": list(map(_ustx_note, _notes(take, "+", "+~")))}
        ],
        "wave_parts": [],
    }
    text: bytes = yaml.dump(
        project,
        sort_keys=False,
        default_flow_style=None,
        Dumper=yaml.CSafeDumper,
        allow_unicode=True,
        encoding="utf-8",
        width=10**6,
    )
    return text


def _ticks(beats: float) -> int:
    return round(beats * _USTX_TICKS)


def _ustx_note(note: Note) -> dict[str, object]:
    """OpenUtau needs a glide and a vibrato on every note, even one of no length."""
    glide = [{"x": milliseconds, "y": 0, "shape": "io"} for milliseconds in (-40, 40)]
    return {
        "position": _ticks(note.start),
        "duration": _ticks(note.end) - _ticks(note.start),
        "tone": note.pitch,
        "lyric": note.lyric,
        "pitch": {"data": glide, "snap_first": True},
        "vibrato": {"length": 0, "period": 175, "depth": 25, "in": 10, "out": 10},
    }
