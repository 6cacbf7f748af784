"""Entry point: from a score and the user's corrections to the accompaniment, the bars to write on and their form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from models.errors import InputError, blaming
from models.form.likeness import Likeness
from models.form.planning import Form, bars_for, plan_form
from models.form.sections import names_in, parse_sections
from models.lyrics.sheet import Stanza
from models.music.accompaniment import Accompaniment
from models.music.chart import Chart, lay_out, parse_chart, parse_keys
from models.music.midi import MAX_BARS, Score, Track, check_extent
from models.music.swing import hear_swing
from models.music.timeline import Bar
from models.music.tracks import choose_tracks, is_unpitched, numbered, sounding_notes

MOST_BARS = 2000  # in one draft
LONGEST_BAR = 32  # beats
_LAST_SECTION_BARS = 8  # where only typed chords say how long the song is


@dataclass(frozen=True)
class Heard:
    accompaniment: Accompaniment
    bars: list[Bar]
    resolution: int
    tracks: list[str]
    left_out: list[str]
    playing: Sequence[Track] = ()  # the tracks that were heard, and the drums
    form: Form = field(default_factory=Form)


def hear(
    score: Score,
    bars: tuple[int, int] | None = None,
    tracks: Sequence[str] = (),
    key: str | None = None,
    chords: str | None = None,
    stanzas: Sequence[Stanza] = (),
    sections: str | None = None,
) -> Heard:
    """A score with no tracks only lends its timeline to the typed chords.

    With no bars asked for, they are all that sound, or as many as the stanzas need.
    """
    if bars:
        check_bars(*bars)
    with blaming("key"):
        keys = parse_keys(key) if key else None
    with blaming("chords"):
        chart = parse_chart(chords) if chords else []
    with blaming("sections"):
        names = parse_sections(sections) if sections else None
    chosen = choose_tracks(score.tracks, tracks) if tracks else [t for t in score.tracks if not is_unpitched(t)]
    notes = [note for track in chosen for note in sounding_notes(track)]
    if not notes and (not chart or None in chart):
        raise InputError("accompaniment", "no pitched notes were heard; name the tracks to use, or type all the chords")

    timeline = score.timeline
    if score.tracks:
        available = timeline.bars(score.last_bar_end)
        first_beat = min((note.start for note in notes), default=0)
        # A pickup, written or played, belongs to the bar after it.
        default = [
            bar for bar in available if bar.downbeat == bar.start and 2 * first_beat < bar.start + bar.end
        ] or available
    else:
        available = list(islice(timeline.endless_bars(), bars[1] if bars else MOST_BARS))
        count = max(len(chart), max(names) + _LAST_SECTION_BARS - 1) if names else MOST_BARS if stanzas else len(chart)
        default = available[:count]
    if names and max(names) > len(available) and (score.tracks or not bars):
        raise InputError("sections", f"one starts at bar {max(names)}, but there are only {len(available)} bars")
    if names is None:
        names = names_in(score.markers, available) or None
    if stanzas and not names:
        default = default[: bars_for(stanzas, default[0], timeline)]
    asked = _checked(available, bars, default, chart if bars or not stanzas else [])
    if not score.tracks:
        with blaming("bars", "the song"):
            check_extent(timeline, asked[-1].end)

    swing = hear_swing([note for track in score.tracks for note in track.notes], asked)
    if score.tracks:
        accompaniment = Accompaniment.played(notes, timeline, available[-1].end, swing, keys)
        accompaniment = accompaniment.with_chart(chart, asked, keys) if chart else accompaniment
    else:
        typed = [chord for placed in lay_out(chart, asked).values() for chord in placed]
        accompaniment = Accompaniment.written(typed, timeline, asked[-1].end, keys)
    titles = dict(zip(score.tracks, numbered(score.tracks), strict=True))
    used = [titles[track] for track in chosen]
    left_out = [name for track, name in titles.items() if track not in chosen]
    playing = [track for track in score.tracks if track in chosen or is_unpitched(track)]
    # A typed chart has no intro to be found, since nothing is played in it.
    may_rest = not bars and bool(score.tracks or stanzas or names)
    form = plan_form(asked, timeline, names, stanzas, lambda: Likeness.of(accompaniment, playing, asked), not may_rest)
    if stanzas and not bars:
        last = max(section.bars[-1].number for section in form.sections if section.lines or not names)
        asked = [bar for bar in asked if bar.number <= last]
    return Heard(accompaniment, asked, score.resolution, used, left_out, playing, form)


def check_bars(first: int, last: int) -> None:
    if last - first >= MOST_BARS:
        raise InputError("bars", f"one job covers at most {MOST_BARS:,} bars; ask for fewer")
    if last > MAX_BARS:
        raise InputError("bars", f"a song has at most {MAX_BARS:,} bars; ask for earlier ones")


def _checked(available: list[Bar], bars: tuple[int, int] | None, default: list[Bar], chart: Chart) -> list[Bar]:
    if bars and bars[1] > len(available):
        have = f"{len(available)} bar{'s' * (len(available) > 1)}"
        raise InputError(
            "bars", f"the accompaniment has only {have}, so it is too short; ask for bars within 1-{len(available)}"
        )
    asked = available[bars[0] - 1 : bars[1]] if bars else default
    check_bars(asked[0].number, asked[-1].number)
    if any(bar.end - bar.start > LONGEST_BAR for bar in asked):
        raise InputError("bars", f"some last over {LONGEST_BAR} beats; set the meter that the music is felt in")
    if len(chart) > len(asked):
        remedy = "the chart starts at the first asked bar, so shorten it or ask for more bars"
        raise InputError("chords", f"there are {len(chart)} bars of chords for {len(asked)} bars; {remedy}")
    return asked
