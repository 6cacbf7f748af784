"""Entry point: from a region and the user's wishes to takes, each the best of several candidates."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice, pairwise

import numpy as np

from models.editing.context import SLIGHT, Context, Source, has_words
from models.editing.engine import Candidate, Change, Engine, Task, Tools, Wishes
from models.editing.painting import AceStepEngine
from models.editing.ranking import flaw, is_a_copy
from models.editing.splicing import spliced
from models.editing.stems.engine import StemsEngine
from models.editing.tokens import SongEditorEngine
from models.errors import InputError
from models.lyrics.sheet import TypedLine
from models.lyrics.words import Word
from models.signals import SILENT, as_speech, power
from models.transcription.alignment import TimedWord, align
from models.transcription.ear import words_of
from models.transcription.phones import FRAME

ENGINES: dict[str, Callable[[Task, Tools], Engine]] = {
    "stems": StemsEngine,
    "songeditor": SongEditorEngine,
    "acestep": AceStepEngine,
}

_CANDIDATES, _CANDIDATES_IN_A_MIX = 3, 4  # for each take; the second is for new words, which a band can mask
_GUESSED_FROM = 4  # pieces around the region
_ALONE = 0.1  # the most of a vocal stem's power that the separator takes for instruments
_EDGE = 0.1  # seconds beyond the region in which a word may begin or end
_BREATH, _MOST_WORDS = 0.25, 12  # seconds between lines, and words in one


def with_guessed_source(context: Context) -> Context:
    """From the window and the pieces nearest to it. `context` takes the recording for a mix."""
    pieces = ((context.recording.read(first, stop), first) for first, stop in context.neighbours())
    sounding = ((samples, first) for samples, first in pieces if power(samples) > SILENT)
    heard = [(context.samples, context.singing)]
    while not (voices := [(samples, own) for samples, own in heard if has_words(samples, own)]):
        if len(heard) > _GUESSED_FROM or not (piece := next(sounding, None)):
            return replace(context, source=Source.ACCOMPANIMENT)
        heard.append((piece[0], context.singing_in(context.vocal_in(*piece))))
    samples, singing = voices[0]
    is_alone = power(samples - singing.samples) < _ALONE * power(samples)
    return replace(context, source=Source.VOCAL) if is_alone else context


def check_sound(context: Context) -> None:
    nearby = (context.recording.read(first, stop) for first, stop in islice(context.neighbours(), _GUESSED_FROM))
    if power(context.samples) < SILENT and all(power(samples) < SILENT for samples in nearby):
        raise InputError("audio", "it is silent in the region and all around it; check the file, the start and the end")


def words_in(context: Context, corrected: Sequence[Word] = ()) -> list[TimedWord]:
    """What is sung in the region, timed in the window."""
    if not context.has_voice:
        return []
    first, stop = (round(second / FRAME) for second in np.add(context.region.seconds, (-_EDGE, _EDGE)))
    words = list(corrected)
    if not words:
        # Whisper knows a mix better than what a separator leaves of one.
        clearest = context.samples if context.is_separated else context.vocal
        text = context.ear.words(as_speech(clearest[context.region.inside], context.region.rate), context.working)
        words = words_of(text)
    try:
        timed = align(words, context.singing.odds[first:stop], may_stop=not corrected)
    except ValueError as error:
        raise InputError("heard", f"these words {error}; give only those in the region") from error
    return [replace(word, edges=word.edges + first * FRAME) for word in timed]


def as_lines(words: Sequence[TimedWord]) -> list[TypedLine]:
    """A line for each breath."""
    rests = [i for i, (word, after) in enumerate(pairwise(words), 1) if after.start - word.end > _BREATH]
    cuts = [cut for first, stop in pairwise([0, *rests, len(words)]) for cut in range(first, stop, _MOST_WORDS)]
    lines = ([timed.word for timed in words[first:stop]] for first, stop in pairwise([*cuts, len(words)]))
    return [TypedLine(" ".join(word.text for word in line), line) for line in lines]


def keeps_tune(context: Context, wishes: Wishes, new_words: bool, new_tune: bool) -> bool:
    """Whether the task is new words for the tune that is there. Refuses it if there is none to keep."""
    if new_tune or wishes.melody or context.source == Source.ACCOMPANIMENT or context.overhang > SLIGHT:
        return False
    if not context.has_voice and wishes.change == Change.VOCAL:
        remedy = "check the start and the end, or add --new-tune to sing something there"
        raise InputError("start", f"no voice is heard in the region; {remedy}")
    return new_words and context.has_voice


def takes(task: Task, engine: Engine, chance: Callable[[int], np.random.Generator]) -> Iterator[Candidate]:
    """Spliced, for as long as the engine has anything new. `chance` is given the take's number."""
    context = task.context
    wanted = _CANDIDATES_IN_A_MIX if context.source == Source.MIX and task.old_words else _CANDIDATES
    pool: list[tuple[float, Candidate]] = []
    for number in count(1):
        # A backing that lost may still make the next take. Singing that lost is the same take, done worse.
        pool = [(score, candidate) for score, candidate in pool if not candidate.lines]
        for candidate in engine.candidates(wanted, chance(number)):
            context.working()
            if not is_a_copy(context, window := spliced(context, candidate.samples)):
                pool.append((flaw(context, candidate, window), replace(candidate, samples=window)))
        if not pool:
            return
        pool.sort(key=lambda pair: pair[0])
        yield pool.pop(0)[1]
