"""A real singer's sound, as the way from a stock voice's envelopes to their own frames.

Each of their frames is paired with the stock envelope of the same phone. A Gaussian process then gives the difference
for any envelope and pitch: that of their own frames for a vowel that they sang, and that of its neighbours otherwise.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from models.lyrics.dictionary import CONSONANTS, VOWELS
from models.music.grid import Floats, Ints
from models.singer.articulation import sung_shapes
from models.singer.phones import NAMES, Phone
from models.singer.spectrum import BANDS, CENTRES, band_of, between, log_power
from models.singer.voice import SHAPES, Voice

_STRETCHES = np.geomspace(0.8, 1.3, 15)  # of the formants, for a longer or shorter throat
_MOST_FRAMES = 900
_TRAITS = 12
_PAIRING = 0.5  # the squared distance in traits that costs a pairing one nat
_PITCH_REACH = 5.0  # semitones over which a voice keeps its sound


@dataclass(frozen=True)
class Frames:
    """Moments of the singer's own voice."""

    envelopes: Floats  # [frame, band]
    chances: Floats  # [frame, name]: which phone it is
    pitches: Floats  # MIDI note numbers


@dataclass(frozen=True, eq=False)
class Timbre:
    voice: Voice  # the stock voice that is nearest
    stretch: float
    usual: Floats  # [band]: the mean difference
    places: Floats  # [frame, trait]
    weights: Floats  # [frame, band]

    @classmethod
    def learn(cls, frames: Frames, voices: Sequence[Voice], doubt: float) -> "Timbre":
        """The greater the `doubt` in each frame, the more of them it takes to move a vowel."""
        kept = slice(None, None, len(frames.pitches) // _MOST_FRAMES + 1)
        own, chances = _at_unit_power(frames.envelopes[kept]), frames.chances[kept]

        def unlikeness(choice: tuple[Voice, float]) -> float:
            expected = _stretched(chances @ _typical(choice[0]), choice[1])
            return float(_traits(own - expected).var(axis=0).sum())

        voice, stretch = min(((voice, float(each)) for voice in voices for each in _STRETCHES), key=unlikeness)
        shapes, names = _repertoire(voice)
        shapes = _at_unit_power(_stretched(shapes, stretch))
        # Within a phone, the shape that sounds most like the frame: the start of a diphthong, say, or its end.
        evened = own - (own - _stretched(chances @ _typical(voice), stretch)).mean(axis=0)
        fits = 2 * np.log(chances[:, names] + 1e-6) - _distances(_traits(evened), _traits(shapes)) / _PAIRING
        shares = np.exp(fits - fits.max(axis=1, keepdims=True))
        stock = shares @ shapes / shares.sum(axis=1, keepdims=True)
        usual, places = (own - stock).mean(axis=0), _places(stock, frames.pitches[kept])
        kinship = _kinship(places, places) + doubt * np.eye(len(places))
        return cls(voice, stretch, usual, places, np.linalg.solve(kinship, own - stock - usual))

    def adapt(self, shapes: Floats, pitches: Floats) -> Floats:
        """From the stock voice's [shape, band], sung on those pitches. Each keeps its power."""
        stock = _at_unit_power(_stretched(shapes, self.stretch))
        own = stock + self.usual + _kinship(_places(stock, pitches), self.places) @ self.weights
        adapted: Floats = (_at_unit_power(own) + log_power(shapes)[:, None]).astype(np.float32)
        return adapted


def _at_unit_power(envelopes: Floats) -> Floats:
    return envelopes - log_power(envelopes)[:, None]


def _stretched(envelopes: Floats, stretch: float) -> Floats:
    return between(envelopes.T, band_of(CENTRES / stretch)).T


def _traits(envelopes: Floats) -> Floats:
    """The broad outline, over the bands that tell phones apart."""
    inside = np.flatnonzero((CENTRES > 200) & (CENTRES < 5000))
    cosines = np.cos(np.pi * np.outer(np.arange(len(inside)) + 0.5, np.arange(1, _TRAITS + 1)) / len(inside))
    traits: Floats = envelopes[:, inside] @ cosines / len(inside)
    return traits


def _places(envelopes: Floats, pitches: Floats) -> Floats:
    return np.column_stack([_traits(envelopes), pitches / _PITCH_REACH])


def _distances(rows: Floats, others: Floats) -> Floats:
    """Squared, between each pair."""
    squares: Floats = np.square(rows).sum(axis=1)[:, None] + np.square(others).sum(axis=1) - 2 * rows @ others.T
    return squares


def _kinship(places: Floats, others: Floats) -> Floats:
    sounds, pitches = (
        np.exp(-_distances(places[:, part], others[:, part]) / 2) for part in (slice(-1), slice(-1, None))
    )
    kinship: Floats = sounds * (1 + pitches) + pitches
    return kinship


@lru_cache(maxsize=4)
def _repertoire(voice: Voice) -> tuple[Floats, Ints]:
    """[shape, band] of every phone as it is sung, with the index of each one's name."""
    pairs = [(c, VOWELS[(5 * turn + i) % len(VOWELS)]) for turn in range(3) for i, c in enumerate(CONSONANTS)]
    phones = [Phone(), *(p for c, v in pairs for p in (Phone(c, None, True), Phone(v, 1))), Phone()]
    shapes = sung_shapes(voice, phones, voice.speak(phones)[0], np.full(len(phones), 0.3))
    return shapes[:, 1::2].reshape(-1, BANDS), np.repeat([NAMES.index(phone.name) for phone in phones], SHAPES // 2)


@lru_cache(maxsize=4)
def _typical(voice: Voice) -> Floats:
    """[name, band]."""
    shapes, names = _repertoire(voice)
    return np.array([_at_unit_power(shapes[names == name]).mean(axis=0) for name in range(len(NAMES))])
