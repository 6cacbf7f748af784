"""What the neural engines share. They write sound, not notes, and must be told the words."""

from collections.abc import Sequence

import numpy as np

from models.drafting import draft_melody
from models.editing.context import SLIGHT, Source
from models.editing.engine import Change, Task, Tools
from models.errors import InputError
from models.hearing import hear
from models.lyrics.sheet import TypedLine, read_line
from models.music.midi import Score
from models.music.timeline import Tempo, Timeline
from models.songs.wording import write_words

_BAR = 3.0  # seconds, at about which words are paced
_ANY_RANGE = 57, 72


def change_of(task: Task) -> Change:
    """Past the end, the backing must go on too. Raises InputError for a task that only `stems` can do, or none."""
    context, change = task.context, task.wishes.change
    if context.source == Source.VOCAL:
        if change == Change.ACCOMPANIMENT and not (context.has_voice or context.overhang):
            raise InputError("start", "no voice is heard in the region to accompany; check the start and the end")
        return change
    recorded = (context.recording.length - context.region.start) / context.region.rate
    if change != Change.VOCAL or context.overhang < min(SLIGHT, recorded):
        return change
    if recorded > SLIGHT:
        remedy = "start at the end of the audio, give --change both, or use --engine stems"
        raise InputError("change", f"this engine cannot keep a backing and also extend it; {remedy}")
    return Change.BOTH


def lyrics_for(task: Task, tools: Tools, chance: np.random.Generator) -> Sequence[TypedLine]:
    """The user's, or else some that are written to a tune of the region's length, which is then thrown away."""
    if task.wishes.lyrics or task.wishes.change == Change.ACCOMPANIMENT:
        return task.wishes.lyrics
    start, end = task.context.region.seconds
    bars = max(round((end - start) / _BAR), 1)
    heard = hear(Score(Timeline((Tempo(0, (end - start) / bars / 4),)), []), (1, bars), chords="C")
    take = draft_melody(tools.melody_model(), heard, _ANY_RANGE, (), chance)
    take = write_words(tools.lyric_writer(), take, task.wishes.words, chance, lambda _: task.context.working())
    return [read_line(line) for line in take.lines]


def notices_of(task: Task) -> list[str]:
    return ["This engine writes a new tune; --engine stems keeps the old one."] * (task.old_words is not None)
