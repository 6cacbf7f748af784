"""Drafts bars of every MIDI file in a folder, checks that each take lines up, and draws them on one page."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib import pyplot

from benchmarks.melody import VOICE
from models.drafting import draft_melody
from models.errors import InputError
from models.hearing import hear
from models.melody.model import MelodyModel
from models.music.midi import parse_midi
from models.music.tracks import is_unpitched


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("accompaniments", type=Path)
    parser.add_argument("picture", type=Path)
    parser.add_argument("--bars", type=int, nargs=2, default=(9, 16))
    options = parser.parse_args()
    model, files = MelodyModel.load(), sorted(options.accompaniments.glob("*.mid"))
    figure, grid = pyplot.subplots(-(-len(files) // 2), 2, figsize=(20, len(files)), layout="tight", squeeze=False)
    for path, axes in zip(files, grid.flat, strict=False):
        score = parse_midi(path.read_bytes())
        try:
            heard = hear(score, tuple(options.bars))
        except InputError as error:
            print(f"{path.name}: {error}")
            continue
        saved = parse_midi(draft_melody(model, heard, VOICE, [], np.random.default_rng(0)).midi())
        notes, start, end = saved.tracks[0].notes, heard.bars[0].start, heard.bars[-1].end
        lines_up = saved.timeline == score.timeline and start - 2 <= notes[0].start and notes[-1].end <= end + 1e-9
        print(f"{path.name}: {len(notes)} notes, {'lines up' if lines_up else 'DOES NOT LINE UP'}")
        played = [note for track in score.tracks if not is_unpitched(track) for note in track.notes]
        for layer, colour, width in ((played, "0.82", 2), (notes, "crimson", 4)):
            axes.hlines(*zip(*((n.pitch, n.start, n.end - 0.05) for n in layer), strict=True), colour, linewidth=width)
        axes.vlines([bar.start for bar in heard.bars], 0, 127, "0.5", linewidth=0.5)
        axes.set(
            xlim=(start - 2, end), ylim=(50, 82), title=f"{path.stem}: {heard.accompaniment.chart(heard.bars)}"[:110]
        )
    figure.savefig(options.picture, dpi=90)


if __name__ == "__main__":
    main()
