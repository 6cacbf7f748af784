"""Whole songs on POP909's piano parts: the sections that are found, the lift of the chorus, and the lyric's subject."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np
import torch

from benchmarks.lyrics import THEMES, on_theme
from benchmarks.melody import VOICE
from benchmarks.windows import arguments, recordings
from bridge.settings import DEFAULT_LYRICS_MODEL
from models.drafting import draft_takes
from models.form.roles import Role
from models.form.sections import Section
from models.hearing import Heard, hear
from models.lyrics.loading import load_writer
from models.lyrics.writer import Wish
from models.melody.brief import Character
from models.melody.composer import Composer
from models.melody.model import MelodyModel
from models.melody.tune import Melody
from models.music.grid import Ints
from models.music.midi import Score, Track
from models.songs.filling import Filler
from models.songs.take import Take, lines_of
from models.songs.wording import write_words
from models.training.corpora import pop909


def inside(melody: Melody, section: Section) -> Melody:
    return melody[(melody.starts >= section.start) & (melody.starts < section.end)].moved(-section.start)


def lift(melody: Melody, sections: Sequence[Section]) -> list[float]:
    """Semitones from the verses' mean pitch to the choruses', if the song has both."""
    verses, choruses = (
        np.concatenate([[], *(inside(melody, section).pitches for section in sections if section.role == role)])
        for role in (Role.VERSE, Role.CHORUS)
    )
    return [choruses.mean() - verses.mean()] if len(verses) and len(choruses) else []


def sameness(melody: Melody, one: Section, other: Section) -> float:
    """The share of notes that two sections have in common, in the key where that is most."""
    first, second = inside(melody, one), inside(melody, other)
    return max(1 - first.difference(second.moved(0, semitones)) for semitones in range(-5, 7))


def judge_form(heard: Heard, human: Melody, phrase_starts: Ints, figures: dict[str, list[float]]) -> None:
    sections = heard.form.sections
    figures["found sections that start where a labelled phrase does"] += [
        s.bars[0].number - 1 in phrase_starts for s in sections[1:]
    ]
    figures["bars that do, by chance"].append(len(phrase_starts) / len(heard.bars))
    for one, other in combinations((section for section in sections if section.tune), 2):
        kind = "one tune" if one.tune == other.tune else "different tunes"
        figures[f"pairs given {kind} in which the singer repeats half the notes"].append(
            sameness(human, one, other) >= 0.5
        )
    for section in sections:
        sung = np.isin(
            [bar.number for bar in section.bars],
            [b.number for b in section.bars if len(inside(human, Section.whole([b]))) > 1],
        )
        figures[f"bars {'sung' if section.tune else 'left empty'} in which the singer sings"] += sung.tolist()
    figures["songs whose singer is higher in the found chorus"] += [height > 0 for height in lift(human, sections)]
    figures["the singer's lift, in semitones"] += lift(human, sections)


def judge_takes(first: Take, second: Take, figures: dict[str, list[float]]) -> None:
    heights = lift(first.melody, first.sections)
    figures["our lift, in semitones"] += heights
    figures["songs with a lift of a semitone or more"] += [height >= 1 for height in heights]
    figures["difference between two takes"].append(first.melody.difference(second.melody))
    for role in (Role.CHORUS, Role.VERSE):
        own = [section for section in first.sections if section.role == role]
        figures[f"notes that a {role} has again"] += [sameness(first.melody, own[0], other) for other in own[1:]]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--melodies", type=int, default=30, help="how many of the songs to draft")
    parser.add_argument("--lyrics", type=int, default=10, help="how many of those to write words for")
    options = parser.parse_args()
    model, chance, figures, takes = MelodyModel.load(), np.random.default_rng(options.seed), defaultdict(list), []
    for number, recording in enumerate(recordings(options.data, options.split)):
        song, piano = pop909.read(recording.folder), recording.performance()["PIANO"]
        heard = hear(Score(recording.timeline, [Track("Piano", 0, notes=piano)]))
        judge_form(heard, Melody.of(song.starts, song.ends, song.pitches, song.lines), recording.phrase_starts, figures)
        if number < options.melodies:
            filler = Filler(Composer(model, heard.accompaniment, chance, 2), VOICE, Character())
            drafts = draft_takes(filler, heard, heard.form.sections)
            takes.append(next(drafts))
            judge_takes(takes[-1], next(drafts), figures)
    for name, values in figures.items():
        print(f"{name}: {np.mean(values):.2f}, least {min(values):.2f}, of {len(values)}", flush=True)
    if not options.lyrics:
        return

    writer, themes = load_writer(DEFAULT_LYRICS_MODEL, torch.device("cpu")), THEMES[options.split]
    stanzas: dict[str, str] = {}
    for number, take in enumerate(takes[: options.lyrics]):
        worded, texts = write_words(writer, take, Wish(themes[number % len(themes)]), chance), defaultdict(list)
        for line, text in zip(lines_of(worded.rows), worded.lines, strict=True):
            texts[id(worded.section_of(line))].append(text)
        stanzas |= {"\n".join(lines): themes[number % len(themes)] for lines in texts.values() if len(lines) > 1}
    print(
        f"stanzas on the song's theme: {on_theme(list(stanzas), list(stanzas.values()), themes):.2f} of {len(stanzas)}"
    )


if __name__ == "__main__":
    main()
