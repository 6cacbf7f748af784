"""The data pipeline for recorded songs: separate, detect the voice, transcribe, drop mismatches and time the lines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from scipy import ndimage

from models.errors import InputError
from models.lyrics.sheet import Stanza, read_stanzas
from models.lyrics.words import Word
from models.music.grid import Floats
from models.recording import Piece, playing
from models.separating import Split, separated
from models.signals import SPEECH_RATE, as_speech, excerpt, runs
from models.songeditor.script import Tag, TimedLine
from models.songeditor.sound import BACKING, RATE, VOCAL, as_stems
from models.training.songeditor.shelf import Shelved
from models.training.stems import AUDIO
from models.transcription.alignment import TimedWord, align
from models.transcription.ear import Ear, Singing, words_of
from models.transcription.phones import FRAME

MOST_MINUTES = 20
_STEMS = (".vocal", ".accompaniment")
_PAUSE, _SHORTEST_VOICE, _LONGEST_STRETCH = 30, 15, 1200  # frames
_LEAST_MATCH = 0.6  # of a line's phones, that the transcript must have
_SLACK, _SLACK_A_PHONE = 15, 8  # frames around the part of a line that was heard, and more for each phone that was not


@dataclass(frozen=True)
class Entry:
    """A song's files: its mix, or one or both of its stems."""

    name: str
    files: dict[str, Path]  # by "", ".vocal" or ".accompaniment"
    lyrics: Path | None


def entries_in(folder: Path) -> list[Entry]:
    found: dict[Path, dict[str, Path]] = {}
    for path in sorted(folder.rglob("[!.]*")):
        if path.suffix.lower() in AUDIO:
            kind = next((stem for stem in _STEMS if path.stem.lower().endswith(stem)), "")
            found.setdefault(path.with_name(path.stem[: len(path.stem) - len(kind)]), {})[kind] = path
    return [Entry(base.relative_to(folder).as_posix(), files, _lyrics_beside(base)) for base, files in found.items()]


def _lyrics_beside(base: Path) -> Path | None:
    return next((path for suffix in (".txt", ".lrc") if (path := base.with_name(base.name + suffix)).is_file()), None)


def prepare(entry: Entry, song: Shelved, split: Split, ear: Ear, read_text: Callable[[Path], str]) -> str:
    """Returns what became of its lyrics. Raises InputError for audio that cannot be used."""
    stems, is_separated = _stems(entry, split)
    try:
        stanzas, remark = read_stanzas(read_text(entry.lyrics)) if entry.lyrics else [], "no lyrics"
    except InputError as error:
        stanzas, remark = [], f"only its sound is used ({error})"
    lines: list[TimedLine] = []
    if stems[VOCAL].any():
        singing = Singing(stems[VOCAL][:, None], RATE, ear)
        voice = _voice(singing)
        # Whisper knows a mix better than what a separator leaves of one.
        clearest = as_speech(stems.sum(axis=0)[:, None], RATE) if is_separated else singing.speech
        lines = list(_matched(stanzas, list(_transcript(clearest, singing, voice)), singing.odds)) if stanzas else []
        remark = f"kept {len(lines)} of {sum(len(stanza.lines) for stanza in stanzas)} lines" if stanzas else remark
        lines = sorted([*lines, *_untold(voice, lines)], key=lambda line: line.edges[0])
    song.save(stems[VOCAL], stems[BACKING], lines, is_separated)
    return remark


def _stems(entry: Entry, split: Split) -> tuple[Floats, bool]:
    """Also whether they had to be separated."""
    heard: dict[str, Floats] = {}
    for kind, path in entry.files.items():
        with playing("data", [Piece([path.absolute()])]) as recording:
            if not 2 <= (seconds := recording.length / recording.rate) <= 60 * MOST_MINUTES:
                raise InputError("data", f"{path.name} must last from 2 seconds to {MOST_MINUTES} minutes")
            heard[kind] = recording.at_rate(0, round(seconds * RATE), RATE)[:, [0, -1]]
    length = max(map(len, heard.values()))
    mix, vocal, backing = (excerpt(heard.get(kind, np.zeros((0, 2), np.float32)), 0, length) for kind in ("", *_STEMS))
    if is_separated := heard.keys() == {""}:
        vocal = separated(mix, RATE, split, lambda: None)
    elif "" in heard and ".vocal" not in heard:
        vocal = mix - backing
    if "" in heard and ".accompaniment" not in heard:
        backing = mix - vocal
    return as_stems(vocal, backing, RATE), is_separated


