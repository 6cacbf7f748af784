"""Heard chords and keys against POP909's annotations, and guessed pronunciations against the dictionary."""

import numpy as np

from benchmarks.windows import arguments, recordings
from models.lyrics.dictionary import is_vowel, look_up
from models.lyrics.guesser import shipped_guesser
from models.music.chords import Chord
from models.music.grid import TICKS
from models.training.corpora import pop909
from models.training.pronunciation import dictionary_words


def triad(chord: Chord) -> tuple[int, bool]:
    return chord.root, 3 in chord.intervals


def main() -> None:
    options = arguments(__doc__).parse_args()
    chords, signatures, keys = [], [], []
    for recording in recordings(options.data, options.split):
        song = pop909.read(recording.folder)
        beats = np.arange(song.starts[0] // TICKS, song.starts[-1] // TICKS) + 0.5
        heard = [(change.start, change) for change in song.accompaniment.changes]
        columns = [
            [timed[max(i - 1, 0)][1] for i in np.searchsorted([start for start, _ in timed], beats)]
            for timed in (heard, recording.annotated_chords(), recording.annotated_keys())
        ]
        for change, chord, key in zip(*columns, strict=True):
            if chord:
                chords.append(bool(change.chord) and triad(change.chord) == triad(chord))
            signatures.append(change.key.do == key.do)
            keys.append(change.key == key)
    print(f"{len(keys)} sung beats: root and third {np.mean(chords):.3f}")
    print(f"key signature {np.mean(signatures):.3f}, key with its mode {np.mean(keys):.3f}")

    pairs = [(shipped_guesser().guess(word), look_up(word)) for word in dictionary_words(held_out=True)]
    sounds = np.mean([[p.rstrip("012") for p in a] == [p.rstrip("012") for p in b] for a, b in pairs])
    syllables = np.mean([sum(map(is_vowel, a)) == sum(map(is_vowel, b)) for a, b in pairs])
    print(f"{len(pairs)} unseen words: syllable count {syllables:.3f}, every sound {sounds:.3f}")


if __name__ == "__main__":
    main()
