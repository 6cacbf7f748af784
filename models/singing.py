"""Entry point: words on notes, sung into a WAV file on the song's timeline."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from models.audio import BLOCK, writing_wav
from models.errors import InputError
from models.lyrics.setting import SetLine
from models.music.timeline import Timeline
from models.singer.memory import PhraseMemory
from models.singer.performance import Delivery
from models.singer.phrase import SungPhrase
from models.singer.phrasing import phrases

MOST_MINUTES = 90  # from the start of the song; at 192 kHz, a WAV file holds no more
_LONGEST_BREATH = 5  # minutes; a phrase is sung in memory, and cannot be cancelled halfway


def check_length(timeline: Timeline, end: float, field: str, remedy: str) -> None:
    if timeline.seconds(end) > 60 * MOST_MINUTES:
        raise InputError(field, f"a guide vocal must end within {MOST_MINUTES} minutes of the song's start; {remedy}")


def singable_phrases(lines: Sequence[SetLine], timeline: Timeline) -> list[tuple[float, SungPhrase]]:
    placed = list(phrases(lines, timeline))
    for start, phrase in placed:
        if phrase.tones[-1].end > 60 * _LONGEST_BREATH:
            problem = f"from {start:.0f} s it goes on for over {_LONGEST_BREATH} minutes without a breath"
            raise InputError("melody", f"{problem}; end any note that is stuck, or add a rest")
    return placed


def sing(
    lines: Sequence[SetLine],
    timeline: Timeline,
    delivery: Delivery,
    memory: PhraseMemory,
    path: Path,
    progress: Callable[[float], None] = lambda fraction: None,
) -> None:
    """One phrase at a time, so that memory does not grow with the song."""
    placed = singable_phrases(lines, timeline)
    with writing_wav(path, delivery.rate, channels=1, subtype="PCM_24") as write:
        written = 0
        for index, (start, phrase) in enumerate(placed):
            first = round((start - phrase.room_before) * delivery.rate)
            while written < first:
                progress(index / len(placed))
                written += write(np.zeros(min(first - written, BLOCK), dtype=np.float32))
            progress(index / len(placed))
            # Rounding can make neighbours share a sample, which is silent in both.
            written += write(memory.sing(phrase, delivery)[written - first :])
    memory.trim()
