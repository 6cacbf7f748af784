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
    che di non io per sei mio sono ti amore nel e eu voce nao meu com em os uma
    ik het een niet mijn jij jag och det att som jeg og ikke wa ga""".split()
)
_FEWEST_SIGNS, _MOST_FOREIGN, _MOST_UNKNOWN = 2, 0.45, 0.75


def is_foreign(words: Sequence[Word]) -> bool:
    """Names and made-up words are unknown too, so it takes words that belong to another language, or little else."""
    names = {without_accents(word.text).lower() for word in words}
    signs = names & _FOREIGN
    unknown = {name for name in names if not known_phones(name)}
    unusual = signs | unknown | {name for name in names if name not in usage() and "'" not in name}
    if len(signs) >= _FEWEST_SIGNS or (signs and len(unknown) >= _FEWEST_SIGNS):
        return len(signs | unknown) + len(unusual) > 2 * _MOST_FOREIGN * len(names)
    return len(unknown) >= 5 and len(unknown) + len(unusual) > 2 * _MOST_UNKNOWN * len(names)


def check_english(words: Sequence[Word]) -> None:
    if is_foreign(words):
        opening = " ".join(word.text for word in words[:6])
        raise ValueError(f"{opening!r} is not English; Songbridge sings English only")
