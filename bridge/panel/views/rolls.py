"""A take as the page draws it. Times are seconds of the song."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from bridge.library import StoredJob
from bridge.requests.options import FORMATS
from bridge.settings import Settings
from bridge.work.stored import melody_of, region_of
from models.errors import blaming
from models.hearing import Heard
from models.lyrics.sheet import read_line
from models.lyrics.words import Word
from models.music.prosody import HOLD, Stress
from models.preview.band import Excerpt
from models.songs.backing import Corrections, hear_backing
from models.songs.reading import Existing
from models.songs.take import Rows, lines_of, typed_line

AROUND_EDIT = 2.0  # seconds that are played on each side
_STRESSED = (Stress.STRONG_WORD, Stress.SECONDARY, Stress.PRIMARY)
_LONGEST_LINE = 500  # characters


def take(settings: Settings, folder: Path, number: int) -> dict[str, object]:
    job = StoredJob.read(folder)
    made = [kind for kind in ("midi", "text", "audio", "picture") if job.file(number, kind).exists()]
    if job.command == "edit":
        region, text = region_of(job, number), job.file(number, "text")
        return {
            "region": (region.start / region.rate, region.end / region.rate),
            "origin": max(region.start / region.rate - AROUND_EDIT, 0),
            "words": text.read_text(encoding="utf-8") if "text" in made else "",
            "files": made + ["whole"] * ("audio" in job.request),
        }
    melody = melody_of(job, number)
    heard, seconds = heard_under(melody), melody.take.timeline.seconds
    first, last = melody.take.notes[0].start, heard.bars[-1].end
    bars = [bar for bar in melody.take.timeline.bars(last) if bar.end > first]
    changes = (change for bar in heard.bars for change in heard.accompaniment.changes_in(bar) if change.chord)
    is_mixed = job.command == "compose"
    return {
        "origin": 0 if is_mixed else Excerpt.of(heard).start,
        "sound": None if "audio" not in made else "audio" if is_mixed else "preview",
        "bars": [{"number": bar.number, "start": seconds(bar.start)} for bar in bars],
        "chords": [{"start": seconds(c.start), "name": c.chord.symbol(c.key)} for c in changes if c.chord],
        "lines": [_line(rows, melody) for rows in lines_of(melody.take.rows)],
        "files": made + ["preview"] * ("audio" in made and not is_mixed) + list(FORMATS) * ("midi" in made),
    }


def heard_under(melody: Existing) -> Heard:
    """For the bars that it was drafted for, with which its preview starts."""
    heard = hear_backing(melody, None, None, Corrections())
    first = melody.memo.bars[0] if melody.memo and melody.memo.bars else 0
    return replace(heard, bars=[bar for bar in heard.bars if bar.number >= first])


def syllables(settings: Settings, text: str) -> list[dict[str, object]]:
    with blaming("words"):
        return _syllables(read_line(text[:_LONGEST_LINE]).words)


def _syllables(words: Sequence[Word]) -> list[dict[str, object]]:
    pairs = (pair for word in words for pair in zip(word.lyrics, word.stresses, strict=True))
    return [{"text": text, "stressed": stress in _STRESSED} for text, stress in pairs]


def _line(rows: Rows, melody: Existing) -> dict[str, object]:
    line, seconds, section = typed_line(rows), melody.take.timeline.seconds, melody.take.section_of(rows)
    return {
        "text": line.text,
        "section": section.name if section else "",
        "syllables": _syllables(line.words),
        "notes": [
            {
                "start": seconds(n.start),
                "end": seconds(n.end),
                "pitch": n.pitch,
                "held": n.lyric == HOLD,
                "sung": bool(n.lyric),
            }
            for n in (row.note for row in rows)
        ],
    }
