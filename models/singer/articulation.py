"""From spoken envelopes to sung ones: full vowels at one level, with their consonants in proportion."""

from functools import lru_cache

import numpy as np

from models.lyrics.dictionary import VOICELESS, VOWELS
from models.music.grid import Floats
from models.singer.expression import shipped_expression
from models.singer.phones import SILENCE, Phone
from models.singer.spectrum import BANDS, CENTRES, DECIBEL, log_power
from models.singer.timing import core_of
from models.singer.voice import SHAPES, Voice

_PURITY = 0.65  # how far a held vowel moves from its context's colour to its own
_HELD = 0.25  # seconds from which a vowel counts as held
_SHARPNESS = 0.35
_EVENNESS = 0.7  # how far a vowel's ends are brought to the level of its core
_AIR, _AIR_SLOPE = -26.0, 6.0  # decibels of breath in the tone at 1 kHz, and more for each octave above
_LOUDEST_HISS, _LOUDEST_HUM = -8.0, -1.0  # decibels against a vowel
_RING, _MOST_RING = 0.7, 8.0  # share of the way to the tone of real singers, and decibels
_ROUGH_EDGE, _RUMBLE = 900.0, 450.0  # hertz
_ROUGH = {"B", "D", "DH", "G", "JH", "V", "Z", "ZH"}  # voice below, noise above
_FAINTEST = -22 * DECIBEL  # of what is worth lifting
_FORMANTS = np.clip(CENTRES / 600 - 0.3, 0, 1).astype(np.float32)
_MIDDLES = (np.arange(SHAPES) + 0.5) / SHAPES
_BLUR = np.exp(-0.5 * (np.subtract.outer(np.arange(BANDS), np.arange(BANDS)) / 5) ** 2).astype(np.float32)
_BLUR /= _BLUR.sum(axis=0)


def sung_shapes(voice: Voice, phones: list[Phone], shapes: Floats, seconds: Floats) -> Floats:
    """`shapes` is [phone, shape, band] and `seconds` how long each phone is sung. Vowels come out at unit power."""
    shapes = shapes.copy()
    vowels = [index for index, phone in enumerate(phones) if phone.is_vowel]
    nearness = {index: _nearness(core_of(phones[index], phones[index + 1])) for index in vowels}
    for index, near in nearness.items():
        core = np.average(shapes[index], axis=0, weights=near**4)
        change = _pure_vowels(voice)[phones[index].name] + log_power(core) - core
        shapes[index] += _PURITY * min(seconds[index] / _HELD, 1) * np.outer(near, change)
    # A network's guess is an average, with blunter formants than any one sound has.
    shapes += _SHARPNESS * (shapes - shapes @ _BLUR) * _FORMANTS
    shapes += _ring(voice)

    powers = log_power(shapes)
    gains = [-np.average(powers[index], weights=near**4) for index, near in nearness.items()]
    gain = np.interp(np.arange(len(phones)), vowels, gains)
    limits = DECIBEL * np.array([_LOUDEST_HISS if p.name in VOICELESS | _ROUGH else _LOUDEST_HUM for p in phones])
    lifts = np.minimum(gain[:, None], limits[:, None] - powers)
    for (index, near), own in zip(nearness.items(), gains, strict=True):
        evenness = np.maximum(near, _EVENNESS)
        lifts[index] = np.minimum(-evenness * powers[index] + (1 - evenness) * own, -powers[index])
    sung: Floats = (shapes + lifts[..., None]).astype(np.float32)
    return sung


def cutting_through(shapes: Floats, amount: float) -> Floats:
    """As a singer does over a band, with sharper formants, and consonants that are nearer to the vowels' level."""
    sharper = shapes + _SHARPNESS * (shapes - shapes @ _BLUR) * _FORMANTS
    levels = log_power(shapes)
    louder: Floats = sharper + (levels - amount * levels.clip(_FAINTEST) - log_power(sharper))[:, None]
    return louder


def _nearness(core: float) -> Floats:
    """1 around the vowel's core, falling to 0 at its ends."""
    return np.interp(_MIDDLES, [0, core - 0.12, core + 0.12, 1], [0, 1, 1, 0])


@lru_cache(maxsize=8)
def _pure_vowels(voice: Voice) -> dict[str, Floats]:
    """Each vowel's core at unit power, averaged over stressed syllables that colour it little."""
    pure = {}
    for name in VOWELS:
        vowel, frames = Phone(name, 1), [(a, b) for a in ("HH", "B", "D", "F", "S") for b in ("D", "P", "T", "Z")]
        phones = [p for a, b in frames for p in (Phone("AH", 0, True), Phone(a, None, True), vowel, Phone(b))]
        shapes = voice.speak(phones)[0][2::4].mean(axis=0)
        core = np.average(shapes, axis=0, weights=_nearness(core_of(vowel, vowel)) ** 4)
        pure[name] = core - log_power(core)
    return pure


def _ring(voice: Voice) -> Floats:
    """Speech is darker than song. This brightens a voice by as much as its vowels lack."""
    lack = np.array(shipped_expression().vowel_envelope) - np.mean(list(_pure_vowels(voice).values()), axis=0)
    lack[CENTRES > 4500] = lack[CENTRES <= 4500][-1]  # higher up, they differ by microphone
    ring: Floats = (_RING * lack @ _BLUR).clip(-_MOST_RING * DECIBEL, _MOST_RING * DECIBEL)
    return ring


def sources(phones: list[Phone]) -> tuple[Floats, Floats]:
    """The share of each [phone, band] that is tone, and the share that is noise."""
    air = np.minimum(np.exp(DECIBEL * (_AIR + _AIR_SLOPE * np.log2(np.maximum(CENTRES, 100) / 1000))), 0.5)
    hiss = 1 / (1 + (_ROUGH_EDGE / (CENTRES + 1)) ** 4)
    silent = np.array([phone.name in VOICELESS or phone.name == SILENCE for phone in phones])[:, None]
    noise = np.where(np.array([phone.name in _ROUGH for phone in phones])[:, None], 0.9 * hiss, air)
    tone = np.where(silent, 0, 1 - noise)
    # The low bands of a voiceless sound hold the tail of the vowel before it, which as noise would rumble.
    noise = np.where(silent, 1 / (1 + (_RUMBLE / (CENTRES + 1)) ** 6), noise)
    return tone.astype(np.float32), noise.astype(np.float32)
