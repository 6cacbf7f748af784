"""Songs of random words, to train on."""

from functools import cache

import numpy as np

from models.form.roles import Role
from models.lyrics.dictionary import usage
from models.lyrics.sheet import Stanza, TypedLine, read_line
from models.melody.model import MelodyModel
from models.music.grid import Floats
from models.singer.voices import SHIPPED
from models.songeditor.own_songs import OwnSong, own_song

_ROLES = (Role.VERSE, Role.CHORUS, Role.BRIDGE)
_RARE_WORDS = 0.6  # the power of a word's count that gives its odds, so that rare sounds are heard too


def random_song(model: MelodyModel, chance: np.random.Generator) -> OwnSong:
    """Its words are drawn one by one, so it holds no lyric that a benchmark could use."""
    stanzas: list[Stanza] = []
    for role in (_ROLES[index] for index in chance.permutation(3)[: chance.integers(2, 4)]):
        stanzas += [Stanza("", Role.INSTRUMENTAL)] * bool(stanzas and chance.random() < 0.1)
        stanzas.append(Stanza("", role, role.value, tuple(_random_line(chance) for _ in range(chance.integers(3, 6)))))
    return own_song(stanzas, str(chance.choice(list(SHIPPED))), model, chance)


@cache
def _vocabulary() -> tuple[list[str], Floats]:
    counts = {word: uses[0] ** _RARE_WORDS for word, uses in usage().items() if word.isalpha()}
    return list(counts), np.cumsum(list(counts.values())) / sum(counts.values())


def _random_line(chance: np.random.Generator) -> TypedLine:
    (words, shares), syllables, line = _vocabulary(), chance.integers(4, 11), read_line("")
    while len(line.syllables) < syllables:
        line = read_line(f"{line.text} {words[int(np.searchsorted(shares, chance.random()))]}")
    return line
