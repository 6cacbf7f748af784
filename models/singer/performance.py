"""Singing one phrase."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.audio import CEILING
from models.music.grid import Floats
from models.singer import vocoder
from models.singer.articulation import cutting_through, sources, sung_shapes
from models.singer.contour import loudness_curve, pitch_curve
from models.singer.expression import Expression, shipped_expression
from models.singer.phrase import SungPhrase
from models.singer.spectrum import DECIBEL, between, hertz_of
from models.singer.timbre import Timbre
from models.singer.timing import phone_edges, shape_places
from models.singer.voice import SHAPES, Voice

LEVEL = -21.0  # decibels below full scale; the power of a vowel
_LONGEST_BREATH, _SHORTEST_BREATH = 0.42, 0.12  # seconds


@dataclass(frozen=True)
class Delivery:
    voice: Voice
    rate: int  # samples a second
    expression: float = 1.0
    seed: int = 0


@dataclass(frozen=True)
class Imitation:
    """What to take from a real singer."""

    timbre: Timbre | None = None
    # Their pitch in MIDI note numbers and their level in decibels, at given seconds from the phrase's first note.
    curves: Callable[[Floats], tuple[Floats, Floats]] | None = None
    projection: float = 0  # from 0 to 1: how hard they work to be understood over a band


def perform(phrase: SungPhrase, delivery: Delivery, imitation: Imitation | None = None) -> Floats:
    """The samples of the phrase, from `room_before` ahead of its first note to `room_after` past its last."""
    voice, rate, amount, habits = delivery.voice, delivery.rate, delivery.expression, shipped_expression()
    phones, tones = phrase.phones, phrase.tones
    # The same notes are always sung with the same wobble, wherever they stand and whatever else has changed.
    chance = np.random.default_rng([delivery.seed, zlib.crc32(repr(tones).encode())])
    length = phrase.sample_count(rate)
    times = vocoder.frame_times(length, rate) - phrase.room_before

    shapes, spoken = voice.speak(phones)
    edges = phone_edges(phrase, spoken.sum(axis=1))
    shapes = np.concatenate(sung_shapes(voice, phones, shapes, np.diff(edges)))
    places = shape_places(phones, edges, spoken, times)
    tone_shares, noise_shares = (np.repeat(shares, SHAPES, axis=0) for shares in sources(phones))

    if imitation and imitation.curves:
        pitches, levels = imitation.curves(times)
    else:
        pitches = pitch_curve(tones, times, habits, amount, chance)
        levels = amount * loudness_curve(tones, pitches, times, habits, chance)
    if imitation and imitation.timbre:
        shapes = imitation.timbre.adapt(shapes, np.interp(np.arange(len(shapes)), places, pitches))
    if imitation and imitation.projection:
        shapes = cutting_through(shapes, imitation.projection)
    gains = (np.exp(DECIBEL * (LEVEL + levels)) * _gate(phrase, edges, times, habits)).astype(np.float32)[:, None]
    breath = (amount * phrase.breathes * _breath(edges[0], times, habits)).astype(np.float32)[:, None]
    breath_powers = np.exp(DECIBEL * LEVEL + np.array(habits.breath_envelope, dtype=np.float32))

    def spectra(frames: slice) -> vocoder.Spectra:
        envelopes, gain = between(shapes, places[frames]), gains[frames]
        noise = gain * np.exp(envelopes) * between(noise_shares, places[frames]) + breath[frames] * breath_powers
        return vocoder.Spectra(envelopes, gain * between(tone_shares, places[frames]), noise)

    samples = vocoder.synthesize(hertz_of(pitches), spectra, rate, chance)[:length]
    return samples * np.float32(CEILING / max(np.abs(samples).max(initial=0), CEILING))


def _gate(phrase: SungPhrase, edges: Floats, times: Floats, habits: Expression) -> Floats:
    """Power, from silence and back to it. A last vowel with no consonant to close it dies away."""
    gate: Floats = np.interp(times, edges[[0, 1, -2, -1]], (0, 1, 1, 0)) ** 2
    if not phrase.syllables[-1].coda:
        pace = min(phrase.tones[-1].length / 2 / -habits.release.start, 1)
        gate *= np.exp(DECIBEL * habits.release((times - edges[-1]) / pace))
    return gate


def _breath(end: float, times: Floats, habits: Expression) -> Floats:
    """Power against that of a vowel, if there is time to breathe."""
    start = max(end - _LONGEST_BREATH, times[0])
    if end - start < _SHORTEST_BREATH:
        return np.zeros_like(times)
    shares = (times - start) / (end - start)
    powers: Floats = np.exp(DECIBEL * habits.breath(shares)) * np.interp(shares, (0, 0.15, 0.85, 1), (0, 1, 1, 0))
    return powers