def _voice(singing: Singing) -> list[tuple[int, int]]:
    """The first frame and the stop of each run of singing."""
    sounding = ndimage.binary_closing(np.pad(singing.sounding, _PAUSE), np.ones(_PAUSE))[_PAUSE:-_PAUSE]
    return [(first, stop) for first, stop in runs(sounding).tolist() if stop - first >= _SHORTEST_VOICE]


def _transcript(speech: Floats, singing: Singing, voice: Sequence[tuple[int, int]]) -> Iterator[TimedWord]:
    stretches: list[list[int]] = []
    for first, stop in voice:
        if stretches and stop - stretches[-1][0] < _LONGEST_STRETCH:
            stretches[-1][1] = stop + _SLACK
        else:
            stretches.append([max(first - _SLACK, 0), stop + _SLACK])
    for first, stop in stretches:
        heard = speech[round(first * FRAME * SPEECH_RATE) : round(stop * FRAME * SPEECH_RATE)]
        for timed in align(words_of(singing.ear.words(heard, lambda: None)), singing.odds[first:stop], may_stop=True):
            yield TimedWord(timed.word, timed.edges + first * FRAME)


def _matched(stanzas: Sequence[Stanza], transcript: Sequence[TimedWord], odds: Floats) -> Iterator[TimedLine]:
    """Each line that the transcript bears out, aligned afresh near where it was heard."""
    lines = [(Tag.of(stanza.role, True), line.words) for stanza in stanzas for line in stanza.lines]
    frames = [round(edge / FRAME) for timed in transcript for edge in timed.edges[:-1]]
    heard, free = _sounds([timed.word for timed in transcript]), 0
    places = _places([sound for _, words in lines for sound in _sounds(words)], heard)
    for tag, words in lines:
        count = len(_sounds(words))
        own, places = places[:count], places[count:]
        if len(found := np.flatnonzero(own >= 0)) < _LEAST_MATCH * count or own.max() - own[found[0]] > 2 * count:
            continue
        first = max(frames[own[found[0]]] - _SLACK - _SLACK_A_PHONE * found[0], free)
        following = frames[own.max() + 1] if own.max() + 1 < len(frames) else len(odds)
        stop = min(following, frames[own.max()] + _LONGEST_STRETCH // 4) + _SLACK_A_PHONE * (count - found[-1])
        try:
            timed = align(words, odds[first:stop])
        except ValueError:
            continue
        free = first + round(timed[-1].end / FRAME)
        yield TimedLine(
            tag, words, np.append([e for word in timed for e in word.edges[:-1]], timed[-1].end) + first * FRAME
        )


def _sounds(words: Sequence[Word]) -> list[str]:
    return [phone.rstrip("012") for word in words for phone in word.phones]


def _places(wanted: Sequence[str], heard: Sequence[str]) -> Floats:
    """For each wanted sound, its index among those heard, or -1."""
    places = np.full(len(wanted), -1)
    for first, other, size in SequenceMatcher(None, wanted, heard, autojunk=False).get_matching_blocks():
        places[first : first + size] = other + np.arange(size)
    return places


def _untold(voice: Sequence[tuple[int, int]], lines: Sequence[TimedLine]) -> Iterator[TimedLine]:
    """The singing that no line accounts for."""
    left = np.zeros(voice[-1][1] if voice else 0, dtype=bool)
    for first, stop in voice:
        left[first:stop] = True
    for line in lines:
        left[max(round(line.edges[0] / FRAME) - 2, 0) : round(line.edges[-1] / FRAME) + 2] = False
    return (TimedLine(Tag.VERSE, (), run * FRAME) for run in runs(left) if run[1] - run[0] >= 2 * _SHORTEST_VOICE)
