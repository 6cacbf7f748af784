"""Which notes of a file carry its harmony: not drums, not keyswitches, and held by the pedal."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from models.errors import InputError
from models.music.midi import Track
from models.music.notes import Note

_DRUM_CHANNEL = 9
_DRUM_BANKS = {120, 126}  # General MIDI 2 kits, XG effect kits
_XG_DRUM_BANK = 127  # melodic on Roland modules, so it counts only with drum-like notes
_UNPITCHED_PROGRAMS = {113, *range(115, 128)}
_UNPITCHED_NAME = re.compile(
    r"\b(drum(s|mer|kit|set)?|kit|kick|snare|(hi ?)?hats?|hh|toms?|claps?|snaps?|rim(shot)?|cymbals?|crash|ride"
    r"|percs?|percussion|shakers?|tamb(ourine)?|congas?|bongos?|cowbell|cajon|s?fx|risers?|click|metronome)\b"
)
_PITCHED_NAME = re.compile(r"\b(piano|keys|rhodes|organ|guitar|gtr|strings|pad|chords?|lead|steel|bass(?! ?drum))\b")
_KICKS_AND_SNARES = {35, 36, 37, 38, 39, 40}
_HI_HATS = {42, 44, 46}
_KIT = _KICKS_AND_SNARES | _HI_HATS | {49, 51, 54, 57}
_TAP = 0.26  # beats; the longest note that is a trigger rather than a tone
_PIANO_KEYS = range(21, 109)


def label(track: Track) -> str:
    return track.name or f"channel {track.channel + 1}"


def numbered(tracks: Sequence[Track]) -> list[str]:
    """As the `tracks` option takes them."""
    return [f"{number}: {label(track)}" for number, track in enumerate(tracks, 1)]


def choose_tracks(tracks: Sequence[Track], wanted: Sequence[str]) -> list[Track]:
    """Find tracks by their number, counted from 1, their name or a part of their name."""
    chosen: set[int] = set()
    for name in wanted:
        names = [label(track).casefold() for track in tracks]
        found = (
            {i for i in range(len(tracks)) if name == str(i + 1)}
            or {i for i, candidate in enumerate(names) if name.casefold() == candidate}
            or {i for i, candidate in enumerate(names) if name.casefold() in candidate and not name.isdecimal()}
        )
        if not found:
            raise InputError("tracks", f"there is no track {name!r:.80}; choose from {', '.join(numbered(tracks))}")
        chosen |= found
    return [tracks[i] for i in sorted(chosen)]


def is_unpitched(track: Track) -> bool:
    if track.channel == _DRUM_CHANNEL or track.program in _UNPITCHED_PROGRAMS or track.bank in _DRUM_BANKS:
        return True
    # "HiHat_02" becomes "hi hat".
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", track.name)).lower()
    if _PITCHED_NAME.search(name):
        return False
    return bool(_UNPITCHED_NAME.search(name)) or _plays_like_drums(track)


def _plays_like_drums(track: Track) -> bool:
    notes = track.notes
    pitches = Counter(note.pitch for note in notes)
    tapped = len(notes) >= 8 and median(note.length for note in notes) <= _TAP
    if tapped and len(pitches) == 1:
        return True  # a sampler with one sound
    if sum(pitches[pitch] for pitch in _KIT) < 0.8 * len(notes):
        return False
    # A bass uses the same keys, but never two of them at once.
    hats = {round(4 * note.start) for note in notes if note.pitch in _HI_HATS}
    hits = {round(4 * note.start) for note in notes if note.pitch in _KICKS_AND_SNARES}
    return (
        len(hats & hits) > 0.25 * len(hits)
        or (tapped and len(pitches) == 2 and pitches.keys() <= _KICKS_AND_SNARES)
        or track.bank == _XG_DRUM_BANK
    )


def without_keyswitches(notes: Sequence[Note]) -> list[Note]:
    """Drop notes that select an articulation: off the piano, or on an island far from the played range."""
    notes = [note for note in notes if note.pitch in _PIANO_KEYS]
    pitches = sorted({note.pitch for note in notes})
    lowest, highest = 0, 127
    for below, above in pairwise(pitches):
        if above - below <= 12:
            continue
        under = [note for note in notes if note.pitch <= below]
        over = [note for note in notes if note.pitch >= above]
        # No bass goes under E1, so down there even a held note is a switch.
        if (below < 28 and len(under) < len(over)) or (below < 36 and _few_taps(under, over)):
            lowest = above
        elif above >= 84 and _few_taps(over, under):
            highest = min(highest, below)
    return [note for note in notes if lowest <= note.pitch <= highest]


def _few_taps(island: Sequence[Note], rest: Sequence[Note]) -> bool:
    return 2 * len(island) <= len(rest) and median(note.length for note in island) <= _TAP


def sounding_notes(track: Track) -> list[Note]:
    """The track's notes as they are heard."""
    downs = [down for down, _ in track.pedal]

    def sustained(note: Note) -> Note:
        press = bisect_right(downs, note.end) - 1
        if press < 0 or track.pedal[press][1] <= note.end:
            return note
        # A string dies away even if the pedal is never lifted.
        return replace(note, end=max(note.end, min(track.pedal[press][1], note.start + 4)))

    return [sustained(note) for note in without_keyswitches(track.notes)]
