"""A short song as audio, at 100 BPM: a verse, a chorus, and the verse again."""

from functools import cache

import numpy as np
import soundfile

from bridge.requests.commands import REQUESTS
from bridge.work.runner import run
from models.lyrics.setting import set_words
from models.lyrics.words import read_words
from models.music.chords import Chord
from models.music.notes import Note
from models.music.timeline import Tempo, Timeline
from models.preview.band import Excerpt, Played
from models.preview.sketch import sketch
from models.signals import resampled
from models.singer.performance import Delivery, perform
from models.singer.phrasing import phrases
from models.singer.voices import find_voice

RATE, BEAT, BAR = 44_100, 0.6, 2.4
CHORDS = "C Am F G Dm Em Bb G C Am F G"
LENGTH = round(12 * BAR * RATE)
LINES = {
    1: ("I walk along the river", (60, 64, 67, 64, 69, 64, 60)),
    9: ("The morning sun is shining", (65, 69, 65, 60, 62, 67, 62)),
}
FIRST_LINE = 0.2, 4.9  # seconds


@cache
def band():
    """Stereo, with drums. Every bar is played a little differently."""
    notes, chance = [], np.random.default_rng(0)
    for bar, symbol in enumerate(CHORDS.split()):
        chord = Chord.parse(symbol)
        notes.append(Played(bar * BAR, (bar + 1) * BAR - 0.05, 36 + chord.root, 100, 0))
        for beat in range(4):
            start = bar * BAR + beat * BEAT
            notes.append(Played(start, start + 0.1, (36, 38)[beat % 2], 70, None))
            for pitch in chord.pitch_classes:
                notes.append(
                    Played(start + 0.01 * chance.random(), start + 0.5, 48 + pitch, int(chance.integers(50, 80)), 0)
                )
    samples = np.concatenate(list(sketch(Excerpt(0, 12 * BAR, sorted(notes, key=lambda note: note.start)), RATE)))
    return (0.035 * samples / samples.std() * (1, 0.8)).astype(np.float32)


def sung(text, pitches, beat=1):
    """Mono, a syllable a beat, by a singer who is neither stock voice: ours, played a semitone faster."""
    samples, timeline = np.zeros(round(1.06 * LENGTH), dtype=np.float32), Timeline((Tempo(0, 1.06 * BEAT),))
    notes = [Note(beat + index, beat + index + 1, pitch - 1) for index, pitch in enumerate(pitches)]
    notes[-1] = Note(notes[-1].start, notes[-1].start + 0.7, notes[-1].pitch)
    for start, phrase in phrases([set_words(read_words(text), notes, [1] * len(notes))], timeline):
        voice = perform(phrase, Delivery(find_voice("high", None, None), RATE))
        samples[round((start - phrase.room_before) * RATE) :][: len(voice)] += voice
    return resampled(samples, 106, 100)[:LENGTH, None]


@cache
def vocal():
    return 0.7 * sum(sung(text, pitches, beat) for beat, (text, pitches) in LINES.items())


def saved(path, samples, subtype="FLOAT", rate=RATE):
    soundfile.write(path, resampled(samples, RATE, rate), rate, subtype)
    return path


def part(samples, start, end, rate=RATE):
    return samples[round(start * rate) : round(end * rate)]


def read(path):
    return soundfile.read(path, dtype="float32", always_2d=True)[0]


def ask(settings, command, **options):
    """The values of each kind of reply, in order."""
    replies = []
    replies.append(run(REQUESTS[command].parse(options), settings, replies.append))
    return {kind: [r.values for r in replies if r.kind == kind] for kind in {reply.kind for reply in replies}}
