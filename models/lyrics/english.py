"""Telling English from other languages that use its letters."""

from collections.abc import Sequence

from models.lyrics.dictionary import usage
from models.lyrics.spelling import without_accents
from models.lyrics.words import Word, known_phones

# The commonest words of its neighbours. The dictionary has many of them, as names or initials.
_FOREIGN = frozenset(
    """el los las que de del y en mi tu te se es un una por con para como mas pero yo amor soy sin su quiero noche
    je le les des et est une dans pour qui pas moi toi mon ne nous vous sur avec suis du au il elle c'est j'ai
    ich und der das nicht ist ein eine mein dein mich dich mit zu wir sie auf dem mir wie nur bin
    che di non io per sei mio sono amore nel e eu voce nao meu com em os uma
    ik het een niet mijn jij jag och det att som jeg og ikke wa ga""".split()
)
_CHANTED = frozenset("do re mi fa sol la ti na da ba doo".split())
_MOST_ODDNESS, _MOST_ODDNESS_ALONE = 0.9, 1.5  # a word, with some of those and with none


def is_foreign(words: Sequence[Word]) -> bool:
    """Made-up words are unknown too, so it takes some that belong to another language, or little else."""
    has_names = 2 * sum(word.text.islower() for word in words) >= len(words)
    common = (word.text for number, word in enumerate(words) if not (has_names and number and word.text.istitle()))
    names = {without_accents(text).lower() for text in common} - _CHANTED
    unknown = {name for name in names if name in _FOREIGN or not known_phones(name)}
    unusual = unknown | {name for name in names if name not in usage() and "'" not in name}
    oddness = (len(unknown) + len(unusual)) / max(len(names), 1)
    if names & _FOREIGN:
        return len(unusual) >= 3 and oddness > _MOST_ODDNESS
    return len(unknown) >= 5 and oddness > _MOST_ODDNESS_ALONE


def check_english(words: Sequence[Word]) -> None:
    if is_foreign(words):
        opening = " ".join(word.text for word in words[:6])
        raise ValueError(f"{opening!r} is not English; Songbridge sings English only")
